//! Reruns the failing tests to record their output, edits them, and runs them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::negative::may_be_stale;
use super::plan::{Permission, Rewrite, plan};
use crate::check::Diagnostic;
use crate::os::Interrupt;
use crate::runner::{self, Code, Event, NoWorkers, Outcome, Settings};
use crate::suite::Test;
use crate::terminal::shown_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Update {
    /// Only where the compiler decided the same
    Wording,
    /// Changed decisions too
    All,
}

/// An edit can move lines that the output mentions, so a test may need a further round.
const ROUNDS: usize = 3;

struct Candidate<'t> {
    test: &'t Test,
    outcome: Outcome,
    /// Each file that was edited, from its first text to its last.
    rewrites: Vec<Rewrite>,
    /// From before any edit.
    first_outcome: Option<Outcome>,
    is_settled: bool,
    shifts: BTreeSet<i64>,
    held: Vec<Diagnostic>,
}

pub struct Updates<'t> {
    what: Update,
    dry_run: bool,
    candidates: Vec<Candidate<'t>>,
    /// The tests that pass with each check file, which an edit for another test could break.
    satisfied: BTreeMap<PathBuf, Vec<&'t Test>>,
}

impl<'t> Updates<'t> {
    pub fn new(what: Update, dry_run: bool) -> Self {
        Self { what, dry_run, candidates: Vec::new(), satisfied: BTreeMap::new() }
    }

    /// Sees each test's first outcome, and says whether to [`defer`](Self::defer) it.
    pub fn wants(&mut self, test: &'t Test, outcome: &Outcome) -> bool {
        let checks = outcome.lines.iter().flat_map(|line| &line.checks).filter(|_| outcome.code == Code::Pass);
        for file in checks.filter_map(|check| check.check_file.canonicalize().ok()) {
            self.satisfied.entry(file).or_default().push(test);
        }
        match outcome.code {
            Code::Fail => !outcome.lines.is_empty(),
            Code::Pass => test.foreign.is_none() && std::fs::read(test.source()).is_ok_and(|text| may_be_stale(&text)),
            _ => false,
        }
    }

    pub fn defer(&mut self, test: &'t Test, outcome: Outcome) {
        self.candidates.push(Candidate {
            test,
            outcome,
            rewrites: Vec::new(),
            first_outcome: None,
            is_settled: false,
            shifts: BTreeSet::new(),
            held: Vec::new(),
        });
    }

    /// Edits the tests and runs them again, until each passes or has no further edit. The edits to a test that does
    /// not pass in the end are undone, and `show` is given the others.
    pub fn apply(
        &mut self,
        settings: &Settings,
        groups: &BTreeMap<String, usize>,
        interrupt: Interrupt,
        show: &mut dyn FnMut(&Rewrite),
    ) -> Result<(), NoWorkers> {
        self.candidates.sort_by_key(|candidate| &candidate.test.name);
        let tried = self.try_edits(settings, groups, interrupt);
        self.candidates.iter_mut().for_each(|candidate| candidate.keep_or_undo(self.dry_run, show));
        tried
    }

    fn try_edits(
        &mut self,
        settings: &Settings,
        groups: &BTreeMap<String, usize>,
        interrupt: Interrupt,
    ) -> Result<(), NoWorkers> {
        let recording = Settings { record: true, max_failures: None, ..settings.clone() };
        for round in (0..=ROUNDS).take_while(|_| interrupt.signal().is_none()) {
            let tests: Vec<_> = self
                .candidates
                .iter()
                .filter(|candidate| !candidate.is_settled)
                .map(|candidate| candidate.test)
                .collect();
            let started = SystemTime::now();
            runner::run(&tests, groups, &recording, interrupt, &mut |event| match event {
                Event::Finished(test, outcome) if outcome.code != Code::Skipped => {
                    self.consider(test, *outcome, started, round < ROUNDS)
                }
                _ => {}
            })?;
        }
        Ok(())
    }

    /// Each deferred test, with its last outcome and the edits that were held back.
    pub fn conclude(self) -> impl Iterator<Item = (&'t Test, Outcome, Vec<Diagnostic>)> {
        self.candidates.into_iter().map(|Candidate { test, mut outcome, first_outcome, held, .. }| {
            if first_outcome.is_some() && outcome.code == Code::Pass {
                outcome.code = Code::Fixed;
            }
            (test, outcome, held)
        })
    }

    fn consider(&mut self, test: &Test, mut outcome: Outcome, started: SystemTime, may_edit: bool) {
        let Some(candidate) = self.candidates.iter_mut().find(|candidate| candidate.test.id == test.id) else {
            return;
        };
        let is_changed = |file: &Path| {
            file.metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|time| (started..=SystemTime::now()).contains(&time))
        };
        let permission = Permission { decisions: self.what == Update::All, own_shifts: &candidate.shifts };
        let mut plan = plan(test, &outcome, permission);
        candidate.is_settled = true;
        // With an edit held back, the others cannot make a failing test pass.
        let may_edit = may_edit && (outcome.code == Code::Pass || (outcome.code == Code::Fail && plan.held.is_empty()));
        for rewrite in std::mem::take(&mut plan.rewrites).into_iter().filter(|_| may_edit) {
            let users = rewrite.file.canonicalize().ok().and_then(|file| self.satisfied.get(&file));
            let saved = match users.into_iter().flatten().find(|other| other.id != test.id) {
                Some(other) => Err(std::io::Error::other(format!("{} passes with it as it is", other.name))),
                None if is_changed(&rewrite.file) => Err(std::io::Error::other("it changed while the test ran")),
                None if self.dry_run => Ok(()),
                None => rewrite.save(),
            };
            match saved {
                Ok(()) => {
                    candidate.is_settled = self.dry_run;
                    candidate.shifts.extend(&rewrite.shifts);
                    match candidate.rewrites.iter_mut().find(|earlier| earlier.file == rewrite.file) {
                        Some(earlier) => earlier.new = rewrite.new,
                        None => candidate.rewrites.push(rewrite),
                    }
                }
                Err(error) => plan.held.push(Diagnostic {
                    headline: format!("{} was not updated: {error}", shown_path(&rewrite.file)),
                    ..Diagnostic::default()
                }),
            }
        }
        // A recording run goes on past a failure, and holds every input.
        outcome
            .lines
            .truncate(outcome.lines.iter().position(|line| !line.succeeded()).map_or(usize::MAX, |failed| failed + 1));
        outcome.lines.iter_mut().flat_map(|line| &mut line.checks).for_each(|check| check.recording = None);
        let earlier = std::mem::replace(&mut candidate.outcome, outcome);
        if !candidate.is_settled {
            candidate.first_outcome.get_or_insert(earlier);
        }
        candidate.held = plan.held;
    }
}

impl Candidate<'_> {
    fn keep_or_undo(&mut self, is_dry_run: bool, show: &mut dyn FnMut(&Rewrite)) {
        if is_dry_run || (self.is_settled && self.outcome.code == Code::Pass) {
            return self.rewrites.iter().for_each(show);
        }
        for Rewrite { file, old, new, shifts } in self.rewrites.drain(..) {
            let headline = match (Rewrite { file: file.clone(), old: new, new: old, shifts }).save() {
                Ok(()) => format!("{} was not updated: the test does not pass with the edits", shown_path(&file)),
                Err(error) => format!("{} has edits that could not be undone: {error}", shown_path(&file)),
            };
            self.held.push(Diagnostic { headline, ..Diagnostic::default() });
        }
        if let Some(first) = self.first_outcome.take() {
            self.outcome = first;
        }
    }
}
