//! A child process, from its start to its status.

use std::fmt;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Resource, Signal, WaitId, WaitIdOptions, WaitIdStatus, WaitOptions};
use rustix::process::{getrlimit, kill_process, waitid, waitpid};

use crate::os::launch::Status;

/// The status of a process that the runner stopped.
pub const KILLED: Status = Status::Killed(libc::SIGKILL);

/// Its number stays its own until [`Process::reap`], so a kill before then cannot hit another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub Pid);

impl Process {
    fn status(self, options: WaitIdOptions) -> io::Result<Option<WaitIdStatus>> {
        Ok(retry_on_intr(|| waitid(WaitId::Pid(self.0), options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))?)
    }

    pub fn has_ended(self) -> bool {
        !matches!(self.status(WaitIdOptions::NOHANG), Ok(None))
    }

    pub fn wait(self) -> io::Result<Status> {
        let status = self.status(WaitIdOptions::empty())?.ok_or(io::ErrorKind::NotFound)?;
        Ok(status.terminating_signal().map_or(Status::Exited(status.exit_status().unwrap_or(1)), Status::Killed))
    }

    pub fn reap(self) {
        _ = retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()));
    }

    pub fn kill(self) {
        _ = kill_process(self.0, Signal::KILL);
    }

    /// Each process is stopped before its children are listed, so that it cannot start another.
    pub fn kill_tree(self) {
        let mut tree = vec![self.0];
        let mut next = 0;
        while let Some(&parent) = tree.get(next) {
            _ = kill_process(parent, Signal::STOP);
            tree.extend(if cfg!(linux) { children_of(parent) } else { Vec::new() });
            next += 1;
        }
        tree.into_iter().for_each(|process| Self(process).kill());
    }
}

/// Where there is no Linux `/proc`, only the process group reaches descendants.
fn children_of(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)).collect()
}

pub fn dumps_core() -> bool {
    getrlimit(Resource::Core).current != Some(0)
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exited(status.code().unwrap_or(1)), Self::Killed)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Killed(signal) => {
                write!(f, "was killed by {}", signal_hook::low_level::signal_name(signal).unwrap_or("a signal"))
            }
        }
    }
}
