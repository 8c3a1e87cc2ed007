//! Plans the edits to one check file.
//!
//! Every difference becomes a [`Change`], marked unless it is shown to keep the meaning. The changes are first tried
//! together against the recorded output, and only then are the permitted ones made.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::edits::{Change, Document, HeldBack, Permission, Proposal};
use super::restate::NO_EDIT;
use super::written::directives;
use super::{expected, first_checks, line_numbers, negative, walk};
use crate::check::{Attempt, Checked, Detail, Diagnostic, MatchResult};
use crate::shell::Executed;
use crate::tools::filecheck::Recording;

pub struct Edited {
    pub text: Vec<u8>,
    pub shifts: BTreeSet<i64>,
    /// What was left as it is, and why.
    pub held: Vec<Diagnostic>,
}

/// The lines that start inside one of C++'s raw strings.
fn raw_strings(document: &Document) -> BTreeSet<usize> {
    let opening = super::edits::byte_regex(r#"\b(?:u8|[uUL])?R"([^\s()\\]{0,16})\("#);
    let (mut lines, mut closing) = (BTreeSet::new(), None::<Vec<u8>>);
    for (mut rest, number) in document.bytes.split(|&byte| byte == b'\n').zip(1..) {
        lines.extend(closing.as_ref().map(|_| number));
        loop {
            if let Some(mark) = &closing {
                let Some(at) = memchr::memmem::find(rest, mark) else { break };
                (rest, closing) = (&rest[at + mark.len()..], None);
            }
            let Some(found) = opening.captures(rest) else { break };
            closing = Some([b")", &found[1], b"\""].concat());
            rest = &rest[found.get_match().end()..];
        }
    }
    lines
}

/// `executed` are the commands that may have checked the file's `expected-remark` comments.
pub fn edit(document: &Document, recordings: &[&Recording], executed: &[&Executed], permission: Permission) -> Edited {
    let mut changes = check_changes(document, recordings, permission);
    changes.extend(agreed(executed.iter().filter_map(|command| expected::changes(document, command)).collect()));
    changes.iter_mut().for_each(|change| change.keep_comments_closed(document));
    let strings = raw_strings(document);
    for change in changes.iter_mut().filter(|change| change.lines.keys().any(|line| strings.contains(line))) {
        change.leave("this check is inside a raw string, so an edit would change the program");
    }
    let is_permitted = |change: &&Change| match change.hold {
        None => true,
        Some(HeldBack::Unproven(_)) => permission.all,
        Some(HeldBack::Always(_)) => false,
    };
    let held = changes.iter().filter(|change| !is_permitted(change)).filter_map(|change| change.diagnostic(document));
    let (text, shifts) = line_numbers::apply_and_renumber(document, changes.iter().filter(is_permitted));
    Edited { text, shifts, held: held.collect() }
}

fn check_changes(document: &Document, recordings: &[&Recording], permission: Permission) -> Vec<Change> {
    let propose = |recording: &&Recording| {
        let written = directives(document, &recording.options);
        let edits = |checked: &Checked| {
            let raw = &recording.input.bytes;
            // FileCheck refuses an empty input, whatever the checks are.
            (!checked.passed() && !checked.input.source.text.is_empty())
                .then(|| walk::changes(document, &written, checked, raw, permission))
        };
        let changes = recording.replay(document.bytes, Detail::Matches, edits).flatten();
        let changes = changes.map(|changes| verified(document, recording, changes)).unwrap_or_default();
        Proposal { changes, lines: written.iter().map(|directive| directive.line).collect() }
    };
    let mut changes = agreed(recordings.iter().map(propose).collect());
    changes.extend(negative::changes(document, recordings));
    changes.extend(first_checks::changes(document, recordings));
    changes
}

/// Keeps `changes` if, all made, they let the call pass. A NOT that matches is reported, and no fault of theirs.
fn verified(document: &Document, recording: &Recording, mut changes: Vec<Change>) -> Vec<Change> {
    if changes.iter().any(|change| matches!(change.hold, Some(HeldBack::Always(_)))) {
        return changes;
    }
    let (trial, origins) = document.apply(changes.iter());
    let failures = recording.replay(&trial, Detail::Failures, |checked| {
        let failures = checked.trace.iter().filter(|attempt| attempt.failed());
        let failure =
            |attempt: &Attempt| (attempt.directive.line(), matches!(attempt.outcome, MatchResult::Forbidden(_)));
        failures.map(failure).collect::<Vec<_>>()
    });
    for (line, is_forbidden) in failures.unwrap_or(vec![(None, false)]) {
        let line = line.and_then(|line| origins.get(line - 1).copied()).unwrap_or(1);
        let is_edited = || changes.iter().any(|change| change.lines.contains_key(&line));
        if !is_forbidden || is_edited() {
            return vec![Change::left(line, NO_EDIT)];
        }
        changes.push(Change::left(
            line,
            "the output now has what a negative check forbids, and such a check is never removed",
        ));
    }
    changes
}

/// Where several calls read the same lines, a change stands only if each of them wants it.
fn agreed(proposals: Vec<Proposal>) -> Vec<Change> {
    let wanted: Vec<HashSet<_>> =
        proposals.iter().map(|proposal| proposal.changes.iter().map(|change| &change.lines).collect()).collect();
    let settled = |change: &Change| {
        let objects = |(proposal, wanted): (&Proposal, &HashSet<_>)| {
            change.lines.keys().any(|line| proposal.lines.contains(line)) && !wanted.contains(&change.lines)
        };
        if proposals.iter().zip(&wanted).any(objects) && !matches!(change.hold, Some(HeldBack::Always(_))) {
            return Change::left(
                change.line,
                "several RUN lines share this check, and their outputs disagree; give them different prefixes",
            );
        }
        change.clone()
    };
    let mut seen = HashSet::default();
    let changes = proposals.iter().flat_map(|proposal| &proposal.changes).map(settled);
    changes.filter(|change| seen.insert((change.line, change.lines.clone()))).collect()
}
