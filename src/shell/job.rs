//! The processes of one test, so that all of them can be stopped.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, WaitOptions};
use rustix::process::{getpid, kill_process, kill_process_group, test_kill_process_group, waitid, waitpid};

use super::negation::Status;
use crate::cancel::Cancel;

#[derive(Default)]
pub struct Job {
    pub cancel: Cancel,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    /// Group leaders. They stay unreaped until the job ends, so their numbers cannot pass to another process.
    leaders: Vec<Pid>,
    parts: Vec<Arc<Job>>,
}

impl Job {
    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn adopt(&self, leader: Pid) -> Child {
        self.members().leaders.push(leader);
        if self.cancel.is_requested() {
            self.kill_processes();
        }
        Child(leader)
    }

    /// A job that stops with this one, and can also be stopped alone.
    pub fn part(&self) -> Arc<Self> {
        let part = Arc::new(Self::default());
        self.members().parts.push(Arc::clone(&part));
        if self.cancel.is_requested() {
            part.cancel.request();
        }
        part
    }

    pub fn stop(&self) {
        self.cancel.request();
        self.kill_processes();
        self.members().parts.iter().for_each(|part| part.stop());
    }

    /// Kills each group, and the descendants that have left it.
    pub(super) fn kill_processes(&self) {
        for &leader in &self.members().leaders {
            let mut tree = vec![leader];
            let mut next = 0;
            while let Some(&parent) = tree.get(next) {
                _ = kill_process(parent, Signal::STOP);
                tree.extend(children_of(parent));
                next += 1;
            }
            _ = kill_process_group(leader, Signal::KILL);
            tree.into_iter().for_each(|process| _ = kill_process(process, Signal::KILL));
        }
    }
}

impl Drop for Job {
    /// Whatever the test left running goes with it.
    fn drop(&mut self) {
        for &leader in &self.members().leaders {
            _ = kill_process_group(leader, Signal::KILL);
            _ = kill_process(leader, Signal::KILL);
            _ = retry_on_intr(|| waitpid(Some(leader), WaitOptions::empty()));
            // Orphans in the group have become our children.
            if test_kill_process_group(leader).is_ok() {
                while waitid(WaitId::Pgid(Some(leader)), WaitIdOptions::EXITED).is_ok() {}
            }
        }
    }
}

pub(super) struct Child(Pid);

impl Child {
    fn status(&self, options: WaitIdOptions) -> io::Result<Option<WaitIdStatus>> {
        Ok(retry_on_intr(|| waitid(WaitId::Pid(self.0), options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))?)
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.status(WaitIdOptions::NOHANG), Ok(None))
    }

    pub fn wait(&self) -> io::Result<Status> {
        let status = self.status(WaitIdOptions::empty())?.ok_or(io::ErrorKind::NotFound)?;
        Ok(status.terminating_signal().map_or(Status::Exited(status.exit_status().unwrap_or(1)), Status::Killed))
    }
}

/// Empty where there is no Linux `/proc`, and there only process groups are killed.
fn children_of(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)).collect()
}

/// Makes this process the parent of any descendant whose own parent dies, so that [`kill_orphans`] finds it.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
}

/// Kills every remaining child, such as a daemon that left its test's group.
pub fn kill_orphans() {
    loop {
        let killed: Vec<_> =
            children_of(getpid()).into_iter().filter(|&child| kill_process(child, Signal::KILL).is_ok()).collect();
        if killed.is_empty() {
            return;
        }
        killed.into_iter().for_each(|child| _ = retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())));
    }
}
