//! Optimization remarks: one record, a reader for each format, and what names, paths and decisions mean.

pub mod baseline;
pub mod compare;
pub mod decision;
pub mod decisions;
pub mod names;
pub mod paths;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod wordings;

pub use read::{ReadError, RemarkFiles, has_remarks, is_baseline, is_binary, is_echoed_source, read_file, read_stream};
pub use record::{Dialect, Kind, Record};
pub use wordings::{GCC_PASSES, KNOWN_KEYS};
