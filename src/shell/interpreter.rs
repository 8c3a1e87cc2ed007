//! Runs a test's lines one after another, keeping the folder, variables and limits between them.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::call::{NoTools, Toolbox};
use super::dialect::Dialect;
use super::error::ShellError;
use super::job::Job;
use super::mask::Masked;
use super::pipeline;
use super::stage::{Action, Stage};
use super::state::{Executed, State, Warmth};
use super::syntax::{Command, Pipeline, Separator, Word};
use crate::os::{Environment, Limits, Status};
use crate::shortage;

#[derive(Clone)]
pub struct Shell<'a> {
    pub state: State,
    pub pipefail: bool,
    pub warm: Option<Warmth<'a>>,
    pub lit_package: Option<&'a Path>,
}

impl Shell<'_> {
    pub fn new(folder: PathBuf, environment: Environment) -> Self {
        Self {
            state: State {
                folder,
                environment,
                dialect: Dialect::Native,
                pushed: Vec::new(),
                limits: Limits::default(),
            },
            pipefail: true,
            warm: None,
            lit_package: None,
        }
    }

    /// From now on it follows bash's rules, and has the variables that bash gives its commands.
    pub fn act_as_bash(&mut self) {
        let State { folder, environment, dialect, .. } = &mut self.state;
        *dialect = Dialect::Bash;
        environment.insert("PWD".into(), folder.as_os_str().as_encoded_bytes().into());
        environment.entry("SHLVL".into()).or_insert("1".into());
    }

    pub fn run(
        &mut self,
        line: &[Pipeline],
        tools: &dyn Toolbox,
        job: &Job,
        log: &mut Vec<Executed>,
    ) -> Result<Status, ShellError> {
        let mut status = Status::SUCCESS;
        for Pipeline { separator, commands } in line {
            if (*separator == Separator::And && !status.succeeded())
                || (*separator == Separator::Or && status.succeeded())
            {
                continue;
            }
            if job.cancel.is_requested() {
                return Err(ShellError::Stopped);
            }
            let (result, shortage) = shortage::during(|| self.pipeline(commands, tools, job, log));
            let result = shortage.map_or(result, |cause| Err(ShellError::shortage(cause)));
            // A killed command must not satisfy a `not` or a `||`.
            status = if job.cancel.is_requested() { Err(ShellError::Stopped) } else { result }?;
        }
        Ok(status)
    }

    /// Runs one program, with its arguments taken as they are.
    pub fn run_program(&mut self, words: &[&[u8]], job: &Job, log: &mut Vec<Executed>) -> Result<Status, ShellError> {
        let words = words.iter().map(|word| Word { text: Masked::literal(word), is_glob: false }).collect();
        self.run(
            &[Pipeline { separator: Separator::And, commands: vec![Command { words, redirects: Vec::new() }] }],
            &NoTools,
            job,
            log,
        )
    }

    fn pipeline(
        &mut self,
        commands: &[Command],
        tools: &dyn Toolbox,
        job: &Job,
        log: &mut Vec<Executed>,
    ) -> Result<Status, ShellError> {
        self.copy_python_path_leak(commands);
        let mut stages = Vec::new();
        for command in commands {
            let stage = Stage::new(command, &self.state, tools, commands.len() > 1)?;
            // lit takes an `env` with no command for the whole of its pipeline.
            if stage.words().is_empty() && self.state.dialect.is_lit_since(20) {
                let Action::Print(text) = &stage.action else { continue };
                log.push(stage.executed(Status::SUCCESS, text.clone(), Vec::new()));
                return Ok(Status::SUCCESS);
            }
            stages.push(stage);
        }
        let executed = if let [stage @ Stage { action: Action::Builtin(builtin), .. }] = &stages[..] {
            let mut state = self.state.clone();
            let complaints = builtin(&mut state, stage.words())?;
            let executed = stage.executed(
                Status::Exited(i32::from(!complaints.is_empty())),
                Vec::new(),
                complaints.join("\n").into(),
            );
            self.state = state;
            vec![executed]
        } else {
            self.release_named_tools(commands, &stages);
            pipeline::run(&self.state, self.warm, commands, &stages, tools, job)?
        };
        let met_a_server =
            |command: &Executed| !command.own_status.succeeded() && command.stderr.contains_str("Text file busy");
        if executed.iter().any(met_a_server) && self.warm.is_some_and(|warm| warm.tools.has_servers()) {
            shortage::note("it wrote to a program that may have been kept warm; run it with --no-warm");
        }
        let statuses = executed.iter().rev().map(|command| command.status);
        let status = statuses.take(if self.pipefail { usize::MAX } else { 1 }).find(|status| !status.succeeded());
        log.extend(executed);
        Ok(status.unwrap_or(Status::SUCCESS))
    }

    /// lit's `cat` and `diff` leave its own folder in PYTHONPATH, and a test may have come to rely on that.
    fn copy_python_path_leak(&mut self, commands: &[Command]) {
        let is_lits_own = |command: &Command| matches!(command.words[0].text.syntax(), "cat" | "diff");
        if let Some(package) =
            self.lit_package.filter(|_| self.state.dialect != Dialect::Bash && commands.iter().any(is_lits_own))
        {
            self.state.environment.entry("PYTHONPATH".into()).or_insert(package.as_os_str().as_encoded_bytes().into());
        }
    }

    /// A server would keep its program's file from being written to.
    fn release_named_tools(&self, commands: &[Command], stages: &[Stage]) {
        let Some(warm) = self.warm else { return };
        let programs = stages.iter().filter(|stage| matches!(stage.action, Action::Program(_)));
        programs.flat_map(|stage| &stage.words()[1..]).for_each(|argument| warm.tools.release_named(argument));
        let redirects = commands.iter().flat_map(|command| &command.redirects);
        redirects.for_each(|redirect| warm.tools.release_named(&redirect.target.text.unmasked()));
    }
}
