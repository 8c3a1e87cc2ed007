//! `--update`: rewrites failing checks from the real output.

mod align;
mod block;
mod edits;
mod expected;
mod first_checks;
mod line_numbers;
mod meaning;
mod negative;
mod ordered;
mod output;
pub mod plan;
mod remark_checks;
mod reword;
mod rounds;
mod sameness;
#[cfg(test)]
mod tests;
mod written;

pub use self::plan::Rewrite;
pub use self::rounds::{Update, Updates};
