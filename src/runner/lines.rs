//! Runs a test's RUN lines in the internal shell: in order, or at once when they are independent and workers idle.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, PoisonError};

use super::comparison::may_compare;
use super::independence::is_independent;
use super::outcome::LineLog;
use super::settings::Settings;
use crate::os::Status;
use crate::shell::syntax::{self, Pipeline};
use crate::shell::{Dialect, Job, Shell};
use crate::suite::{RunLine, ScriptError, Test};
use crate::tools::{LLVM_UTILITIES, Tools};

pub const REAL_SHELL_HINT: &str = "this line uses syntax that only a real shell has; \
    set `shell = \"bash\"` in remarklit.toml, or `ShTest(True)` in lit.cfg.py";

struct ParsedLine<'a> {
    line: &'a RunLine,
    pipelines: Vec<Pipeline>,
    is_independent: bool,
}

pub struct ParsedLines<'a> {
    lines: Vec<ParsedLine<'a>>,
    may_compare: bool,
    test: &'a Test,
    settings: &'a Settings<'a>,
}

impl<'a> ParsedLines<'a> {
    /// As in lit, a syntax error on any line stops the test before its first.
    pub fn parse(
        lines: &'a [RunLine],
        text: &[u8],
        test: &'a Test,
        settings: &'a Settings,
        dialect: Dialect,
    ) -> Result<Self, ScriptError> {
        let parse = |line: &'a RunLine| {
            let hint =
                || if syntax::needs_real_shell(&line.command) { format!("; {REAL_SHELL_HINT}") } else { String::new() };
            let error =
                |cause| ScriptError { line: line.number, message: format!("shell parser error: {cause}{}", hint()) };
            let pipelines = syntax::parse(&line.command, dialect).map_err(error)?;
            let is_independent = !line.uses_output && is_independent(&pipelines, test);
            Ok(ParsedLine { line, pipelines, is_independent })
        };
        let lines = lines.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let may_compare = may_compare(lines.iter().map(|line| &line.pipelines[..]), &test.source(), text);
        Ok(Self { lines, may_compare, test, settings })
    }

    pub fn run(&self, mut shell: Shell, job: &Job) -> Vec<LineLog> {
        let Self { test, settings, .. } = *self;
        let may_overlap =
            self.lines.len() > 1 && settings.workers > 1 && !settings.record && test.parallelism_group.is_none();
        if may_overlap && self.lines.iter().all(|line| line.is_independent) {
            return self.run_at_once(&shell, job);
        }
        let mut logs = Vec::new();
        for index in 0..self.lines.len() {
            let log = self.run_line(index, &mut shell, job);
            let goes_on = log.succeeded() || (settings.record && log.result.is_ok());
            logs.push(log);
            if !goes_on {
                break;
            }
        }
        logs
    }

    /// Helpers are pool tasks, so only idle workers take them. The logs are those that a run in order would give.
    fn run_at_once(&self, shell: &Shell, job: &Job) -> Vec<LineLog> {
        let slots: Vec<(Arc<Job>, OnceLock<LineLog>)> =
            self.lines.iter().map(|_| (job.part(), OnceLock::new())).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((job, slot)) = slots.get(index) else { break };
                if !slot.get_or_init(|| self.run_line(index, &mut shell.clone(), job)).succeeded() {
                    slots[index + 1..].iter().for_each(|(later, _)| later.stop());
                }
            }
        };
        rayon::in_place_scope(|scope| {
            (1..self.settings.workers.min(slots.len())).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        let mut logs: Vec<_> = slots.into_iter().filter_map(|(_, slot)| slot.into_inner()).collect();
        logs.truncate(logs.iter().position(|log| !log.succeeded()).map_or(usize::MAX, |failed| failed + 1));
        logs
    }

    fn run_line(&self, index: usize, shell: &mut Shell, job: &Job) -> LineLog {
        let ParsedLine { line, pipelines: parsed, is_independent } = &self.lines[index];
        // What an independent line prints is gone when it ends.
        shell.warm.iter_mut().for_each(|warm| warm.may_be_compared = self.may_compare && !is_independent);
        let settings = self.settings;
        let (external_filecheck, record) = (settings.external_filecheck, settings.record);
        let under_test = LLVM_UTILITIES.into_iter().chain(["FileCheck"]).find(|tool| self.test.is_test_of(tool));
        let defer_to_installed = !self.test.suite.is_native();
        let tools = Tools { external_filecheck, record, defer_to_installed, under_test, ..Tools::default() };
        // Only a built-in command changes the state, and it cannot share a pipeline.
        let before = parsed.iter().any(|pipeline| pipeline.commands.len() == 1).then(|| shell.state.clone());
        let mut executed = Vec::new();
        let result = shell.run(parsed, &tools, job, &mut executed);
        let state = (result != Ok(Status::SUCCESS)).then(|| before.unwrap_or_else(|| shell.state.clone()));
        let checks = tools.observations.into_inner().unwrap_or_else(PoisonError::into_inner);
        let differences = tools.differences.into_inner().unwrap_or_else(PoisonError::into_inner);
        LineLog { line: (*line).clone(), state, executed, checks, differences, result }
    }
}
