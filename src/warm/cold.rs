//! Why a call of a tool did not come from a server.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(warm_tools), expect(dead_code, reason = "there are no servers here"))]
pub enum Cold {
    /// It is no LLVM tool, and the suite does not name it.
    NotWanted,
    FirstCall,
    Loading,
    Limits,
    LoaderVariable,
    /// Holds what is unusual about the program's file.
    Program(&'static str),
    /// Holds what its libraries did.
    Libraries(String),
    Changed(PathBuf),
    NoFreshLayout,
    NoRoom,
    /// Holds what the system would not do.
    System(&'static str),
}

impl fmt::Display for Cold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotWanted => write!(f, "it is not among the warm tools"),
            Self::FirstCall => write!(f, "a tool earns a server when it is called again"),
            Self::Loading => write!(f, "it was still loading for another call"),
            Self::Limits => write!(f, "the test has set a limit or a umask"),
            Self::LoaderVariable => write!(f, "an LD_ variable may change how it loads"),
            Self::Program(what) => write!(f, "the program {what}"),
            Self::Libraries(what) => write!(f, "its libraries {what} as they load"),
            Self::Changed(path) => write!(f, "{} is new, or changed during the run", path.display()),
            Self::NoFreshLayout => write!(f, "this test has used each of its templates, and may compare their outputs"),
            Self::NoRoom => write!(f, "the run has as many servers as it may"),
            Self::System(what) => write!(f, "{what}"),
        }
    }
}
