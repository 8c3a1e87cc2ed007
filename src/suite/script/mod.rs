//! From a test's text to its commands: keywords, conditions and substitutions.

pub mod branches;
pub mod condition;
pub mod expand;
pub mod keywords;
pub mod substitution;
