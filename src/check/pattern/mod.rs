//! What a directive's text matches: regexes, variables and numeric expressions.

pub mod compile;
pub mod defines;
mod expression;
pub mod model;
mod number;
mod numeric_block;
pub mod template;
pub mod variables;
