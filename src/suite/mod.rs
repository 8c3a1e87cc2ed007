//! Suites: their configuration, finding their tests, and turning a test file into commands.

mod branches;
pub mod condition;
mod config;
mod discovery;
mod features;
mod native;
mod plan;
mod python;
mod python_regex;
mod python_search;
mod recognize;
pub mod script;
mod substitution;
#[cfg(test)]
mod tests;
mod toolchain;

#[cfg(any(test, fuzzing))]
pub use config::{Config, Flavour};
pub use config::{Foreign, Request, Suite, Test};
pub use discovery::{Discovered, discover, enclosing_configuration, is_configuration};
pub use features::install_hint;
pub use native::FILE_NAME as NATIVE_FILE_NAME;
pub use plan::{Line, expand, expand_as_if};
pub use recognize::looks_like_test;
pub use script::{Script, ScriptError};
pub use toolchain::Toolchain;
