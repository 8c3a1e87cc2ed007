//! Where a file that a test read is kept in the sources: as itself, or as a `split-file` part of the test.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::suite::Test;
use crate::tools::split_file;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub file: PathBuf,
    /// For a part, where its text starts and ends in `file`.
    part: Option<(usize, usize)>,
    /// The blank lines that `--leading-lines` put before a part.
    padding: usize,
}

impl Origin {
    pub fn whole(file: &Path) -> Self {
        Self { file: file.into(), part: None, padding: 0 }
    }

    /// `None` for a file that the test made. `source` is the test's text, and `text` the file's.
    pub fn of(test: &Test, source: &[u8], file: &Path, text: &[u8]) -> Option<Self> {
        let is_this = |part: &split_file::Part| {
            let padding = text.strip_suffix(&source[part.range.clone()]);
            file.ends_with(part.name.to_path_lossy()) && padding.is_some_and(|blank| blank.trim_ascii().is_empty())
        };
        match split_file::parts(source).into_iter().filter(is_this).max_by_key(|part| part.name.len()) {
            Some(split_file::Part { range, .. }) if file != test.source() => Some(Self {
                file: test.source(),
                padding: text.len() - range.len(),
                part: Some((range.start, range.end)),
            }),
            _ => (!test.owns_output(file) && file.is_file()).then(|| Self::whole(&crate::files::normalized(file))),
        }
    }

    pub fn is_part(&self) -> bool {
        self.part.is_some()
    }

    /// How many lines further down in `source` a line of the text is.
    pub fn lines_before(&self, source: &[u8]) -> usize {
        self.part.filter(|_| self.padding == 0).map_or(0, |(start, _)| source[..start].lines().count())
    }

    /// The bytes of `file` to replace, and with what, for the text to become `new`.
    pub fn splice(&self, new: &[u8]) -> (Option<Range<usize>>, Vec<u8>) {
        let mut text = new.get(self.padding..).unwrap_or_default().to_vec();
        text.extend((self.is_part() && text.last().is_some_and(|&last| last != b'\n')).then_some(b'\n'));
        (self.part.map(|(start, end)| start..end), text)
    }
}
