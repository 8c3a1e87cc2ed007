//! Runs the commands of a pipeline at once, streaming data between them.
//!
//! The last in-process tool runs on the calling thread and any others get threads of their own, never pool tasks,
//! which could deadlock. As in lit, a command whose reader has gone is drained, not sent SIGPIPE.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use super::call::{Call, Toolbox};
use super::interpreter::{Executed, Fault, Shell};
use super::job::{Child, Job};
use super::negation::Status;
use super::redirect::{Routes, Target, routes};
use super::spawn::Launch;
use super::stage::{Action, Stage};
use super::streams::{Capture, PATIENCE, Patient, Pump};
use super::syntax::Command;

/// A write of this size to an empty pipe never blocks.
const ATOMIC_WRITE: usize = 4096;

enum Input {
    /// What `echo` printed; empty at the start of the pipeline.
    Bytes(Vec<u8>),
    File(File),
}

/// A status, with the output and errors to log.
type Ended = (Status, Vec<u8>, Vec<u8>);

enum Running<'scope> {
    Done(Ended),
    Thread(ScopedJoinHandle<'scope, Ended>),
    Process(Child),
}

struct Started<'scope> {
    running: Running<'scope>,
    /// The pump's pipes for the stage's output and errors.
    logs: [Option<usize>; 2],
    /// Our own end of the pipe to the next stage, to drain when that stage is gone.
    leftover: Option<File>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    shell: &'a Shell<'a>,
    tools: &'a dyn Toolbox,
    job: &'a Job,
}

pub fn run(
    shell: &Shell,
    commands: &[Command],
    stages: &[Stage],
    tools: &dyn Toolbox,
    job: &Job,
) -> Result<Vec<Executed>, Fault> {
    let context = Context { shell, tools, job };
    let all_routes = commands.iter().map(|command| routes(&command.redirects, &shell.state.folder, &job.cancel));
    let all_routes = all_routes.collect::<Result<Vec<_>, _>>()?;
    thread::scope(|scope| {
        let (mut pump, mut started, mut input) = (Pump::default(), Vec::new(), Input::Bytes(Vec::new()));
        for (index, (stage, mut routes)) in stages.iter().zip(all_routes).enumerate() {
            let own_input = routes.stdin.take().map_or(input, Input::File);
            let (next, output) =
                context.start(scope, stage, own_input, routes, stages.get(index + 1), &mut pump).map_err(|error| {
                    job.kill_processes();
                    Fault::Command(format!(
                        "could not run '{}': {error}",
                        stage.words().first().map_or("env".into(), ToString::to_string)
                    ))
                })?;
            started.push(next);
            input = output;
        }
        let mut executed = Vec::new();
        for (stage, started) in stages.iter().zip(started).rev() {
            let (status, stdout, stderr) = context.finish(started, &mut pump)?;
            executed.push(stage.executed(status, stdout, stderr));
        }
        executed.reverse();
        Ok(executed)
    })
}

fn pipe() -> io::Result<(File, File)> {
    io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

impl<'a> Context<'a> {
    /// Starts a stage, and returns it with the next stage's input.
    fn start<'scope>(
        self,
        scope: &'scope Scope<'scope, 'a>,
        stage: &'a Stage,
        input: Input,
        routes: Routes,
        next: Option<&Stage>,
        pump: &mut Pump,
    ) -> io::Result<(Started<'scope>, Input)> {
        let alone = |running| Started { running, logs: [None; 2], leftover: None };
        let nothing = Input::Bytes(Vec::new());
        match (&stage.action, next.map(|next| &next.action)) {
            (Action::Print(text), Some(Action::Tool)) if matches!(routes.stdout, Target::Onward) => {
                return Ok((
                    alone(Running::Done((Status::SUCCESS, Vec::new(), Vec::new()))),
                    Input::Bytes(text.clone()),
                ));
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
        input: Input,
        routes: &Routes,
        onward: File,
        pump: &mut Pump,
    ) -> io::Result<Started<'scope>> {
        let stdin = match input {
            Input::File(file) => file,
            Input::Bytes(_) => File::open("/dev/null")?,
        };
        let errors = matches!(routes.stderr, Target::ErrorLog).then(pipe).transpose()?;
        let [stdout, stderr] = [&routes.stdout, &routes.stderr].map(|target| match (target, &errors) {
            (Target::File(file), _) => file,
            (Target::ErrorLog, Some((_, writer))) => writer,
            _ => &onward,
        });
        let (words, environment, limits) = (stage.words(), &*stage.environment, &*stage.limits);
        let launch = Launch {
            path,
            words,
            folder: &self.shell.state.folder,
            environment,
            limits,
            streams: [&stdin, stdout, stderr],
        };
        let warm = self.shell.warm.and_then(|(servers, named)| servers.start(&launch, named));
        let child = self.job.adopt(warm.map_or_else(|| launch.start(), Ok)?);
        Ok(Started {
            running: Running::Process(child),
            logs: [None, errors.map(|(reader, _)| pump.add(reader))],
            leftover: None,
        })
    }

    fn run_in_process(
        self,
        stage: &Stage,
        input: Input,
        routes: &Routes,
        onward: Option<File>,
        pump: Option<&mut Pump>,
    ) -> Ended {
        let cancel = &self.job.cancel;
        let mut stdin: Box<dyn Read> = match input {
            Input::Bytes(bytes) => Box::new(io::Cursor::new(bytes)),
            Input::File(file) => Box::new(Patient { file, pump, cancel }),
        };
        let logs = [(); 2].map(|()| RefCell::new(Capture::default()));
        let [mut stdout, mut stderr] = [&routes.stdout, &routes.stderr].map(|target| match (target, &onward) {
            (Target::File(file), _) => Sink::File(file),
            (Target::Onward, Some(pipe)) => Sink::File(pipe),
            (Target::Onward, None) => Sink::Log(&logs[0]),
            (Target::ErrorLog, _) => Sink::Log(&logs[1]),
        });
        let code = if let Action::Print(text) = &stage.action {
            stdout.write_all(text).inspect_err(|error| _ = writeln!(stderr, "echo: {error}")).is_err().into()
        } else {
            let (words, folder, environment) = (stage.words(), &*self.shell.state.folder, &*stage.environment);
            self.tools.run(&mut Call {
                words,
                folder,
                environment,
                stdin: &mut stdin,
                stdout: &mut stdout,
                stderr: &mut stderr,
                cancel,
            })
        };
        let [stdout, stderr] = logs.map(|log| log.into_inner().into_bytes());
        (Status::Exited(code.into()), stdout, stderr)
    }

    /// Waits for a stage whose reader has already ended, and for whatever still holds its pipes.
    fn finish(self, mut started: Started, pump: &mut Pump) -> Result<Ended, Fault> {
        if let Some(leftover) = started.leftover {
            started.logs[0] = Some(pump.add(leftover));
        }
        let mut nap = Duration::from_micros(100);
        loop {
            if self.job.cancel.is_requested() {
                // What was written before the kill still belongs in the report.
                (0..4).for_each(|_| _ = pump.turn(None, Duration::ZERO));
                pump.close_all();
            }
            let has_open_log = started.logs.iter().flatten().any(|&log| pump.is_open(log));
            let has_ended = || match &started.running {
                Running::Done(_) => true,
                Running::Thread(thread) => thread.is_finished(),
                Running::Process(child) => child.has_ended(),
            };
            if pump.is_idle() || (!has_open_log && has_ended()) {
                break;
            }
            pump.turn(None, if has_open_log { PATIENCE } else { nap });
            nap = if has_open_log { nap } else { PATIENCE.min(nap * 2) };
        }
        let (status, mut stdout, mut stderr) = match started.running {
            Running::Done(ended) => ended,
            Running::Thread(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Running::Process(child) => (
                child.wait().map_err(|error| Fault::Script(format!("cannot wait for a process: {error}")))?,
                Vec::new(),
                Vec::new(),
            ),
        };
        for (log, text) in started.logs.into_iter().zip([&mut stdout, &mut stderr]) {
            text.extend(log.map(|log| pump.take(log)).unwrap_or_default());
        }
        Ok((status, stdout, stderr))
    }
}

impl Started<'_> {
    /// Connects the stage's output to the next stage, or to the log.
    fn feeding(mut self, reader: File, has_next: bool, pump: &mut Pump) -> io::Result<(Self, Input)> {
        if !has_next {
            self.logs[0] = Some(pump.add(reader));
            return Ok((self, Input::Bytes(Vec::new())));
        }
        self.leftover = Some(reader.try_clone()?);
        Ok((self, Input::File(reader)))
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
