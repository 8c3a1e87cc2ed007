//! What `not`, `not --crash` and `!` make of how a command ended.

use crate::os::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Negation {
    /// `!`: anything but success will do.
    Any,
    /// The shell's own `not`: a crash will not do.
    Failure,
    /// LLVM's `not` program, which also takes 126 and 127, "could not run", for a crash.
    Program,
    /// `not --crash`.
    Crash,
}

impl Negation {
    /// What `not --crash` sets, since an expected crash needs no report.
    pub const QUIET_CRASH: [(&str, &str); 2] =
        [("LLVM_DISABLE_CRASH_REPORT", "1"), ("LLVM_DISABLE_SYMBOLIZATION", "1")];

    pub fn apply(self, status: Status) -> Status {
        let crashed = matches!(status, Status::Killed(_) | Status::Exited(126 | 127));
        let is_accepted = match self {
            Self::Any => !status.succeeded(),
            Self::Failure => status.code() > 0,
            Self::Program => !crashed && !status.succeeded(),
            Self::Crash => crashed,
        };
        Status::Exited(i32::from(!is_accepted))
    }
}
