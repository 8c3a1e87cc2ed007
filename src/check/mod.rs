//! FileCheck's engine. Matching returns a [`Trace`] and never prints; messages, the input dump, the runner's
//! failure view, `--update` and `lint` all read that trace.

pub mod cursor;
mod defines;
pub mod dump;
pub mod ere;
mod expression;
mod file;
mod finding;
mod input;
mod matcher;
mod messages;
mod nearest;
mod number;
mod numeric_block;
mod options;
mod pattern;
pub mod pattern_parser;
mod problem;
pub mod remark;
pub mod scan;
mod session;
mod source;
mod style;
pub mod template;
#[cfg(test)]
mod tests;
mod trace;
mod unordered;
mod variables;

pub use file::Body;
pub use finding::Finding;
pub use input::RawInput;
pub use nearest::word_hash;
pub use options::{Detail, Options, is_word_byte};
pub use session::{Checked, Session};
pub use source::Source;
pub use style::Printer;
pub use trace::{Attempt, Outcome};
