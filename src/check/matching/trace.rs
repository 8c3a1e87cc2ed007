//! What each directive searched and found.

use std::borrow::Cow;
use std::ops::Range;

use crate::check::error::CheckError;
use crate::check::file::{CheckFile, Directive};
use crate::check::input::Input;
use crate::check::options::Options;
use crate::check::remark::nearest::Hint;
use crate::check::source::Sources;

/// A finished check.
pub struct Checked<'a> {
    pub file: &'a CheckFile<'a>,
    pub options: &'a Options,
    pub sources: &'a Sources,
    pub input: &'a Input,
    pub trace: Vec<Attempt<'a>>,
}

impl Checked<'_> {
    pub fn passed(&self) -> bool {
        !self.trace.iter().any(Attempt::failed)
    }
}

#[derive(Debug)]
pub enum MatchResult<'a> {
    Matched(Range<usize>),
    /// The preceding DAG match is dropped, because an earlier DAG line took this text.
    Overlapped(Range<usize>),
    /// A NEXT, SAME or EMPTY matched, but not where it must after the match that ended at the search's start.
    Misplaced(Range<usize>),
    /// A NOT matched.
    Forbidden(Range<usize>),
    /// A NOT did not match.
    Absent,
    /// For a remark check, holds the nearest records.
    Missing(Vec<Hint>),
    Invalid(Vec<CheckError<'a>>),
}

#[derive(Debug)]
pub struct Attempt<'a> {
    pub directive: &'a Directive<'a>,
    pub searched: Range<usize>,
    pub outcome: MatchResult<'a>,
    /// Where the "possible intended match" is.
    pub guess: Option<usize>,
    /// Which of a COUNT's matches this is, from 1.
    pub repetition: u32,
    /// Each substitution as written, with its value.
    pub substituted: Vec<(&'a [u8], Cow<'a, [u8]>)>,
    /// Each variable defined, with the text that it took.
    pub captured: Vec<(&'a [u8], Range<usize>)>,
}

impl Attempt<'_> {
    pub fn failed(&self) -> bool {
        !matches!(self.outcome, MatchResult::Matched(_) | MatchResult::Overlapped(_) | MatchResult::Absent)
    }

    /// The `with "X" equal to "..."` notes.
    pub fn substitution_notes(&self) -> impl Iterator<Item = String> {
        self.substituted.iter().map(|(name, value)| {
            let needs_escapes = value.iter().any(|&byte| !(b' '..=b'~').contains(&byte) || byte == b'"');
            let (value, remark) = if needs_escapes {
                (escaped(value), " (escaped value)")
            } else {
                (String::from_utf8_lossy(value).into_owned(), "")
            };
            format!("with \"{}\" equal to \"{value}\"{remark}", escaped(name))
        })
    }

    /// The `captured var "X"` notes, each with its text.
    pub fn capture_notes(&self) -> impl Iterator<Item = (String, Range<usize>)> {
        self.captured.iter().map(|(name, range)| (format!("captured var \"{}\"", name.escape_ascii()), range.clone()))
    }
}

fn escaped(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\\' | b'"' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape).collect()
}
