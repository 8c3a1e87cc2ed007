//! What a check file says, as slices of its text. Matching, `--update` and `lint` all read it from here.

pub mod cursor;
pub mod directives;
pub mod pieces;
pub mod terms;
mod tree;

pub use self::tree::{CheckLine, SyntaxTree};
