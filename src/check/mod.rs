//! FileCheck's engine, in three steps: parse a [`CheckFile`], check an [`Input`] against it, and render the result.
//!
//! Matching returns a trace and never prints. LLVM's messages, the input dump, the runner's failure view, `--update`
//! and `lint` all read that trace.

mod error;
mod file;
mod input;
mod matching;
mod options;
pub mod pattern;
pub mod regex;
pub mod remark;
pub mod render;
mod source;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use self::error::CheckError;
pub use self::file::{Body, CheckFile, Directive, ParseErrors};
pub use self::input::{Input, RawInput};
pub use self::matching::matcher::check;
pub use self::matching::nearest::word_hash;
#[cfg(feature = "cli")]
pub use self::matching::stepper::{Stepper, Storage};
pub use self::matching::trace::{Attempt, Checked, MatchResult};
pub use self::options::{Detail, Options, is_word_byte};
pub use self::render::diagnostic::Diagnostic;
pub use self::render::style::Printer;
pub use self::source::{Source, Sources};
