//! Writes problems and the trace as LLVM's FileCheck words them.

use std::ops::Range;

use super::style::{Printer, Severity};
use crate::check::error::CheckError;
use crate::check::file::Body;
use crate::check::input::Input;
use crate::check::matching::matcher::line_breaks;
use crate::check::matching::trace::{Attempt, Checked, MatchResult};
use crate::check::remark::nearest::Hint;
use crate::check::source::{Source, Sources};
use crate::check::syntax::directives::DirectiveKind;

impl Printer<'_> {
    pub fn check_error(&mut self, sources: &Sources, error: &CheckError) {
        match error.at.and_then(|at| sources.locate(at)) {
            Some((source, offset)) => self.diagnostic(source, offset..offset, Severity::Error, &error.message),
            None => self.line(&error.message),
        }
        if error.spaced {
            self.put("\n");
        }
    }

    /// Prints every failure, and the successes too unless a dump will show them.
    pub fn trace(&mut self, checked: &Checked, with_successes: bool) {
        for attempt in checked.trace.iter().filter(|attempt| with_successes || attempt.failed()) {
            self.attempt(checked.sources, &checked.input.source, attempt);
            if let MatchResult::Missing(hints) = &attempt.outcome {
                hints.iter().for_each(|hint| self.hint(checked.input, hint));
            }
        }
    }

    fn attempt(&mut self, sources: &Sources, input: &Source, attempt: &Attempt) {
        if let (Some(headline), Some((source, at))) = (headline(attempt, input), sources.locate(attempt.directive.text))
        {
            self.diagnostic(
                source,
                at..at,
                if attempt.failed() { Severity::Error } else { Severity::Remark },
                headline,
            );
        }
        let start = attempt.searched.start;
        let mut notes_at = start;
        match &attempt.outcome {
            MatchResult::Matched(found) | MatchResult::Forbidden(found) => {
                self.diagnostic(input, found.clone(), Severity::Note, "found here");
                notes_at = found.start;
            }
            MatchResult::Overlapped(earlier) => {
                self.diagnostic(
                    input,
                    earlier.clone(),
                    Severity::Note,
                    "match discarded, overlaps earlier DAG match here",
                );
            }
            MatchResult::Misplaced(found) => {
                self.note(input, found.start, "'next' match was here");
                self.note(input, start, "previous match ended here");
                if let Some(between) = line_between(attempt, input, start..found.start) {
                    self.note(input, between, "non-matching line after previous match is here");
                }
            }
            MatchResult::Absent | MatchResult::Missing(_) => self.note(input, start, "scanning from here"),
            MatchResult::Invalid(errors) => errors.iter().for_each(|error| self.check_error(sources, error)),
        }
        attempt.substitution_notes().for_each(|note| self.note(input, notes_at, &note));
        attempt.capture_notes().for_each(|(note, range)| self.diagnostic(input, range, Severity::Note, note));
        attempt.guess.iter().for_each(|&at| self.note(input, at, "possible intended match here"));
    }

    fn hint(&mut self, Input { source, records, spans }: &Input, hint: &Hint) {
        self.note(
            source,
            spans[hint.record].start,
            &format!("nearest remark: {} [{}]", records[hint.record], hint.differences),
        );
        for &reason in &hint.reasons {
            self.note(
                source,
                spans[reason].start,
                &format!("the compiler's reason: {}", records[reason].readable_message()),
            );
        }
    }

    fn note(&mut self, source: &Source, at: usize, message: &str) {
        self.diagnostic(source, at..at, Severity::Note, message);
    }
}

/// The first line that a NEXT skipped, if it skipped any.
pub fn line_between(attempt: &Attempt, input: &Source, gap: Range<usize>) -> Option<usize> {
    let first_break = line_breaks(&input.text[gap.clone()]).next().map(|offset| gap.start + offset);
    first_break.filter(|_| attempt.directive.header.kind != DirectiveKind::Same)
}

/// The message placed on the directive itself.
pub fn headline(attempt: &Attempt, input: &Source) -> Option<String> {
    let header = &attempt.directive.header;
    let is_remark = matches!(attempt.directive.body, Body::Remark(_));
    let (wanted, verdict) = match &attempt.outcome {
        MatchResult::Matched(_) => ("expected", "found"),
        MatchResult::Missing(_) => ("expected", "not found"),
        MatchResult::Forbidden(_) => ("excluded", "found"),
        MatchResult::Absent => ("excluded", "not found"),
        MatchResult::Overlapped(_) | MatchResult::Invalid(_) => return None,
        MatchResult::Misplaced(found) => {
            let complaint = match line_between(attempt, input, attempt.searched.start..found.start) {
                _ if is_remark => "is not the remark after the previous match",
                _ if header.kind == DirectiveKind::Same => "is not on the same line as the previous match",
                Some(_) => "is not on the line after the previous match",
                None => "is on the same line as previous match",
            };
            return Some(format!(
                "{}-{}: {complaint}",
                header.prefix.escape_ascii(),
                header.kind.suffix().unwrap_or_default()
            ));
        }
    };
    let progress =
        if header.count > 1 { format!(" ({} out of {})", attempt.repetition, header.count) } else { String::new() };
    let noun = if is_remark { "remark" } else { "string" };
    Some(format!("{}: {wanted} {noun} {verdict} in input{progress}", header.describe()))
}
