//! The process group of one worker's tests.
//!
//! Its leader has exited and is left unreaped, which keeps the group's number taken. So no command leads the group,
//! and `setsid` works as it does under lit. Killing the group ends whatever a test left in it.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Signal, kill_process_group};

use super::guardian::{appoint, entrust};
use super::process::Process;
use super::spawn::{GroupId, start_empty_group};

#[derive(Default)]
pub struct ProcessGroup(Mutex<Option<Process>>);

impl ProcessGroup {
    fn leader(&self) -> MutexGuard<'_, Option<Process>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the group if this is its first use.
    pub fn id(&self) -> io::Result<GroupId> {
        let mut leader = self.leader();
        if leader.is_none() {
            appoint()?;
            entrust(*leader.insert(start_empty_group()?));
        }
        Ok(leader.map(|leader| leader.0))
    }

    pub fn kill(&self) {
        self.leader().iter().for_each(|leader| _ = kill_process_group(leader.0, Signal::KILL));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.leader().take().into_iter().for_each(Process::reap);
    }
}
