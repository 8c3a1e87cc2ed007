//! Watches the clock and the signals while tests run, and stops the tests that must stop.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::shell::Job;

/// When a running test is first named as slow. It is named again each time its age doubles.
const SLOW: Duration = Duration::from_secs(10);

/// The termination signal that this process has received, if any.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// From now on those signals no longer end the process.
    pub fn catch() -> std::io::Result<Self> {
        let interrupt = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register_usize(signal, Arc::clone(&interrupt.0), signal as usize)?;
        }
        Ok(interrupt)
    }

    pub fn signal(&self) -> Option<u8> {
        u8::try_from(self.0.load(Ordering::SeqCst)).ok().filter(|&signal| signal != 0)
    }
}

struct Watched {
    test: usize,
    job: Arc<Job>,
    started: Instant,
    timeout: Option<Duration>,
    slow_at: Duration,
    timed_out: bool,
}

#[derive(Default)]
pub struct Watchdog(Mutex<Vec<Watched>>);

impl Watchdog {
    fn watched(&self) -> MutexGuard<'_, Vec<Watched>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watch(&self, test: usize, job: &Arc<Job>, timeout: Option<Duration>) {
        self.watched().push(Watched {
            test,
            job: Arc::clone(job),
            started: Instant::now(),
            timeout,
            slow_at: SLOW,
            timed_out: false,
        });
    }

    /// Stops watching a test, and returns whether it timed out.
    pub fn release(&self, test: usize) -> bool {
        self.watched().extract_if(.., |watched| watched.test == test).next().is_some_and(|watched| watched.timed_out)
    }

    /// Stops the overdue tests, or with `stop_all` every test. Returns those that have become slow, with their age.
    pub fn patrol(&self, stop_all: bool) -> Vec<(usize, Duration)> {
        let mut slow = Vec::new();
        for watched in self.watched().iter_mut().filter(|watched| !watched.job.cancel.is_requested()) {
            let age = watched.started.elapsed();
            watched.timed_out = watched.timeout.is_some_and(|timeout| age >= timeout);
            if watched.timed_out || stop_all {
                watched.job.stop();
            } else if age >= watched.slow_at {
                watched.slow_at = age * 2;
                slow.push((watched.test, age));
            }
        }
        slow
    }
}
