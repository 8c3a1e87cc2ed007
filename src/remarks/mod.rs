//! Optimization remarks: one record model, a reader for each format, symbol names and comparison.

pub mod baseline;
mod bits;
mod bitstream;
pub mod compare;
pub mod decisions;
mod decode;
mod lines;
mod mlir;
pub mod names;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod text;
mod yaml;
mod yaml_scalar;

pub use decode::KNOWN_KEYS;
pub use read::{ReadError, files_at, is_binary, read_file, read_stream};
pub use record::{Dialect, Kind, Record};
pub use text::is_echoed_source;
