//! What each system does in its own way: processes, signals, pipes and files. Nothing above calls the system directly.

mod launch;
mod unix;

pub use self::launch::{Environment, Launch, Limits, Resource, Status};
pub use self::unix::*;
