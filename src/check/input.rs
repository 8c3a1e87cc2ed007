//! The text being checked, with its remark records when a directive needs them.

use std::ops::Range;
use std::path::PathBuf;

use bstr::BString;

use super::error::CheckError;
use super::file::CheckFile;
use super::source::Source;
use crate::remarks::{self, ReadError, Record, RemarkFiles};

/// An input as it was read.
#[derive(Clone, Debug, Default)]
pub struct RawInput {
    pub name: BString,
    /// Where it is stored. A folder has no `bytes`, and only remark checks can read it.
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
    /// The files to read in place of `bytes`: those in a folder, or a file with its ThinLTO shards.
    pub several_files: Option<Vec<PathBuf>>,
}

impl RawInput {
    /// Looks for the further files that remark checks read.
    pub fn find_remark_files(&mut self) -> Result<(), ReadError> {
        let Some(path) = &self.path else { return Ok(()) };
        self.several_files = Some(RemarkFiles::default().at(path)?).filter(|files| path.is_dir() || files.len() > 1);
        Ok(())
    }

    pub fn records(&self) -> Result<Vec<Record>, ReadError> {
        let mut records = Vec::new();
        let mut keep = |record: &Record| records.push(record.clone());
        match &self.several_files {
            Some(files) => files.iter().try_for_each(|file| remarks::read_file(file, &mut keep)),
            None => remarks::read_stream(&self.name.to_string(), self.path.as_deref(), &mut &self.bytes[..], &mut keep),
        }?;
        Ok(records)
    }
}

pub struct Input {
    pub source: Source,
    pub records: Vec<Record>,
    /// The text of each record, without its last newline.
    pub spans: Vec<Range<usize>>,
}

impl Input {
    pub fn new(mut raw: RawInput, file: &CheckFile) -> Result<Self, CheckError<'static>> {
        let (with_records, options) = (file.has_remark_checks(), file.options);
        let records = if with_records { raw.records() } else { Ok(Vec::new()) };
        let mut records = records.map_err(|error| CheckError::unplaced(format!("error: {error}")))?;
        if with_records && (raw.several_files.is_some() || remarks::is_binary(&raw.bytes)) {
            // These have no text of their own, so each record gets a line.
            raw.bytes.clear();
            for (record, line) in records.iter_mut().zip(1..) {
                raw.bytes.extend(record.to_string().replace('\n', " ").bytes().chain(*b"\n"));
                record.lines = line..line + 1;
            }
        }
        let source = Source::normalized(raw.name, raw.bytes, options);
        let span = |record: &Record| {
            let end = source.line_range(record.lines.end - 1).end;
            source.line_range(record.lines.start).start..end - usize::from(source.text[..end].ends_with(b"\n"))
        };
        Ok(Self { spans: records.iter().map(span).collect(), source, records })
    }

    /// The numbers of the records that start in `range`.
    pub fn records_in(&self, range: &Range<usize>) -> Range<usize> {
        let first_from = |offset| self.spans.partition_point(|span| span.start < offset);
        first_from(range.start)..first_from(range.end)
    }
}
