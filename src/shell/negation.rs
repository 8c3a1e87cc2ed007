//! How a command ended, and what `not`, `not --crash` and `!` make of that.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Killed(i32),
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);

    pub fn succeeded(self) -> bool {
        self == Self::SUCCESS
    }

    fn success_if(condition: bool) -> Self {
        Self::Exited(i32::from(!condition))
    }

    /// As lit reports it: negative for a signal.
    pub fn code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::Killed(signal) => -signal,
        }
    }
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
        Status::success_if(match self {
            Self::Any => !status.succeeded(),
            Self::Failure => status.code() > 0,
            Self::Program => !crashed && !status.succeeded(),
            Self::Crash => crashed,
        })
    }
}
