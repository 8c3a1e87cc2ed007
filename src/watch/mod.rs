//! `--watch`: which files each test depends on, and which of them have changed.

mod changes;
mod dependencies;

pub use self::changes::FileWatcher;
pub use self::dependencies::{Paths, affected, dependencies};
