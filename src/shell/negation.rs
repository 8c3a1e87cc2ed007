//! What `not`, `not --crash` and `!` make of how a command ended.

use crate::os::{ABORT_CODES, NOT_RUN_CODES, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Negation {
    /// `!`: anything but success will do.
    Any,
    /// The shell's own `not`: a crash will not do.
    Failure,
    /// LLVM's `not` program, which also takes "could not run" for a crash.
    Program,
    /// `not --crash`.
    Crash,
}

impl Negation {
    /// What `not --crash` sets, since an expected crash needs no report.
    pub const QUIET_CRASH: [(&str, &str); 2] =
        [("LLVM_DISABLE_CRASH_REPORT", "1"), ("LLVM_DISABLE_SYMBOLIZATION", "1")];

    pub fn apply(self, status: Status) -> Status {
        let is_killed = matches!(status, Status::Killed(_));
        let crashed = is_killed || NOT_RUN_CODES.contains(&status.code());
        let is_accepted = match self {
            Self::Any => !status.succeeded(),
            Self::Failure => !is_killed && !status.succeeded(),
            Self::Program => !crashed && !status.succeeded(),
            Self::Crash => crashed || ABORT_CODES.contains(&status.code()),
        };
        Status::Exited(i32::from(!is_accepted))
    }
}
