//! `--update`: rewrites failing checks from the real output.

mod align;
mod calls;
mod captures;
pub mod check_file;
mod dag;
pub mod edits;
mod expected;
mod first_checks;
mod line_numbers;
mod meaning;
mod negative;
mod origin;
mod output;
mod pairing;
mod plan;
mod remark_checks;
mod restate;
mod reword;
mod rewrite;
mod rounds;
mod rows;
mod sameness;
mod scripts;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;
mod written;

pub use self::rewrite::Rewrite;
pub use self::rounds::{Scope, Update, Updates};
