//! A call's positive checks, grouped by what they say of the output's lines.

use std::ops::Range;

use super::meaning::{EXACT, Meaning, Words};
use super::output::{OutputLine, RECORD_END, RECORD_START};
use super::remark_checks;
use super::written::Written;
use crate::check::syntax::directives::{DirectiveKind, Modifier};
use crate::check::{Body, Directive, Stepper};

/// A directive with the SAME lines that follow it: all that is checked of one line.
pub struct Row<'a> {
    pub directives: Vec<&'a Written<'a>>,
    pub wording: Words,
    /// Set for a `{REMARK}` check.
    pub query: Option<&'a Directive<'a>>,
}

impl<'a> Row<'a> {
    pub fn new(directives: Vec<&'a Written<'a>>, stepper: &mut Stepper<'a>) -> Self {
        let (text, head) = (bstr::join(" ", directives.iter().map(|directive| directive.pattern)), directives[0]);
        let is_query = head.header.modifier == Some(Modifier::Remark);
        Self {
            wording: Words::new(directives.iter().flat_map(|directive| directive.template.words()), Meaning::of(&text)),
            query: is_query.then(|| stepper.compile(head.header, head.pattern, head.line)).flatten(),
            directives,
        }
    }

    /// The checks of a block that have a fixed order. A COUNT has a row for each match, up to `most`.
    pub fn all_of(block: &'a [Written<'a>], most: usize, stepper: &mut Stepper<'a>) -> Vec<Self> {
        let is_ordered =
            |directive: &&Written| !matches!(directive.header.kind, DirectiveKind::Dag | DirectiveKind::Not);
        let copies = |directive: &'a Written<'a>| {
            std::iter::repeat_n(directive, (directive.header.count as usize).min(most + 1))
        };
        let ordered: Vec<_> = block.iter().filter(is_ordered).flat_map(copies).collect();
        ordered
            .chunk_by(|_, next| next.header.kind == DirectiveKind::Same)
            .map(|row| Self::new(row.into(), stepper))
            .collect()
    }

    pub fn head(&self) -> &'a Written<'a> {
        self.directives[0]
    }

    pub fn kind(&self) -> DirectiveKind {
        self.head().header.kind
    }

    pub fn last_line(&self) -> usize {
        self.directives[self.directives.len() - 1].line
    }

    /// Whether it must match on the line after the row before it.
    pub fn follows(&self) -> bool {
        matches!(self.kind(), DirectiveKind::Next | DirectiveKind::Empty) && self.query.is_none()
    }

    pub fn starts_record(&self) -> bool {
        self.head().pattern.starts_with(RECORD_START)
    }

    /// How likely it is that this row was written for a line; 0 if it cannot have been.
    pub fn score(&self, line: &OutputLine, stepper: &mut Stepper<'a>) -> f64 {
        if let Some((directive, Body::Remark(query))) = self.query.map(|directive| (directive, &directive.body)) {
            let Some((record, _)) = line.record else { return 0.0 };
            return remark_checks::likeness(query, record, &stepper.failing_terms(directive, query, record));
        }
        if self.kind() == DirectiveKind::Empty {
            return if line.text.is_empty() { EXACT } else { 0.0 };
        }
        match self.directives.iter().all(|directive| directive.template.fits(line.text)) {
            true if line.is_echo || self.wording.meaning.contradicts(&line.wording().meaning) => EXACT / 2.0,
            true => EXACT,
            false if line.is_echo => 0.0,
            false => self.wording.likeness(line.wording()),
        }
    }
}

/// The runs of rows that stand or move together: a NEXT chain, or the checks of one YAML record.
pub fn runs(rows: &[Row]) -> Vec<Range<usize>> {
    let (mut runs, mut is_in_record): (Vec<Range<usize>>, _) = (Vec::new(), false);
    for (index, row) in rows.iter().enumerate() {
        let is_field = is_in_record && !row.starts_record() && row.head().line == rows[index - 1].last_line() + 1;
        match runs.last_mut().filter(|_| row.follows() || is_field) {
            Some(run) => run.end += 1,
            None => runs.push(index..index + 1),
        }
        is_in_record =
            row.starts_record() || (is_in_record && (is_field || row.follows()) && row.head().pattern != RECORD_END);
    }
    runs
}
