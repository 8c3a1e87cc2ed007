//! A test run, for the terminal and for CI.

mod brief;
mod console;
mod files;
mod github;
mod summary;
#[cfg(test)]
mod tests;
mod transcript;
mod verdict;

pub use self::console::{Console, Level, Verbosity};
pub use self::files::{ReportFormat, write_report};
pub use self::summary::Summary;
pub use self::verdict::Verdict;
