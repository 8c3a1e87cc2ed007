//! One run of some tests: their results, the summary, the reports and the exit status.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use foldhash::HashSet;

use super::run_options::RunOptions;
use crate::os::Interrupt;
use crate::report::{self, Console, ReportFormat, Summary, Verbosity, Verdict};
use crate::runner::{self, Code, Event, Execution, History, Outcome, Settings, Stop};
use crate::suite::{Discovered, Test};
use crate::terminal::{self, diagnostic_text, shown_path};
use crate::update::{Rewrite, Updates};
use crate::warm::WarmTools;

/// What stays the same over the runs of one process.
#[derive(Clone)]
pub struct Runner<'a> {
    pub options: &'a RunOptions,
    pub settings: Settings<'a>,
    pub interrupt: Interrupt,
    pub verbosity: Verbosity,
    pub reports: Vec<(ReportFormat, PathBuf)>,
}

impl<'a> Runner<'a> {
    /// The same runner with other servers, for a run after tools may have been rebuilt.
    pub fn with_warm(&self, warm: &'a WarmTools) -> Self {
        Self { settings: Settings { warm: self.settings.warm.map(|_| warm), ..self.settings.clone() }, ..self.clone() }
    }

    /// Runs `selected`, prints everything, and returns the exit status. If they are a shard, `all_shards` has the
    /// tests of every shard, and the reports leave out the others.
    pub fn run<'t>(
        &self,
        discovered: &'t Discovered,
        selected: &[&'t Test],
        all_shards: &[&Test],
        history: &mut History,
    ) -> Result<u8> {
        let (options, started) = (self.options, Instant::now());
        let mut console = Console::new(self.verbosity, selected.len(), discovered.tests.len(), self.settings.workers);
        let mut verdicts = Vec::with_capacity(discovered.tests.len());
        let keeps = |format: ReportFormat| self.reports.iter().any(|(asked, _)| *asked == format);
        let mut updates = options.edit.scope().map(Updates::new);
        let mut concluded = HashSet::default();
        let mut conclude = |test: &'t Test, outcome: Outcome, console: &mut Console| {
            concluded.insert(test.id);
            console.finished(test, &outcome);
            history.note(test, &outcome);
            let with_output = keeps(ReportFormat::Json) || (keeps(ReportFormat::Junit) && outcome.code.is_failure());
            verdicts.extend(Verdict::all_of(test, outcome, with_output));
        };
        let mut stop =
            runner::run(selected, &discovered.parallelism_groups, &self.settings, self.interrupt, &mut |event| {
                match event {
                    Event::Finished(_, outcome) if outcome.code == Code::Skipped => {}
                    Event::Finished(test, outcome) => {
                        match updates.as_mut().and_then(|updates| updates.wants(test, &outcome).then_some(updates)) {
                            Some(updates) => updates.defer(test, *outcome),
                            None => conclude(test, *outcome, &mut console),
                        }
                    }
                    Event::Slow(test, age) => console.slow(test, age),
                    Event::Pause => console.flush(),
                }
            })?;
        if let Some(mut updates) = updates {
            if stop.is_none() {
                let show = &mut |rewrite: &Rewrite| console.show_diff(&rewrite.diff(&shown_path(&rewrite.file)));
                updates.apply(&self.settings, discovered, self.interrupt, show)?;
            }
            for (test, outcome, held) in updates.conclude() {
                held.iter().for_each(|diagnostic| console.say(&(diagnostic_text(diagnostic) + "\n")));
                conclude(test, outcome, &mut console);
            }
            stop = self.interrupt.signal().map(Stop::Signal).or(stop);
        }
        drop(console);
        let elapsed = started.elapsed();

        let chosen: HashSet<_> = selected.iter().map(|test| test.id).collect();
        let not_run = discovered.tests.iter().filter(|test| !concluded.contains(&test.id));
        verdicts.extend(not_run.map(|test| {
            Verdict::not_run(test, if chosen.contains(&test.id) { Code::Skipped } else { Code::Excluded })
        }));
        verdicts.sort_by(|a, b| (a.test.id, &a.path).cmp(&(b.test.id, &b.path)));
        // A limit that was reached as the last test ended has skipped nothing.
        let stop = stop.filter(|stop| matches!(stop, Stop::Signal(_)) || concluded.len() < selected.len());

        // Under Bazel a suite is read-only, and no run follows another.
        if !options.execute.skip_test_time_recording
            && !options.execute.no_execute
            && self.settings.output_root.is_none()
        {
            history.save();
        }
        let display = &options.display;
        let (listed, terse, relative_paths, slowest) =
            (&display.listed_results(), display.is_terse(), display.relative_paths, display.time_tests);
        terminal::print(&Summary { verdicts: &verdicts, elapsed, listed, terse, relative_paths, slowest }.to_string());
        let is_reported = |verdict: &&Verdict| {
            verdict.code.is_failure()
                || !(options.reports.report_failures_only || (!all_shards.is_empty() && verdict.code == Code::Excluded))
        };
        let reported: Vec<_> = verdicts.iter().filter(is_reported).collect();
        for (format, path) in &self.reports {
            report::write_report(*format, path, &reported, elapsed)
                .with_context(|| format!("cannot write the report {}", path.display()))?;
        }
        Ok(self.exit_status(&verdicts, all_shards, stop))
    }

    fn exit_status(&self, verdicts: &[Verdict], all_shards: &[&Test], stop: Option<Stop>) -> u8 {
        if let Some(stop) = stop {
            let (cause, status) = match stop {
                Stop::Signal(signal) => ("interrupted", 128 + signal),
                Stop::MaxTime => ("reached --max-time", 1),
                Stop::MaxFailures => {
                    ("reached maximum number of test failures", u8::from(!self.options.execute.ignore_fail))
                }
            };
            crate::terminal::warn(&format!("{cause}, skipping remaining tests"));
            return status;
        }
        let mut ran_any: BTreeMap<_, bool> = BTreeMap::new();
        for Verdict { test, code, .. } in
            verdicts.iter().filter(|verdict| verdict.test.suite.is_native() && verdict.code != Code::Excluded)
        {
            *ran_any.entry((&test.suite.name, &test.suite.source_root)).or_default() |= code.ran();
        }
        let runs_in_another_shard = |root: &PathBuf| {
            all_shards
                .iter()
                .any(|test| test.suite.source_root == *root && Execution::is_supported(test, &self.settings))
        };
        if let Some(((name, _), _)) = ran_any.iter().find(|((_, root), ran)| !**ran && !runs_in_another_shard(root)) {
            crate::terminal::complain(&format!("no test ran in the suite '{name}'"));
            return 1;
        }
        let has_failure = verdicts.iter().any(|verdict| verdict.code.is_failure());
        if has_failure && self.options.execute.ignore_fail {
            crate::terminal::warn("exiting with status 0 instead of 1 because '--ignore-fail' was specified");
        }
        u8::from(has_failure && !self.options.execute.ignore_fail)
    }
}
