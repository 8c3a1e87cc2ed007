//! Notes when work inside this process fails for want of a resource, so that the failure is not taken for a verdict.
//!
//! A built-in tool reports any error as its exit status, which `not` or XFAIL would accept. So the note travels beside
//! the status, and the shell takes it once the tool has returned.

use std::cell::Cell;
use std::{fmt, io};

thread_local! {
    #[cfg_attr(all(windows, target_env = "gnu"), allow(clippy::missing_const_for_thread_local, reason = "clippy misses it there"))]
    static CAUSE: Cell<Option<String>> = const { Cell::new(None) };
}

pub fn note(cause: impl fmt::Display) {
    CAUSE.set(Some(cause.to_string()));
}

/// Passes an error on, and notes it if it says that descriptors, threads, processes or memory ran out.
pub fn noted(error: io::Error) -> io::Error {
    if is_shortage(&error) {
        note(&error);
    }
    error
}

pub fn is_shortage(error: &io::Error) -> bool {
    // ENFILE and EMFILE have no kind, and the same numbers on every Unix.
    let has_no_descriptor = cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24));
    has_no_descriptor || matches!(error.kind(), io::ErrorKind::OutOfMemory | io::ErrorKind::WouldBlock)
}

/// Runs `work`, and returns with its result any shortage that it met on this thread.
pub fn during<T>(work: impl FnOnce() -> T) -> (T, Option<String>) {
    let earlier = CAUSE.take();
    (work(), CAUSE.replace(earlier))
}
