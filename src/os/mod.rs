//! What each system does in its own way: processes, signals, pipes and files. Nothing above calls the system directly.

mod launch;
mod names;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use self::launch::{Access, Environment, Launch, Limits, Resource, Status};
pub use self::names::{find_program, is_path, program_file, with_slashes};
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;
