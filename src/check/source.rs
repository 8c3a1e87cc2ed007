//! The texts of one check, normalized as FileCheck reads them, and positions in them.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::{BString, ByteSlice};
use memchr::memmem;

use super::options::Options;
use super::syntax::cursor::is_blank;

pub struct Source {
    pub name: BString,
    pub text: Vec<u8>,
    line_starts: OnceCell<Vec<usize>>,
}

impl Source {
    pub fn verbatim(name: impl Into<BString>, text: Vec<u8>) -> Self {
        Self { name: name.into(), text, line_starts: OnceCell::new() }
    }

    /// Turns CRLF into LF and, unless whitespace is strict, each run of blanks into one space.
    pub fn normalized(name: impl Into<BString>, mut text: Vec<u8>, options: &Options) -> Self {
        if memchr::memchr(b'\r', &text).is_some() {
            squeeze(&mut text, b"\r\n", |_| 1);
        }
        if !options.strict_whitespace {
            if memchr::memchr(b'\t', &text).is_some() {
                text.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
            }
            squeeze(&mut text, b"  ", |run| run.iter().take_while(|&&byte| is_blank(byte)).count() - 1);
        }
        Self::verbatim(name, text)
    }

    /// Where each line starts. A final newline starts one more, empty, line.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(memchr::memchr_iter(b'\n', &self.text).map(|at| at + 1)).collect())
    }

    /// The line that holds `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The line that holds `offset`, with its newline.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        start_of(line - 1)..start_of(line)
    }

    /// The column of `offset`, from 1. A lone carriage return restarts it.
    pub fn column(&self, offset: usize) -> usize {
        offset - self.visual_line(offset).start + 1
    }

    /// The text around `offset` up to the nearest newlines or carriage returns.
    pub fn visual_line(&self, offset: usize) -> Range<usize> {
        let start = memchr::memrchr2(b'\n', b'\r', &self.text[..offset]).map_or(0, |at| at + 1);
        start..memchr::memchr2(b'\n', b'\r', &self.text[offset..]).map_or(self.text.len(), |at| offset + at)
    }

    /// Where `part` starts, if it is a slice of this text.
    pub fn offset_of(&self, part: &[u8]) -> Option<usize> {
        part.as_ptr().addr().checked_sub(self.text.as_ptr().addr()).filter(|&offset| offset <= self.text.len())
    }
}

/// At each `marker`, drops as many bytes as `excess` says. It works in place: inputs can be very large.
fn squeeze(text: &mut Vec<u8>, marker: &[u8], excess: impl Fn(&[u8]) -> usize) {
    let finder = memmem::Finder::new(marker);
    let (mut read, mut written) = (0, 0);
    loop {
        let kept = finder.find(&text[read..]).unwrap_or(text.len() - read);
        if read > written {
            text.copy_within(read..read + kept, written);
        }
        (read, written) = (read + kept, written + kept);
        if read == text.len() {
            return text.truncate(written);
        }
        read += excess(&text[read..]);
    }
}

/// Every text that patterns come from. Those of the command line are wrapped as LLVM shows them in messages.
pub struct Sources {
    pub file: Source,
    implicit_nots: Vec<Source>,
    defines: Source,
    define_ranges: Vec<Range<usize>>,
}

const IMPLICIT_NOT_LEAD: &[u8] = b"-implicit-check-not='";

impl Sources {
    pub fn new(name: impl Into<BString>, text: Vec<u8>, options: &Options) -> Self {
        let wrap = |pattern: &Vec<u8>| Source::verbatim("command line", [IMPLICIT_NOT_LEAD, pattern, b"'"].concat());
        let (mut defines, mut define_ranges) = (Vec::new(), Vec::new());
        for (define, number) in options.defines.iter().zip(1..) {
            defines.extend(format!("Global define #{number}: ").bytes());
            let (parsed, tail) = if define.starts_with(b"#") {
                defines.extend([define, &b" (parsed as: [["[..]].concat());
                (define.replacen("=", ":", 1), "]])\n")
            } else {
                (define.clone(), "\n")
            };
            define_ranges.push(defines.len()..defines.len() + parsed.len());
            defines.extend(parsed.into_iter().chain(tail.bytes()));
        }
        Self {
            file: Source::normalized(name, text, options),
            implicit_nots: options.implicit_nots.iter().map(wrap).collect(),
            defines: Source::verbatim("Global defines", defines),
            define_ranges,
        }
    }

    pub fn implicit_nots(&self) -> impl Iterator<Item = &[u8]> {
        self.implicit_nots.iter().map(|source| &source.text[IMPLICIT_NOT_LEAD.len()..source.text.len() - 1])
    }

    /// Each `-D`, as `NAME=VALUE` or `#NAME:EXPRESSION`.
    pub fn defines(&self) -> impl Iterator<Item = &[u8]> {
        self.define_ranges.iter().map(|range| &self.defines.text[range.clone()])
    }

    /// The source that `part` is a slice of, and its offset there.
    pub fn locate(&self, part: &[u8]) -> Option<(&Source, usize)> {
        let mut sources = [&self.file, &self.defines].into_iter().chain(&self.implicit_nots);
        sources.find_map(|source| Some((source, source.offset_of(part)?)))
    }
}
