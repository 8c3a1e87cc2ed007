//! A test run, for the terminal and for CI.

mod brief;
mod console;
mod files;
pub mod github;
pub mod guards;
mod lints;
mod summary;
#[cfg(test)]
mod tests;
mod transcript;
mod verdict;

pub use self::console::{Console, Level, Verbosity};
pub use self::files::{ReportFormat, write_report};
pub use self::lints::LintFormat;
pub use self::summary::Summary;
pub use self::verdict::Verdict;
