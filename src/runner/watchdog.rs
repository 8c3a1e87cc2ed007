//! Watches the clock while tests run, and stops the tests that must stop.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::shell::Job;

/// When a running test is first named as slow. It is named again each time its age doubles.
const SLOW: Duration = Duration::from_secs(10);

struct Watched {
    test: usize,
    job: Arc<Job>,
    /// `None` until the first patrol that sees it, since it has run for only part of that time.
    age: Option<Duration>,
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
            age: None,
            timeout,
            slow_at: SLOW,
            timed_out: false,
        });
    }

    /// Stops watching a test, and returns whether it timed out.
    pub fn release(&self, test: usize) -> bool {
        self.watched().extract_if(.., |watched| watched.test == test).next().is_some_and(|watched| watched.timed_out)
    }

    /// Ages each test by `elapsed`, and stops the overdue ones, or with `stop_all` every one. Returns those that have
    /// become slow, with their age.
    pub fn patrol(&self, elapsed: Duration, stop_all: bool) -> Vec<(usize, Duration)> {
        let mut slow = Vec::new();
        for watched in self.watched().iter_mut().filter(|watched| !watched.job.cancel.is_requested()) {
            let age = *watched.age.insert(watched.age.map_or(Duration::ZERO, |age| age + elapsed));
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
