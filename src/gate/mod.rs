//! The regression gate: which optimizations one build lost against another, and whether the source's guards hold.
//!
//! The old build is always reduced to a baseline first, so a stored baseline and a build give the same verdicts.

pub mod baseline;
pub mod by_count;
pub mod by_site;
mod change;
pub mod guards;
pub mod output;
mod row;

pub use self::change::{Change, Changes};
