//! Ends what a run started, and nothing else, however the run itself ends.
//!
//! On Linux the runner marks itself before its first test, and every process that it starts from then on inherits the
//! mark, through `setsid` and `env -i` alike. A second process, the guardian, waits for the runner to die by SIGKILL,
//! and then does the killing in its place. Elsewhere there is no mark, and it kills the workers' process groups.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};

use super::files::NULL_DEVICE;
use super::pipes::pipe;
use super::process::Process;
use super::spawn::start;
use crate::os::launch::{Environment, Launch, Limits};

/// Started under this name, the program is the guardian.
const GUARDIAN_NAME: &str = "remarklit-guardian";

struct Guardian {
    process: Process,
    /// Carries the groups' numbers. The guardian acts when it closes.
    lifeline: File,
    is_marked: bool,
}

fn guardian() -> MutexGuard<'static, Option<Guardian>> {
    static GUARDIAN: Mutex<Option<Guardian>> = Mutex::new(None);
    GUARDIAN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn appoint() -> io::Result<()> {
    let mut guardian = guardian();
    if guardian.is_some() {
        return Ok(());
    }
    let ((reader, lifeline), null) = (pipe()?, File::options().write(true).open(NULL_DEVICE)?);
    let is_marked = mark::set();
    // The program's file may have been rebuilt since it started.
    let program = if cfg!(linux) { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let launch = Launch {
        path: &program,
        words: &[GUARDIAN_NAME.into(), if is_marked { "marked" } else { "groups" }.into()],
        folder: Path::new("/"),
        environment: &Environment::new(),
        limits: &Limits::default(),
        streams: [&reader, &null, &null],
    };
    *guardian = Some(Guardian { process: start(&launch, None)?, lifeline, is_marked });
    Ok(())
}

pub(super) fn entrust(leader: Process) {
    if let Some(guardian) = guardian().as_mut().filter(|guardian| !guardian.is_marked) {
        _ = writeln!(guardian.lifeline, "{}", leader.0.as_raw_nonzero());
    }
}

/// Lives the guardian's whole life, if that is what a program of this name is. Returns whether it was.
pub fn act_as_guardian(name: &str) -> bool {
    if name != GUARDIAN_NAME {
        return false;
    }
    let groups = io::read_to_string(io::stdin()).unwrap_or_default();
    for leader in groups.lines().filter_map(|number| Pid::from_raw(number.parse().ok()?)) {
        _ = kill_process_group(leader, Signal::KILL);
    }
    if std::env::args_os().any(|word| word == "marked") {
        mark::kill_bearers(None);
    }
    true
}

/// Kills what tests left running outside their process groups, such as daemons.
pub fn kill_leftovers() {
    if let Some(guardian) = guardian().as_ref().filter(|guardian| guardian.is_marked) {
        mark::kill_bearers(Some(guardian.process));
    }
}

/// For a run that ends in good order.
pub fn dismiss_guardian() {
    kill_leftovers();
    if let Some(guardian) = guardian().take() {
        guardian.process.kill();
        guardian.process.reap();
    }
}

/// The mark is a random soft limit on file locks, which Linux has not enforced since 2.4.
#[cfg(linux)]
mod mark {
    use std::time::Duration;

    use rustix::process::{Pid, Resource, Rlimit, getpid, getrlimit, setrlimit};

    use super::Process;

    /// A process that is stuck in the kernel is not waited for longer than this many milliseconds.
    const ROUNDS: usize = 500;

    pub fn set() -> bool {
        let current = Some(fastrand::u64(1 << 40..1 << 62));
        setrlimit(Resource::Locks, Rlimit { current, ..getrlimit(Resource::Locks) }).is_ok()
    }

    /// Repeats until none is alive, since one may fork while the others are killed.
    pub fn kill_bearers(spared: Option<Process>) {
        let own = getrlimit(Resource::Locks).current;
        for _ in 0..ROUNDS {
            let numbers = std::fs::read_dir("/proc").into_iter().flatten().flatten();
            let all = numbers.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).map(Process);
            let is_bearer = |&process: &Process| {
                process.0 != getpid() && Some(process) != spared && own.is_some() && mark_of(process) == own
            };
            let bearers: Vec<_> = all.filter(is_bearer).collect();
            bearers.iter().for_each(|process| process.kill());
            if !bearers.into_iter().any(is_alive) {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[expect(unsafe_code, reason = "rustix can read another process's limit only by setting it")]
    fn mark_of(process: Process) -> Option<u64> {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        let number = process.0.as_raw_nonzero().get();
        // SAFETY: the kernel only writes the structure that it is given.
        let status = unsafe { libc::prlimit64(number, libc::RLIMIT_LOCKS, std::ptr::null(), &raw mut limit) };
        (status == 0).then_some(limit.rlim_cur)
    }

    fn is_alive(process: Process) -> bool {
        let state = procfs::process::Process::new(process.0.as_raw_nonzero().get()).and_then(|found| found.stat());
        state.is_ok_and(|stat| !matches!(stat.state, 'Z' | 'X'))
    }
}

#[cfg(not(linux))]
mod mark {
    use super::Process;

    pub fn set() -> bool {
        false
    }

    pub fn kill_bearers(_spared: Option<Process>) {}
}
