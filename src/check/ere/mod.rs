//! POSIX extended regular expressions as LLVM reads and matches them.
//!
//! A check file has thousands of patterns, each used once, so nothing is compiled up front: [`Searcher`] finds
//! candidates by a literal and [`walk`] tries the syntax tree there. A search that keeps missing is handed to the
//! `regex` crate, which finds where the match starts.

mod backtrack;
mod bracket;
mod budget;
mod haystack;
mod node;
mod parse;
mod positions;
mod search;
#[cfg(test)]
mod tests;
mod translate;
mod walk;

pub use budget::{Budget, Halt};
pub use node::{Look, Node, Sequence};
pub use parse::{Fragment, parse};
pub use search::{Found, Regex, Searcher};
pub use walk::ends;
