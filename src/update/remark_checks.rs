//! Updates `{REMARK}` checks. They state decisions, so little about them is wording.

use bstr::ByteSlice;

use super::edits::{Change, Document};
use super::first_checks::value;
use super::sameness::{differ_only_in_punctuation, doubt};
use super::written::directives;
use crate::check::remark::query::{Field, Query};
use crate::check::remark::select::field_values;
use crate::check::syntax::directives::DirectiveKind;
use crate::check::{Body, Checked, Detail, MatchResult};
use crate::remarks::Record;
use crate::remarks::decision::Width;
use crate::tools::filecheck::Recording;

/// The terms that say which remark is meant. With another value, it is another remark.
const IDENTITY: [&str; 7] = ["pass", "function", "file", "line", "column", "Callee", "Caller"];

struct FailedCheck {
    line: usize,
    /// The new pattern with the record that it follows, and whether that is a changed decision.
    restated: Option<(Vec<u8>, String, bool)>,
    is_positive: bool,
}

/// FileCheck stops at a failure, so each is mended in turn to see the next.
pub fn changes(document: &Document, recording: &Recording) -> Vec<Change> {
    let (written, mut changes) = (directives(document, &recording.options), Vec::<Change>::new());
    loop {
        // DAG checks before the last failure hold, and matching them all again each time would be slow.
        let mut settled = Change::default();
        let before =
            written.iter().rev().skip_while(|directive| changes.last().is_none_or(|last| directive.line >= last.line));
        let group = before.take_while(|directive| directive.header.kind == DirectiveKind::Dag);
        for directive in group.filter(|directive| !directive.pattern.contains_str("[[")) {
            settled.edit(directive.line).own = Some(Some(Vec::new()));
        }
        let is_removal = |change: &Change| change.lines.values().any(|edit| edit.own == Some(None));
        let (text, origins) =
            document.apply(changes.iter().chain((!changes.iter().any(is_removal)).then_some(&settled)));
        let Some(Some(failure)) = recording.replay(&text, Detail::Failures, first_failure) else { return changes };
        let line = origins.get(failure.line - 1).copied().unwrap_or(1);
        let directive = written.iter().find(|directive| directive.line == line).filter(|_| failure.is_positive);
        let Some(directive) = directive.filter(|_| changes.iter().all(|change| change.line != line)) else {
            changes.retain(|change| change.line != line);
            changes.push(Change::left(line, "no edit makes this check pass without weakening it"));
            return changes;
        };
        let mut change = Change::at(line);
        change.edit(line).own = Some(
            failure
                .restated
                .as_ref()
                .map_or(directive.without_check(), |(pattern, ..)| Some(directive.with_pattern(pattern))),
        );
        match failure.restated {
            Some((_, record, is_decision)) => {
                change.now = Some(record);
                is_decision.then(|| change.hold_back("the compiler now decides otherwise"));
            }
            None => change.hold_back("this remark has vanished"),
        }
        changes.push(change);
    }
}

fn first_failure(checked: &Checked) -> Option<FailedCheck> {
    let attempt = checked.trace.iter().find(|attempt| attempt.failed())?;
    let line = attempt.directive.line()?;
    let (Body::Remark(query), MatchResult::Missing(hints)) = (&attempt.directive.body, &attempt.outcome) else {
        return Some(FailedCheck { line, restated: None, is_positive: false });
    };
    let restated = hints.first().and_then(|hint| restate(query, &checked.input.records[hint.record], &hint.failing));
    Some(FailedCheck { line, restated, is_positive: true })
}

/// The query with the record's kind and values, or `None` if the record is about something else.
fn restate(query: &Query, record: &Record, failing: &[usize]) -> Option<(Vec<u8>, String, bool)> {
    let kind = query.kind.and(record.kind);
    let mut is_decision = kind != query.kind;
    let mut terms: Vec<Vec<u8>> = kind.map(|kind| kind.name().into()).into_iter().collect();
    for (index, term) in query.terms.iter().enumerate() {
        let found = field_values(term, record).and_then(|mut values| values.next());
        // A regex, a variable or a comparison is kept, whether or not it holds.
        let holds = term.literal().is_none() || !failing.contains(&index);
        match &found {
            _ if !holds && IDENTITY.contains(&term.key) => return None,
            None if is_decision => {}
            Some(found) if !holds => {
                is_decision |= match term.field {
                    Field::Message => {
                        let output = format!("remark: a.c:1:1: {found}");
                        doubt(term.literal().unwrap_or_default(), found.as_bytes(), output.as_bytes()).is_some()
                    }
                    _ if term.literal().is_some_and(|old| differ_only_in_punctuation(old, found.as_bytes())) => false,
                    // With no kind, a value such as the cost may be all that stated the decision.
                    _ if query.kind.is_none() => true,
                    _ if term.key == "VectorizationFactor" => Width::is_narrower(
                        Width::parse(found),
                        term.literal().and_then(|old| Width::parse(&old.to_str_lossy())),
                    ),
                    _ => !["Cost", "Threshold", "Line", "Column", "hotness"].contains(&term.key),
                };
                terms.push(format!("{}={}", term.key, value(found)).into());
            }
            _ => terms.push(term.text.into()),
        }
    }
    Some((bstr::join(" ", terms), record.to_string(), is_decision)).filter(|(pattern, ..)| !pattern.trim().is_empty())
}
