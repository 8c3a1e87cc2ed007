//! The signals that stop a run.

#![expect(unsafe_code, reason = "signal handlers and dispositions have no safe interface")]

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicU8, Ordering};

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::{dup2_stderr, dup2_stdout, stderr, stdout};
use signal_hook::low_level::{exit, register};

use super::files::NULL_DEVICE;

/// Seconds that an interrupted run has to stop its tests and write its reports.
const GRACE: u8 = 10;

static RECEIVED: AtomicU8 = AtomicU8::new(0);
static SECONDS_SINCE: AtomicU8 = AtomicU8::new(0);

/// Tells which termination signal this process has received, if any.
#[derive(Clone, Copy)]
pub struct Interrupt(());

impl Interrupt {
    /// From now on those signals ask the run to stop. One that was ignored, as under `nohup`, stays so.
    pub fn catch() -> io::Result<Self> {
        let null = File::options().write(true).open(NULL_DEVICE)?;
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal)) {
            // SAFETY: the handler uses only an atomic and `alarm`.
            unsafe { register(signal, move || receive(signal))? };
        }
        // A write past `ulimit -f` then fails, in place of ending the run. Programs start with the default again.
        if !is_ignored(SIGXFSZ) {
            // SAFETY: the handler does nothing.
            unsafe { register(SIGXFSZ, || {})? };
        }
        if !is_ignored(SIGALRM) {
            // SAFETY: the handler uses only atomics and bare system calls.
            unsafe { register(SIGALRM, move || hasten(&null))? };
        }
        Ok(Self(()))
    }

    pub fn signal(self) -> Option<u8> {
        Some(RECEIVED.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
    }
}

fn receive(signal: c_int) {
    if RECEIVED.swap(signal as u8, Ordering::SeqCst) == 0 {
        tick_in_a_second();
    }
}

/// Runs each second after a signal. Output that nobody reads is dropped, so that it cannot hold the run up.
fn hasten(null: &File) {
    let signal = RECEIVED.load(Ordering::SeqCst);
    if signal == 0 || SECONDS_SINCE.fetch_add(1, Ordering::SeqCst) >= GRACE {
        exit(128 + if signal == 0 { SIGALRM } else { signal.into() });
    }
    let is_blocked = |stream: BorrowedFd| {
        poll(&mut [PollFd::from_borrowed_fd(stream, PollFlags::OUT)], Some(&Timespec::default())) == Ok(0)
    };
    _ = is_blocked(stdout()).then(|| dup2_stdout(null));
    _ = is_blocked(stderr()).then(|| dup2_stderr(null));
    tick_in_a_second();
}

fn tick_in_a_second() {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(1) };
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// With SIGCHLD ignored, as a parent can leave it, no child's status could be read.
pub fn expect_children() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
}

/// A write to a pipe that nothing reads then fails, in place of ending the program.
pub fn survive_closed_pipes() {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}
