//! Plans the edits for one test.
//!
//! Every difference becomes a [`Change`], marked if it stands for a changed decision. The changes are first tried
//! together against the recorded output, and only then are the permitted ones made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::edits::{Change, Document, HeldBack, Proposal};
use super::{expected, first_checks, line_numbers, negative, ordered, remark_checks};
use crate::check::syntax::SyntaxTree;
use crate::check::syntax::directives::Modifier;
use crate::check::{Detail, Diagnostic, MatchResult};
use crate::os::Status;
use crate::runner::Outcome;
use crate::shell::Executed;
use crate::suite::Test;
use crate::tools::filecheck::Recording;

#[derive(Clone, Copy)]
pub struct Permission<'a> {
    pub decisions: bool,
    /// How far an earlier round of edits moved lines. A location that moved as far is no change.
    pub own_shifts: &'a BTreeSet<i64>,
}

pub struct Rewrite {
    pub file: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub shifts: BTreeSet<i64>,
}

#[derive(Default)]
pub struct Plan {
    pub rewrites: Vec<Rewrite>,
    /// What was left as it is, and why.
    pub held: Vec<Diagnostic>,
}

/// Plans the edits for one test from a recorded run.
pub fn plan(test: &Test, outcome: &Outcome, permission: Permission) -> Plan {
    let (mut plan, source) = (Plan::default(), &*test.source());
    let commands = || outcome.lines.iter().flat_map(|line| line.executed.iter().map(move |command| (line, command)));
    let is_broken = |command: &Executed| {
        let crashed = matches!(command.own_status, Status::Killed(_)) && !command.negated;
        crashed || (!command.status.succeeded() && !command.in_process && !expected::is_verify_failure(command))
    };
    if let Some((line, command)) = commands().find(|(_, command)| is_broken(command)) {
        let headline = format!("not updated, because `{}` {}", command.words[0], command.own_status);
        plan.held.push(Diagnostic {
            place: Some((source.display().to_string(), line.line.number.unwrap_or(1))),
            headline,
            rows: Vec::new(),
        });
        return plan;
    }
    let mut by_file: BTreeMap<&Path, Vec<&Recording>> = BTreeMap::from([(source, Vec::new())]);
    // A call under `not` is meant to fail.
    let lines =
        outcome.lines.iter().filter(|line| !line.executed.iter().any(|command| command.in_process && command.negated));
    for recording in lines
        .flat_map(|line| &line.checks)
        .filter_map(|check| check.recording.as_ref())
        .filter(|r| !test.owns_output(&r.check_file))
    {
        by_file.entry(&recording.check_file).or_default().push(recording);
    }
    let executed: Vec<_> = commands().map(|(_, command)| command).collect();
    for (file, recordings) in by_file {
        let Ok(old) = std::fs::read(file) else { continue };
        plan_file(file, old, &recordings, if file == source { &executed } else { &[] }, permission, &mut plan);
    }
    plan
}

/// `executed` are the commands that may have checked the file's `expected-remark` comments.
pub fn plan_file(
    file: &Path,
    old: Vec<u8>,
    recordings: &[&Recording],
    executed: &[&Executed],
    permission: Permission,
    plan: &mut Plan,
) {
    let document = Document::new(&old, file);
    let mut changes = check_changes(&document, recordings, permission);
    changes.extend(agreed(executed.iter().filter_map(|command| expected::changes(&document, command)).collect()));
    changes.iter_mut().for_each(|change| change.keep_comments_closed(&document));
    let is_permitted = |change: &&Change| match change.hold {
        None => true,
        Some(HeldBack::Decision(_)) => permission.decisions,
        Some(HeldBack::Always(_)) => false,
    };
    plan.held.extend(
        changes.iter().filter(|change| !is_permitted(change)).filter_map(|change| change.diagnostic(&document)),
    );
    let (new, shifts) = line_numbers::apply_and_renumber(&document, changes.iter().filter(is_permitted));
    if new != old {
        plan.rewrites.push(Rewrite { file: file.into(), old, new, shifts });
    }
}

fn check_changes(document: &Document, recordings: &[&Recording], permission: Permission) -> Vec<Change> {
    let propose = |recording: &&Recording| {
        let scanned = SyntaxTree::parse(document.bytes, &recording.options).lines;
        let changes = match recording.replay(document.bytes, Detail::Failures, |checked| checked.passed()) {
            Some(true) | None => Vec::new(),
            Some(false) if scanned.iter().any(|found| found.header.modifier == Some(Modifier::Remark)) => {
                remark_checks::changes(document, recording)
            }
            Some(false) => match ordered::changes(document, recording, permission.own_shifts) {
                Ok(changes) => verified(document, recording, changes),
                Err(refusal) => vec![refusal],
            },
        };
        Proposal { changes, lines: scanned.iter().map(|found| found.line).collect() }
    };
    let mut changes = agreed(recordings.iter().map(propose).collect());
    changes.extend(negative::changes(document, recordings, &changes));
    changes.extend(first_checks::changes(document, recordings));
    changes
}

/// Keeps `changes` if, all made, they let the call pass. A NOT that matches is reported, and no fault of theirs.
fn verified(document: &Document, recording: &Recording, mut changes: Vec<Change>) -> Vec<Change> {
    let (trial, origins) = document.apply(changes.iter());
    let failures = recording.replay(&trial, Detail::Failures, |checked| {
        let failures = checked.trace.iter().filter(|attempt| attempt.failed());
        failures
            .map(|attempt| (attempt.directive.line(), matches!(attempt.outcome, MatchResult::Forbidden(_))))
            .collect::<Vec<_>>()
    });
    for (line, is_forbidden) in failures.unwrap_or_default() {
        let line = line.and_then(|line| origins.get(line - 1).copied()).unwrap_or(1);
        if !is_forbidden {
            return vec![Change::left(
                line,
                "no edit was found that makes this check pass and keeps its regexes and variables",
            )];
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
    let mut changes: Vec<Change> = Vec::new();
    for change in proposals.iter().flat_map(|proposal| &proposal.changes) {
        let reads = |proposal: &&Proposal| change.lines.keys().any(|line| proposal.lines.contains(line));
        let is_agreed = proposals
            .iter()
            .filter(reads)
            .all(|proposal| proposal.changes.iter().any(|other| other.lines == change.lines));
        let settled = match change.hold {
            Some(HeldBack::Always(_)) => change.clone(),
            _ if is_agreed => change.clone(),
            _ => Change::left(
                change.line,
                "several RUN lines share this check, and their outputs disagree; give them different prefixes",
            ),
        };
        if !changes.iter().any(|earlier| earlier.line == settled.line && earlier.lines == settled.lines) {
            changes.push(settled);
        }
    }
    changes
}

impl Rewrite {
    pub fn diff(&self, name: &str) -> String {
        let (old, new) = (self.old.to_str_lossy(), self.new.to_str_lossy());
        similar::TextDiff::from_lines(&*old, &*new).unified_diff().context_radius(1).header(name, name).to_string()
    }

    /// Refuses a file that has changed since the edits were planned.
    pub fn save(&self) -> std::io::Result<()> {
        if std::fs::read(&self.file)? != self.old {
            return Err(std::io::Error::other("it changed after the test ran"));
        }
        if self.file.metadata()?.permissions().readonly() {
            return Err(std::io::Error::other("it is read-only"));
        }
        crate::os::replace_file(&self.file, &self.new)
    }
}
