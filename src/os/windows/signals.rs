//! Ctrl-C, and the rest of a run's own setting up, which Windows has no need of.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

const SIGINT: u8 = 2;

static RECEIVED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Interrupt(());

impl Interrupt {
    /// The first Ctrl-C asks the run to stop, and the second ends it.
    #[expect(unsafe_code, reason = "console handlers have no safe interface")]
    pub fn catch() -> io::Result<Self> {
        extern "system" fn receive(_event: u32) -> i32 {
            (!RECEIVED.swap(true, Ordering::SeqCst)).into()
        }
        // SAFETY: the handler only sets a flag.
        if unsafe { SetConsoleCtrlHandler(Some(receive), 1) } == 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self(()))
        }
    }

    pub fn signal(self) -> Option<u8> {
        RECEIVED.load(Ordering::SeqCst).then_some(SIGINT)
    }
}

pub fn expect_children() {}

pub fn descriptor_limit() -> u64 {
    u64::MAX
}

pub fn raise_descriptor_limit() {}

pub fn seal_inherited_descriptors() {}

/// The Job Objects do a guardian's work.
pub fn act_as_guardian(_name: &str) -> bool {
    false
}

pub fn kill_leftovers() {}

pub fn dismiss_guardian() {}

/// Windows has no signal for them.
pub fn survive_closed_pipes() {}
