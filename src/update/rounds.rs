//! Reruns the failing tests to record their output, edits them, and runs them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use rayon::prelude::*;

use super::edits::Permission;
use super::negative::may_be_stale;
use super::plan::{Plan, plan};
use super::rewrite::Rewrite;
use crate::check::Diagnostic;
use crate::files::Canonical;
use crate::os::Interrupt;
use crate::runner::{self, Code, Event, NoWorkers, Outcome, Settings};
use crate::suite::{Discovered, Test};
use crate::terminal::shown_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Update {
    /// Only where a check is shown to mean the same
    Wording,
    /// Any check, and with the script that generated it if there is one
    All,
}

/// What was asked for.
#[derive(Clone, Copy)]
pub struct Scope {
    pub what: Update,
    /// Whether to renew `diff`'s references and call the configuration's updaters, as lit does.
    pub like_lit: bool,
    pub dry_run: bool,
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
    scope: Scope,
    candidates: Vec<Candidate<'t>>,
    /// The tests that pass with each check file, which an edit for another test could break.
    satisfied: BTreeMap<PathBuf, Vec<&'t Test>>,
}

impl<'t> Updates<'t> {
    pub fn new(scope: Scope) -> Self {
        Self { scope, candidates: Vec::new(), satisfied: BTreeMap::new() }
    }

    /// Sees each test's first outcome, and says whether to [`defer`](Self::defer) it.
    pub fn wants(&mut self, test: &'t Test, outcome: &Outcome) -> bool {
        let checks = outcome.lines.iter().flat_map(|line| &line.checks).filter(|_| outcome.code == Code::Pass);
        for file in checks.filter_map(|check| check.check_file.canonical().ok()) {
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
        discovered: &Discovered,
        interrupt: Interrupt,
        show: &mut dyn FnMut(&Rewrite),
    ) -> Result<(), NoWorkers> {
        self.candidates.sort_by_key(|candidate| &candidate.test.name);
        let tried = self.try_edits(settings, discovered, interrupt);
        self.candidates.iter_mut().for_each(|candidate| candidate.keep_or_undo(self.scope.dry_run, show));
        tried
    }

    fn try_edits(
        &mut self,
        settings: &Settings,
        discovered: &Discovered,
        interrupt: Interrupt,
    ) -> Result<(), NoWorkers> {
        let recording = Settings { record: true, max_failures: None, ..settings.clone() };
        for round in (0..=ROUNDS).take_while(|_| interrupt.signal().is_none()) {
            let mut open: BTreeMap<_, _> =
                self.candidates.iter_mut().filter(|open| !open.is_settled).map(|open| (open.test.id, open)).collect();
            let (tests, started): (Vec<_>, _) =
                (open.values().map(|candidate| candidate.test).collect(), SystemTime::now());
            let mut recorded = Vec::new();
            runner::run(&tests, &discovered.parallelism_groups, &recording, interrupt, &mut |event| match event {
                Event::Finished(test, outcome) if outcome.code != Code::Skipped => {
                    recorded.extend(open.remove(&test.id).zip(Some(*outcome)))
                }
                _ => {}
            })?;
            recorded.sort_by_key(|(candidate, _)| candidate.test.id);
            let Scope { what, like_lit, dry_run } = self.scope;
            let plan = |(candidate, outcome): &mut (&mut Candidate, Outcome)| {
                let permission =
                    Permission { all: what == Update::All, references: like_lit, own_shifts: &candidate.shifts };
                if interrupt.signal().is_some() { Plan::default() } else { plan(candidate.test, outcome, permission) }
            };
            let plans: Vec<_> = recorded.par_iter_mut().map(plan).collect();
            for ((candidate, outcome), Plan { mut rewrites, held }) in recorded.into_iter().zip(plans) {
                // With an edit held back, the others cannot make a failing test pass.
                let may_edit =
                    round < ROUNDS && (outcome.code == Code::Pass || (outcome.code == Code::Fail && held.is_empty()));
                rewrites.retain(|_| may_edit);
                (candidate.is_settled, candidate.held) = (true, held);
                if rewrites.is_empty() && like_lit && round == 0 && !dry_run {
                    candidate.call_updaters(discovered, &outcome);
                }
                rewrites.into_iter().for_each(|rewrite| candidate.save(rewrite, &self.satisfied, started, dry_run));
                candidate.note(outcome);
            }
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
}

impl Candidate<'_> {
    fn save(
        &mut self,
        rewrite: Rewrite,
        satisfied: &BTreeMap<PathBuf, Vec<&Test>>,
        started: SystemTime,
        dry_run: bool,
    ) {
        let changed = rewrite.file.metadata().and_then(|found| found.modified());
        let users = rewrite.file.canonical().ok().and_then(|file| satisfied.get(&file));
        let saved = match users.into_iter().flatten().find(|other| other.id != self.test.id) {
            Some(other) => Err(std::io::Error::other(format!("{} passes with it as it is", other.name))),
            None if changed.is_ok_and(|time| (started..=SystemTime::now()).contains(&time)) => {
                Err(std::io::Error::other("it changed while the test ran"))
            }
            None if dry_run => Ok(()),
            None => rewrite.save(),
        };
        match saved {
            Ok(()) => self.remember(rewrite, dry_run),
            Err(error) => self.say(format!("{} was not updated: {error}", shown_path(&rewrite.file))),
        }
    }

    fn remember(&mut self, rewrite: Rewrite, is_settled: bool) {
        self.is_settled = is_settled;
        self.shifts.extend(&rewrite.shifts);
        match self.rewrites.iter_mut().find(|earlier| earlier.file == rewrite.file) {
            Some(earlier) => earlier.new = rewrite.new,
            None => self.rewrites.push(rewrite),
        }
    }

    /// An updater writes what it likes. Of that, only the test's own file can be shown and restored.
    fn call_updaters(&mut self, discovered: &Discovered, outcome: &Outcome) {
        let Some(failed) = outcome.failed_line().filter(|_| outcome.code == Code::Fail) else { return };
        let (file, lines) = (self.test.source(), Vec::from_iter(outcome.lines.iter().map(|log| &log.line)));
        let old = std::fs::read(&file).unwrap_or_default();
        let called = discovered.call_updaters(self.test, &failed.executed, &lines);
        let new = std::fs::read(&file).unwrap_or_default();
        match called {
            Ok(false) if new == old => {}
            Err(error) if new == old => self.say(error.to_string()),
            _ => self.remember(Rewrite { file, old, new, shifts: BTreeSet::new() }, false),
        }
    }

    fn say(&mut self, headline: String) {
        self.held.push(Diagnostic { headline, ..Diagnostic::default() });
    }

    /// Keeps a recorded run as an ordinary one would have been: up to its first failure, and without its inputs.
    fn note(&mut self, mut outcome: Outcome) {
        outcome
            .lines
            .truncate(outcome.lines.iter().position(|line| !line.succeeded()).map_or(usize::MAX, |failed| failed + 1));
        outcome.lines.iter_mut().flat_map(|line| &mut line.checks).for_each(|check| check.recording = None);
        let earlier = std::mem::replace(&mut self.outcome, outcome);
        if !self.is_settled {
            self.first_outcome.get_or_insert(earlier);
        }
    }

    fn keep_or_undo(&mut self, is_dry_run: bool, show: &mut dyn FnMut(&Rewrite)) {
        if is_dry_run || (self.is_settled && self.outcome.code == Code::Pass) {
            return self.rewrites.iter().for_each(show);
        }
        for Rewrite { file, old, new, shifts } in std::mem::take(&mut self.rewrites) {
            let headline = match (Rewrite { file: file.clone(), old: new, new: old, shifts }).save() {
                Ok(()) => format!("{} was not updated: the test does not pass with the edits", shown_path(&file)),
                Err(error) => format!("{} has edits that could not be undone: {error}", shown_path(&file)),
            };
            self.say(headline);
        }
        if let Some(first) = self.first_outcome.take() {
            self.outcome = first;
        }
    }
}
