//! The baseline file: a build's guarded sites, with no line numbers, costs or wording.

use super::row::fields;
use super::{by_count, by_site};
use crate::remarks::{BASELINE_TITLE as TITLE, FormatError, ReadError};

/// Without it, a file cut short would only guard less.
const END: &str = "# end";

pub enum Baseline {
    /// From a project.
    Sites(by_site::Guarded),
    /// From remark files, or of version 1.
    Counts(by_count::Counts),
}

impl Baseline {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Sites(guarded) => guarded.is_empty(),
            Self::Counts(counts) => counts.is_empty(),
        }
    }

    pub fn write(&self) -> String {
        let rows = match self {
            Self::Sites(guarded) => by_site::write_rows(guarded),
            Self::Counts(counts) => by_count::write_rows(counts),
        };
        format!("{TITLE}2\n{rows}{END}\n")
    }

    pub fn read(name: &str, text: &str) -> Result<Self, ReadError> {
        let damaged = |line, cause: &str| FormatError::on_line(line, cause).in_input(name);
        let lines = || text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        let is_version_1 = match lines().next().and_then(|line| line.strip_prefix(TITLE)) {
            Some("1") => true,
            Some("2") => false,
            _ => return Err(damaged(1, "this baseline is from a newer remarklit")),
        };
        if lines().rfind(|line| !line.is_empty()) != Some(END) {
            return Err(damaged(lines().count(), "the baseline does not close with `# end`; it is cut short"));
        }
        let rows = || lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let mut baseline = match rows().next() {
            Some((first, _)) if !is_version_1 && first.starts_with(by_site::FIRST_ROW) => {
                Self::Sites(Default::default())
            }
            _ => Self::Counts(by_count::Counts::stored(is_version_1)),
        };
        for (line, number) in rows() {
            let fields = fields(line);
            let read = match &mut baseline {
                Self::Sites(guarded) => by_site::read_row(guarded, &fields),
                Self::Counts(counts) => by_count::read_row(counts, &fields),
            };
            read.map_err(|expected| damaged(number, &format!("expected {expected}, separated by tabs")))?;
        }
        Ok(baseline)
    }
}
