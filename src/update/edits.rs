//! A check file as lines, and changes to those lines. Bytes outside a change are kept exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;

use crate::check::Diagnostic;

pub struct Document<'a> {
    pub bytes: &'a [u8],
    pub path: &'a Path,
    /// With their line ends.
    lines: Vec<&'a [u8]>,
}

/// What becomes of one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LineEdit {
    pub before: Vec<Vec<u8>>,
    /// `Some(None)` deletes the line.
    pub own: Option<Option<Vec<u8>>>,
    pub after: Vec<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HeldBack {
    /// Made only with `--update=all`.
    Unproven(String),
    Always(String),
}

/// Edits that are made together or not at all.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The line to report it on.
    pub line: usize,
    pub lines: BTreeMap<usize, LineEdit>,
    pub hold: Option<HeldBack>,
    /// The output that it follows.
    pub now: Option<String>,
}

impl Change {
    pub fn at(line: usize) -> Self {
        Self { line, ..Self::default() }
    }

    pub fn left(line: usize, reason: &str) -> Self {
        Self { hold: Some(HeldBack::Always(reason.into())), ..Self::at(line) }
    }

    pub fn edit(&mut self, line: usize) -> &mut LineEdit {
        self.lines.entry(line).or_default()
    }

    /// With a reason, marks the change as one that may change the meaning, unless it is held already.
    pub fn hold_back(&mut self, reason: Option<&str>) {
        self.hold = self.hold.take().or(reason.map(|reason| HeldBack::Unproven(reason.into())));
    }

    pub fn leave(&mut self, reason: &str) {
        self.hold = Some(HeldBack::Always(reason.into()));
    }

    /// FileCheck takes a comment's `*/` as part of the pattern before it, so an edit could drop it.
    pub fn keep_comments_closed(&mut self, document: &Document) {
        let drops_end = |(line, edit): (&usize, &LineEdit)| {
            let is_closed = |text: &[u8]| text.trim_ascii_end().ends_with(b"*/");
            is_closed(document.line(*line))
                && edit.own.as_ref().is_some_and(|own| !own.as_deref().is_some_and(is_closed))
        };
        if self.lines.iter().any(drops_end) {
            self.leave("the edit would remove the `*/` that ends this check's comment");
        }
    }

    pub fn diagnostic(&self, document: &Document) -> Option<Diagnostic> {
        let headline = match self.hold.as_ref()? {
            HeldBack::Unproven(reason) => format!("held back: {reason}; --update=all accepts it"),
            HeldBack::Always(reason) => format!("left as it is: {reason}"),
        };
        let edit = self.lines.get(&self.line).and_then(|edit| edit.own.as_ref());
        let edit =
            edit.map(|own| own.as_ref().map_or("(deleted)".into(), |text| text.trim_ascii().to_str_lossy().into()));
        let rows = [("check", document.line(self.line).trim_ascii().to_str_lossy().into())]
            .into_iter()
            .chain(self.now.clone().map(|now| ("now", now)))
            .chain(edit.filter(|_| matches!(self.hold, Some(HeldBack::Unproven(_)))).map(|edit| ("edit", edit)));
        Some(Diagnostic {
            place: Some((document.path.display().to_string(), self.line)),
            headline,
            rows: rows.collect(),
        })
    }
}

impl<'a> Document<'a> {
    pub fn new(bytes: &'a [u8], path: &'a Path) -> Self {
        Self { bytes, path, lines: bytes.lines_with_terminator().collect() }
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// A line, from 1, without its line end.
    pub fn line(&self, number: usize) -> &'a [u8] {
        self.lines.get(number.wrapping_sub(1)).and_then(|line| line.lines().next()).unwrap_or_default()
    }

    pub fn file_name(&self) -> &'a [u8] {
        self.path.file_name().unwrap_or_default().as_encoded_bytes()
    }

    /// The new text, and for each of its lines the old line that it is or stands beside.
    pub fn apply<'c>(&self, changes: impl Iterator<Item = &'c Change>) -> (Vec<u8>, Vec<usize>) {
        let lines = self.edited_lines(changes);
        (self.join(&lines), lines.iter().map(|line| line.origin).collect())
    }

    pub fn edited_lines<'c>(&self, changes: impl Iterator<Item = &'c Change>) -> Vec<NewLine> {
        let mut edits: BTreeMap<usize, LineEdit> = BTreeMap::new();
        for (&line, edit) in changes.flat_map(|change| &change.lines) {
            let merged = edits.entry(line).or_default();
            merged.before.extend_from_slice(&edit.before);
            merged.own = edit.own.clone().or(merged.own.take());
            merged.after.extend_from_slice(&edit.after);
        }
        let mut lines = Vec::new();
        for origin in 1..=self.lines.len() {
            let LineEdit { before, own, after } = edits.remove(&origin).unwrap_or_default();
            let new = |is_inserted| move |text| NewLine { text, origin, is_inserted };
            let own = own.unwrap_or_else(|| Some(self.line(origin).into()));
            lines.extend(
                before.into_iter().map(new(true)).chain(own.map(new(false))).chain(after.into_iter().map(new(true))),
            );
        }
        lines
    }

    /// Each line ends as the one it came from did, and the file ends with a newline only if it did before.
    pub fn join(&self, lines: &[NewLine]) -> Vec<u8> {
        let ending = |number: usize| &self.lines[number - 1][self.line(number).len()..];
        let mut text = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let endings = [ending(line.origin), ending(1), b"\n"].into_iter().filter(|end| !end.is_empty());
            let end = if index + 1 == lines.len() {
                ending(self.lines.len())
            } else {
                endings.into_iter().next().unwrap_or_default()
            };
            text.extend(line.text.iter().chain(end));
        }
        text
    }
}

pub struct NewLine {
    pub text: Vec<u8>,
    pub origin: usize,
    pub is_inserted: bool,
}

#[derive(Clone, Copy)]
pub struct Permission<'a> {
    /// Whether to make edits that may change a check's meaning.
    pub all: bool,
    /// Whether to renew the files that `diff` compares with.
    pub references: bool,
    /// How far an earlier round of edits moved lines. A location that moved as far is no change.
    pub own_shifts: &'a BTreeSet<i64>,
}

/// What one call wants changed, and the lines that it reads.
pub struct Proposal {
    pub changes: Vec<Change>,
    pub lines: BTreeSet<usize>,
}

/// Output and checks need not be UTF-8, so `.` and `\S` match any byte.
pub fn byte_regex(pattern: &str) -> regex::bytes::Regex {
    regex::bytes::RegexBuilder::new(pattern).unicode(false).build().expect("a fixed regex is valid")
}
