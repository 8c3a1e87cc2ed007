//! One command made ready to run: its words expanded, `env` and `not` taken off the front, its program found.

use std::borrow::Cow;
use std::path::PathBuf;

use bstr::{BString, ByteSlice};

use super::builtins::{self, Builtin, assign};
use super::call::Toolbox;
use super::dialect::Dialect;
use super::error::ShellError;
use super::expand::expand;
use super::invocation::{Invocation, WrapperKind};
use super::negation::Negation;
use super::state::{Executed, State};
use super::syntax::Command;
use crate::os::{self, Environment, Limits, Resource, Status, find_program, program_name};

pub enum Action {
    Builtin(Builtin),
    /// Output known in advance: `echo`, or `env` with no command.
    Print(Vec<u8>),
    Tool,
    Program(PathBuf),
}

pub struct Stage<'a> {
    /// As written, with any `env` and `not`.
    all_words: Vec<BString>,
    /// Where the command proper starts.
    first: usize,
    pub environment: Cow<'a, Environment>,
    pub limits: Cow<'a, Limits>,
    negations: Vec<Negation>,
    hides_signals: bool,
    pub action: Action,
    _null_files: Vec<tempfile::TempPath>,
}

impl<'a> Stage<'a> {
    pub fn new(
        command: &Command,
        state: &'a State,
        tools: &dyn Toolbox,
        in_pipeline: bool,
    ) -> Result<Self, ShellError> {
        let mut stage = Self {
            all_words: Vec::with_capacity(command.words.len()),
            first: 0,
            environment: Cow::Borrowed(&state.environment),
            limits: Cow::Borrowed(&state.limits),
            negations: Vec::new(),
            hides_signals: false,
            action: Action::Tool,
            _null_files: Vec::new(),
        };
        for word in &command.words {
            stage.all_words.extend(expand(word, &state.folder)?);
        }
        stage.strip_prefixes(state, tools)?;
        stage.hides_signals = state.dialect.is_lit_since(22)
            && (!state.limits.resources.is_empty() || !os::LIT_SEES_CRASHES)
            && stage.negations == [Negation::Failure];
        stage.action = stage.resolve(state, tools, in_pipeline)?;
        if matches!(stage.action, Action::Tool | Action::Program(_)) {
            stage._null_files = os::replace_null_device(&mut stage.all_words).map_err(ShellError::shortage)?;
        }
        Ok(stage)
    }

    pub fn words(&self) -> &[BString] {
        &self.all_words[self.first..]
    }

    pub fn is_negated(&self) -> bool {
        !self.negations.is_empty()
    }

    fn strip_prefixes(&mut self, state: &State, tools: &dyn Toolbox) -> Result<(), ShellError> {
        let words = self.all_words.clone();
        for wrapper in Invocation::of(&words).wrappers {
            let is_program = wrapper.is_path() || (state.dialect == Dialect::Bash && wrapper.kind != WrapperKind::Env);
            if is_program && !tools.provides(self.words(), &state.folder, &|| self.installed(state)) {
                break;
            }
            self.first += wrapper.words.len();
            self.negations.push(match wrapper.kind {
                WrapperKind::Env => {
                    assign(self.environment.to_mut(), &wrapper.words[1..]);
                    continue;
                }
                WrapperKind::Bang => Negation::Any,
                WrapperKind::Not if wrapper.is_path() || state.dialect == Dialect::Bash => Negation::Program,
                WrapperKind::Not => Negation::Failure,
                WrapperKind::NotCrash => Negation::Crash,
            });
            if wrapper.kind == WrapperKind::NotCrash {
                self.environment
                    .to_mut()
                    .extend(Negation::QUIET_CRASH.map(|(name, value)| (name.into(), value.into())));
                if os::dumps_core() {
                    self.limits.to_mut().resources.push((Resource::CoreSize, Some(0)));
                }
            }
            if self.words().is_empty() {
                return Err(ShellError::Command(format!("'{}' requires a subcommand", self.all_words[self.first - 1])));
            }
        }
        // lit runs the real `not` throughout a chain that has `--crash`, and only counts them in any other chain.
        let own = self.negations.iter().filter(|&&negation| negation != Negation::Program).count();
        let plain = if self.negations.contains(&Negation::Crash) {
            Negation::Program
        } else if own > 1 || state.dialect.is_lit_before(22) {
            Negation::Any
        } else {
            Negation::Failure
        };
        self.negations
            .iter_mut()
            .filter(|negation| **negation == Negation::Failure)
            .for_each(|negation| *negation = plain);
        Ok(())
    }

    /// After `env -i` or `env -u PATH`, the shell's own PATH still finds the command.
    fn installed(&self, state: &State) -> Option<PathBuf> {
        let search = [&*self.environment, &state.environment]
            .into_iter()
            .find_map(|environment| environment.get(b"PATH".as_slice()));
        let (name, search) = (self.words().first()?, search.map_or(&b""[..], |path| path));
        if state.dialect == Dialect::Bash && !name.contains(&b'/') {
            let mut found = search.split_str(":").filter_map(|folder| find_program(name, folder, &state.folder));
            return found.find(|program| os::is_executable(program));
        }
        find_program(name, search, &state.folder)
    }

    fn resolve(&self, state: &State, tools: &dyn Toolbox, in_pipeline: bool) -> Result<Action, ShellError> {
        let Some(name) = self.words().first() else {
            let lines = self.environment.iter().flat_map(|(name, value)| [name, &b"="[..], value, b"\n"]);
            return Ok(Action::Print(bstr::concat(lines)));
        };
        let under_program = self.negations.contains(&Negation::Program);
        if let Some(builtin) = builtins::find(name, state.dialect).filter(|_| !under_program) {
            return match self.environment {
                _ if in_pipeline => Err(ShellError::Command(format!("'{name}' cannot be part of a pipeline"))),
                Cow::Owned(_) => Err(ShellError::Command(format!("'env' and 'not --crash' cannot call '{name}'"))),
                Cow::Borrowed(_) => Ok(Action::Builtin(builtin)),
            };
        }
        if name == "echo" || name == "@echo" {
            return Ok(Action::Print(super::echo::echo(self.words(), in_pipeline || under_program)));
        }
        // A tool inside the runner would not have the test's umask or limits. bash runs the system's `cat` and `diff`.
        let needs_process = match program_name(name) {
            b"diff" => state.dialect == Dialect::Bash,
            b"cat" if state.dialect == Dialect::Bash => {
                self.is_negated() || self.words().iter().any(|word| word.starts_with(b"-"))
            }
            b"cat" | b"split-file" => state.limits != Limits::default() && self.installed(state).is_some(),
            _ => false,
        };
        if !needs_process && tools.provides(self.words(), &state.folder, &|| self.installed(state)) {
            let is_gone = || ShellError::Command(format!("the folder {} does not exist", state.folder.display()));
            return state.folder.is_dir().then_some(Action::Tool).ok_or_else(is_gone);
        }
        self.installed(state)
            .map(Action::Program)
            .ok_or_else(|| ShellError::Command(format!("'{name}': command not found")))
    }

    pub fn executed(&self, own_status: Status, stdout: Vec<u8>, stderr: Vec<u8>) -> Executed {
        // lit sets limits in a process between, which turns a signal into a status.
        let seen = match own_status {
            Status::Killed(signal) if self.hides_signals => Status::Exited(256 - signal % 256),
            other => other,
        };
        let status = self.negations.iter().rev().fold(seen, |status, negation| negation.apply(status));
        let in_process = !matches!(self.action, Action::Program(_));
        Executed {
            words: self.all_words.clone(),
            own_status,
            status,
            negated: self.is_negated(),
            in_process,
            cold: None,
            stdout,
            stderr,
        }
    }
}
