//! Runs tests on a pool of workers. Workers send events, and the calling thread alone reports them.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::Builder;
use std::time::{Duration, Instant};

use super::execute::Execution;
use super::outcome::{Code, Outcome};
use super::output_folders::OutputFolders;
use super::settings::Settings;
use super::watchdog::Watchdog;
use crate::check::Diagnostic;
use crate::os::{Interrupt, ProcessGroup};
use crate::shell::Job;
use crate::suite::Test;

const PATROL_INTERVAL: Duration = Duration::from_millis(20);
/// A longer gap between two patrols is time that the run spent suspended, which counts against no limit.
const LONGEST_GAP: Duration = Duration::from_millis(250);
/// Waking the reporter for every quick test would cost more than the test.
const REPORT_INTERVAL: Duration = Duration::from_millis(10);
/// Workers wait when this many outcomes are unreported, so that a slow reader cannot pile them up.
const BACKLOG: usize = 512;
const WORKER_STACK: usize = 16 << 20;

pub enum Event<'t> {
    Finished(&'t Test, Box<Outcome>),
    Slow(&'t Test, Duration),
    /// Nothing more to report for now.
    Pause,
}

/// Why a run ended before its last test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Signal(u8),
    MaxTime,
    MaxFailures,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot start {0} workers: {1}; ask for fewer with -j")]
pub struct NoWorkers(usize, String);

/// The tests that have not started. One whose parallelism group is full waits without holding a worker.
struct Queue<'t> {
    next: usize,
    /// For each group: its free places, and the tests waiting for one.
    groups: BTreeMap<&'t str, (usize, VecDeque<usize>)>,
}

struct Run<'a, 't> {
    tests: &'a [&'t Test],
    settings: &'a Settings<'a>,
    queue: Mutex<Queue<'a>>,
    folders: OutputFolders,
    watchdog: Watchdog,
    failures: AtomicUsize,
    stop: OnceLock<Stop>,
    started: Instant,
}

/// Calls `report` once for each test that starts.
pub fn run<'t>(
    tests: &[&'t Test],
    groups: &BTreeMap<String, usize>,
    settings: &Settings,
    interrupt: Interrupt,
    report: &mut dyn FnMut(Event<'t>),
) -> Result<Option<Stop>, NoWorkers> {
    let groups = groups.iter().map(|(name, &size)| (name.as_str(), (size, VecDeque::new()))).collect();
    let run = &Run {
        tests,
        settings,
        queue: Mutex::new(Queue { next: 0, groups }),
        folders: OutputFolders::default(),
        watchdog: Watchdog::default(),
        failures: AtomicUsize::new(0),
        stop: OnceLock::new(),
        started: Instant::now(),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.workers).stack_size(WORKER_STACK).build();
    let no_workers = |cause: &dyn std::error::Error| NoWorkers(settings.workers, cause.to_string());
    let pool = pool.map_err(|cause| no_workers(&cause))?;
    let (events, inbox) = mpsc::sync_channel(BACKLOG);
    let (working, done) = mpsc::channel::<()>();
    let reporter = &std::thread::current();
    std::thread::scope(|threads| {
        let notices = events.clone();
        let patrol = move || {
            let (mut last, mut awake) = (Instant::now(), Duration::ZERO);
            while done.recv_timeout(PATROL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed().min(LONGEST_GAP);
                awake += elapsed;
                run.patrol(elapsed, awake, interrupt, &notices);
            }
            drop(notices);
            reporter.unpark();
        };
        let work = move || {
            pool.broadcast(|context| run.work(context.index(), &events));
            drop((events, working));
        };
        Builder::new().spawn_scoped(threads, patrol).map_err(|cause| no_workers(&cause))?;
        Builder::new().spawn_scoped(threads, work).map_err(|cause| no_workers(&cause))?;
        loop {
            match inbox.try_recv() {
                Ok(event) => report(event),
                Err(mpsc::TryRecvError::Disconnected) => return Ok(()),
                Err(mpsc::TryRecvError::Empty) => {
                    report(Event::Pause);
                    std::thread::park_timeout(REPORT_INTERVAL);
                }
            }
        }
    })?;
    Ok(interrupt.signal().map(Stop::Signal).or(run.stop.get().copied()))
}

impl<'a, 't> Run<'a, 't> {
    fn patrol(&self, elapsed: Duration, awake: Duration, interrupt: Interrupt, events: &SyncSender<Event<'t>>) {
        let is_late = self.settings.max_time.is_some_and(|limit| awake >= limit);
        if let Some(stop) = interrupt.signal().map(Stop::Signal).or(is_late.then_some(Stop::MaxTime)) {
            _ = self.stop.set(stop);
        }
        for (test, age) in self.watchdog.patrol(elapsed, self.stop.get().is_some()) {
            _ = events.try_send(Event::Slow(self.tests[test], age));
        }
    }

    fn work(&self, worker: usize, events: &SyncSender<Event<'t>>) {
        let (mut previous, group) = (None, Arc::default());
        while let Some(index) = self.take_next(previous).filter(|_| self.stop.get().is_none()) {
            let started = self.started.elapsed();
            let outcome = Outcome { started, worker, ..self.execute(index, &group) };
            let failures = outcome.code.is_failure().then(|| self.failures.fetch_add(1, Ordering::Relaxed) + 1);
            if failures.is_some() && failures == self.settings.max_failures {
                _ = self.stop.set(Stop::MaxFailures);
            }
            _ = events.send(Event::Finished(
                self.tests[index],
                Box::new(Outcome { elapsed: self.started.elapsed() - started, ..outcome }),
            ));
            previous = Some(index);
        }
    }

    /// Gives up the group place of the test that just ended, and picks the next to run.
    fn take_next(&self, ended: Option<usize>) -> Option<usize> {
        let mut queue: MutexGuard<Queue> = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let group_of = |test: usize| self.tests[test].parallelism_group.as_deref();
        if let Some((free, waiting)) = ended.and_then(group_of).and_then(|group| queue.groups.get_mut(group)) {
            match waiting.pop_front() {
                Some(test) => return Some(test),
                None => *free += 1,
            }
        }
        while queue.next < self.tests.len() {
            let test = queue.next;
            queue.next += 1;
            match group_of(test).and_then(|group| queue.groups.get_mut(group)) {
                Some((0, waiting)) => waiting.push_back(test),
                group => {
                    group.into_iter().for_each(|(free, _)| *free -= 1);
                    return Some(test);
                }
            }
        }
        None
    }

    fn execute(&self, index: usize, group: &Arc<ProcessGroup>) -> Outcome {
        let (test, job) = (self.tests[index], Arc::new(Job::new(group)));
        let timeout = self.settings.timeout_for(test);
        self.watchdog.watch(index, &job, timeout);
        let execution = Execution { test, settings: self.settings, folders: &self.folders, job: &job };
        let outcome = catch_unwind(AssertUnwindSafe(|| execution.run()));
        let mut outcome = outcome.unwrap_or_else(|_| {
            Outcome::because(Code::Unresolved, "remarklit hit an internal error in this test; please report it")
        });
        if self.watchdog.release(index) && outcome.code == Code::Skipped {
            outcome.code = Code::Timeout;
            let headline = format!("Reached timeout of {} seconds", timeout.unwrap_or_default().as_secs_f64());
            outcome.diagnostics.push(Diagnostic { headline, ..Diagnostic::default() });
        }
        outcome
    }
}
