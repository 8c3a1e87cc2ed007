//! Optimization remarks: one record, a reader for each format, and what names, paths and decisions mean.

pub mod decision;
pub mod names;
pub mod passes;
pub mod paths;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod wordings;

pub use self::read::{
    BASELINE_TITLE, FormatError, ReadError, RemarkFiles, has_remarks, is_baseline, is_binary, is_echoed_source,
    read_file, read_stream,
};
pub use self::record::{Dialect, Kind, Location, Record};
pub use self::wordings::{GCC_PASSES, KNOWN_KEYS};
