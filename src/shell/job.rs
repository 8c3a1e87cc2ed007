//! The processes of one test, so that all of them can be stopped.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cancel::Cancel;
use crate::os::{Process, ProcessGroup, Status};
use crate::warm::UsedLayouts;

pub struct Job {
    pub cancel: Cancel,
    /// Shared with its parts, and with the worker's earlier and later tests.
    pub(super) group: Arc<ProcessGroup>,
    pub(super) used_layouts: Arc<UsedLayouts>,
    is_part: bool,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    running: Vec<Process>,
    parts: Vec<Arc<Job>>,
}

impl Job {
    pub fn new(group: &Arc<ProcessGroup>) -> Self {
        let (cancel, used_layouts, members) = Default::default();
        Self { cancel, group: Arc::clone(group), used_layouts, is_part: false, members }
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn adopt(&self, process: Process) {
        self.members().running.push(process);
        if self.cancel.is_requested() {
            self.kill_processes();
        }
    }

    /// The process leaves the list before it is reaped, so that a kill cannot hit another with its number.
    pub(super) fn wait(&self, process: Process) -> io::Result<Status> {
        let status = process.wait()?;
        self.members().running.retain(|&other| other != process);
        process.reap();
        Ok(status)
    }

    /// A job that stops with this one, and can also be stopped alone.
    pub fn part(&self) -> Arc<Self> {
        let mut part = Self::new(&self.group);
        (part.used_layouts, part.is_part) = (Arc::clone(&self.used_layouts), true);
        let part = Arc::new(part);
        self.members().parts.push(Arc::clone(&part));
        if self.cancel.is_requested() {
            part.cancel.request();
        }
        part
    }

    /// Every flag is set before the group is killed, so that no part takes its killed command for a result.
    pub fn stop(&self) {
        self.cancel.request();
        self.members().parts.iter().for_each(|part| part.stop());
        self.kill_processes();
    }

    pub(super) fn kill_processes(&self) {
        self.members().running.iter().for_each(|process| process.kill_tree());
        if !self.is_part {
            self.group.kill();
        }
    }
}

impl Drop for Job {
    /// Whatever the test left running goes with it.
    fn drop(&mut self) {
        self.kill_processes();
        self.members().running.drain(..).for_each(Process::reap);
    }
}
