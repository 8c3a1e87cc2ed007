//! Runs the commands of a pipeline at once, streaming data between them.
//!
//! The last in-process tool runs on the calling thread and any others get threads of their own, never pool tasks,
//! which could deadlock. As in lit, a command whose reader has gone is drained, not sent SIGPIPE.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use super::call::{Call, Toolbox};
use super::dialect::Dialect;
use super::error::ShellError;
use super::job::Job;
use super::redirect::{Routes, Target, routes};
use super::stage::{Action, Stage};
use super::state::{Executed, State, Warmth};
use super::streams::{CancellableReader, Capture, Pump};
use super::syntax::Command;
use crate::cancel::POLL_INTERVAL;
use crate::os::{self, Launch, Process, Status, pipe};
use crate::warm::{Cold, Lease, WarmCall};
use crate::{limits, shortage};

/// A write of this size to an empty pipe never blocks.
const ATOMIC_WRITE: usize = 4096;

enum StageInput {
    /// What `echo` printed; empty at the start of the pipeline.
    Bytes(Vec<u8>),
    File(File),
}

struct Ended {
    status: Status,
    /// The output and the errors to log.
    logs: [Vec<u8>; 2],
    /// What the runner ran out of, which makes the status no verdict.
    shortage: Option<String>,
}

impl Ended {
    fn silently(status: Status) -> Self {
        Self { status, logs: Default::default(), shortage: None }
    }
}

enum Running<'scope> {
    Done(Ended),
    Thread(ScopedJoinHandle<'scope, Ended>),
    Process(Process),
}

struct Started<'scope> {
    running: Running<'scope>,
    /// The pump's pipes for the stage's output and errors.
    logs: [Option<usize>; 2],
    /// Our own end of the pipe to the next stage, to drain when that stage is gone.
    leftover: Option<File>,
    /// The server that it runs from, or why it has none.
    warm: Result<Lease, Cold>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    state: &'a State,
    warm: Option<Warmth<'a>>,
    tools: &'a dyn Toolbox,
    job: &'a Job,
}

pub fn run(
    state: &State,
    warm: Option<Warmth>,
    commands: &[Command],
    stages: &[Stage],
    tools: &dyn Toolbox,
    job: &Job,
) -> Result<Vec<Executed>, ShellError> {
    let context = Context { state, warm, tools, job };
    let all_routes = commands.iter().map(|command| routes(&command.redirects, state, &job.cancel));
    let all_routes = all_routes.collect::<Result<Vec<_>, _>>()?;
    thread::scope(|scope| {
        let (mut pump, mut started, mut input) = (Pump::default(), Vec::new(), StageInput::Bytes(Vec::new()));
        for (index, (stage, mut routes)) in stages.iter().zip(all_routes).enumerate() {
            let own_input = routes.stdin.take().map_or(input, StageInput::File);
            let (mut next, output) =
                context.start(scope, stage, own_input, routes, stages.get(index + 1), &mut pump).map_err(|error| {
                    job.kill_processes();
                    let error = shortage::noted(error);
                    ShellError::Command(format!(
                        "could not run '{}': {error}",
                        stage.words().first().map_or("env".into(), ToString::to_string)
                    ))
                })?;
            // In bash, a command whose reader has gone does get SIGPIPE.
            next.leftover.take_if(|_| state.dialect == Dialect::Bash);
            started.push(next);
            input = output;
        }
        let mut executed = Vec::new();
        for (stage, started) in stages.iter().zip(started).rev() {
            let cold = started.warm.as_ref().err().filter(|cold| **cold != Cold::NotWanted).cloned();
            let Ended { status, logs: [stdout, stderr], shortage } = context.finish(started, &mut pump)?;
            if let Some(cause) = shortage {
                // Leaving closes the pipes, which ends the in-process tools that write to them.
                job.kill_processes();
                return Err(ShellError::shortage(cause));
            }
            executed.push(Executed { cold, ..stage.executed(status, stdout, stderr) });
        }
        executed.reverse();
        Ok(executed)
    })
}

impl<'a> Context<'a> {
    /// Starts a stage, and returns it with the next stage's input.
    fn start<'scope>(
        self,
        scope: &'scope Scope<'scope, 'a>,
        stage: &'a Stage,
        input: StageInput,
        routes: Routes,
        next: Option<&Stage>,
        pump: &mut Pump,
    ) -> io::Result<(Started<'scope>, StageInput)> {
        let alone = |running| Started { running, logs: [None; 2], leftover: None, warm: Err(Cold::NotWanted) };
        let nothing = StageInput::Bytes(Vec::new());
        match (&stage.action, next.map(|next| &next.action)) {
            (Action::Print(text), Some(Action::Tool)) if matches!(routes.stdout, Target::Onward) => {
                return Ok((alone(Running::Done(Ended::silently(Status::SUCCESS))), StageInput::Bytes(text.clone())));
            }
            (Action::Print(_) | Action::Tool, None) => {
                return Ok((
                    alone(Running::Done(self.run_in_process(stage, input, &routes, None, Some(pump)))),
                    nothing,
                ));
            }
            _ => {}
        }
        let (reader, writer) = pipe()?;
        let started = match &stage.action {
            Action::Program(path) => self.start_program(path, stage, input, &routes, writer, pump)?,
            Action::Print(text) if text.len() <= ATOMIC_WRITE => {
                alone(Running::Done(self.run_in_process(stage, input, &routes, Some(writer), None)))
            }
            _ => {
                let work = move || self.run_in_process(stage, input, &routes, Some(writer), None);
                alone(Running::Thread(thread::Builder::new().spawn_scoped(scope, work)?))
            }
        };
        started.feeding(reader, next.is_some(), pump)
    }

    fn start_program<'scope>(
        self,
        path: &Path,
        stage: &Stage,
        input: StageInput,
        routes: &Routes,
        onward: File,
        pump: &mut Pump,
    ) -> io::Result<Started<'scope>> {
        let stdin = match input {
            StageInput::File(file) => file,
            StageInput::Bytes(_) => File::open(os::NULL_DEVICE)?,
        };
        let errors = matches!(routes.stderr, Target::ErrorLog).then(pipe).transpose()?;
        let [stdout, stderr] = [&routes.stdout, &routes.stderr].map(|target| match (target, &errors) {
            (Target::File(file), _) => file,
            (Target::ErrorLog, Some((_, writer))) => writer,
            _ => &onward,
        });
        let (words, environment, limits) = (stage.words(), &*stage.environment, &*stage.limits);
        let launch =
            Launch { path, words, folder: &self.state.folder, environment, limits, streams: [&stdin, stdout, stderr] };
        let warm = self.warm.map_or(Err(Cold::NotWanted), |warm| {
            let used_layouts = warm.may_be_compared.then_some(&*self.job.used_layouts);
            warm.tools.start(&WarmCall {
                launch: &launch,
                group: &self.job.group,
                named_tools: warm.named,
                used_layouts,
            })
        });
        let process = match warm
            .as_ref()
            .map(|(process, _)| *process)
            .or_else(|_| os::start(&launch, self.job.group.id()?))
        {
            // bash takes a file that the system cannot start for a script of its own. `not` does not.
            Err(error)
                if self.state.dialect == Dialect::Bash && !stage.is_negated() && os::is_not_a_program(&error) =>
            {
                let words: Vec<_> = ["env".into(), "bash".into(), path.as_os_str().as_encoded_bytes().into()]
                    .into_iter()
                    .chain(words[1..].to_vec())
                    .collect();
                os::start(&Launch { path: Path::new("/usr/bin/env"), words: &words, ..launch }, self.job.group.id()?)
            }
            started => started,
        }?;
        self.job.adopt(process);
        Ok(Started {
            running: Running::Process(process),
            logs: [None, errors.map(|(reader, _)| pump.add(reader))],
            leftover: None,
            warm: warm.map(|(_, lease)| lease),
        })
    }

    fn run_in_process(
        self,
        stage: &Stage,
        input: StageInput,
        routes: &Routes,
        onward: Option<File>,
        pump: Option<&mut Pump>,
    ) -> Ended {
        let cancel = &self.job.cancel;
        let mut stdin: Box<dyn Read> = match input {
            StageInput::Bytes(bytes) => Box::new(io::Cursor::new(bytes)),
            StageInput::File(file) => Box::new(CancellableReader { file, pump, cancel }),
        };
        let logs = [(); 2].map(|()| RefCell::new(Capture::default()));
        let [mut stdout, mut stderr] = [&routes.stdout, &routes.stderr].map(|target| match (target, &onward) {
            (Target::File(file), _) => Sink::File(file),
            (Target::Onward, Some(pipe)) => Sink::File(pipe),
            (Target::Onward, None) => Sink::Log(&logs[0]),
            (Target::ErrorLog, _) => Sink::Log(&logs[1]),
        });
        let run = || {
            if let Action::Print(text) = &stage.action {
                stdout.write_all(text).inspect_err(|error| _ = writeln!(stderr, "echo: {error}")).is_err().into()
            } else {
                let (words, folder, environment) = (stage.words(), &*self.state.folder, &*stage.environment);
                self.tools.run(&mut Call {
                    words,
                    folder,
                    environment,
                    stdin: &mut stdin,
                    stdout: &mut stdout,
                    stderr: &mut stderr,
                    cancel,
                })
            }
        };
        let (code, shortage): (u8, _) = shortage::during(run);
        Ended { status: Status::Exited(code.into()), logs: logs.map(|log| log.into_inner().into_bytes()), shortage }
    }

    /// Waits for a stage whose reader has already ended, and for whatever still holds its pipes.
    fn finish(self, mut started: Started, pump: &mut Pump) -> Result<Ended, ShellError> {
        let unread = started.leftover.map(|leftover| *started.logs[0].insert(pump.add(leftover)));
        let mut nap = Duration::from_micros(100);
        loop {
            if self.job.cancel.is_requested() {
                // What was written before the kill still belongs in the report.
                (0..4).for_each(|_| _ = pump.turn(None, Duration::ZERO));
                pump.close_all();
            }
            if unread.is_some_and(|pipe| pump.dropped_bytes(pipe) > limits::INPUT_BYTES) {
                let cause =
                    format!("it writes more than the limit of {} GiB that nothing reads", limits::INPUT_BYTES >> 30);
                return Ok(Ended { shortage: Some(cause), ..Ended::silently(os::KILLED) });
            }
            let has_open_log = started.logs.iter().flatten().any(|&log| pump.is_open(log));
            let has_ended = || match &started.running {
                Running::Done(_) => true,
                Running::Thread(thread) => thread.is_finished(),
                Running::Process(process) => process.has_ended(),
            };
            if pump.is_idle() || (!has_open_log && has_ended()) {
                break;
            }
            pump.turn(None, if has_open_log { POLL_INTERVAL } else { nap });
            nap = if has_open_log { nap } else { POLL_INTERVAL.min(nap * 2) };
        }
        let mut ended = match started.running {
            Running::Done(ended) => ended,
            Running::Thread(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Running::Process(process) => Ended::silently(self.job.wait(process).map_err(ShellError::shortage)?),
        };
        for (log, text) in started.logs.into_iter().zip(&mut ended.logs) {
            text.extend(log.map(|log| pump.take(log)).unwrap_or_default());
        }
        Ok(ended)
    }
}

impl Started<'_> {
    /// Connects the stage's output to the next stage, or to the log.
    fn feeding(mut self, reader: File, has_next: bool, pump: &mut Pump) -> io::Result<(Self, StageInput)> {
        if !has_next {
            self.logs[0] = Some(pump.add(reader));
            return Ok((self, StageInput::Bytes(Vec::new())));
        }
        self.leftover = Some(reader.try_clone()?);
        Ok((self, StageInput::File(reader)))
    }
}

enum Sink<'a> {
    File(&'a File),
    /// Shared, since `2>&1` sends both streams to one log.
    Log(&'a RefCell<Capture>),
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Log(log) => log.borrow_mut().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
