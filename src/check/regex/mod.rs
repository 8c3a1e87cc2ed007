//! POSIX extended regular expressions as LLVM reads and matches them.
//!
//! A check file has thousands of patterns, each used once, so nothing is compiled up front: [`Searcher`] finds
//! candidates by a literal and [`walk`] tries the syntax tree there. A search that keeps missing is handed to the
//! `regex` crate, which finds where the match starts.

mod backtrack;
mod bracket;
mod budget;
mod error;
mod haystack;
mod node;
mod parse;
mod positions;
mod search;
#[cfg(test)]
mod tests;
mod translate;
mod walk;

pub use self::budget::{Budget, MatchError};
pub use self::node::{Look, Node, Sequence};
pub use self::parse::{Fragment, parse};
pub use self::search::{Found, Regex, Searcher};
pub use self::walk::ends;
