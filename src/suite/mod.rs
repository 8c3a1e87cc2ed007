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
pub mod script;
mod substitution;
#[cfg(test)]
mod tests;
mod toolchain;

#[cfg(any(test, fuzzing))]
pub use config::{Config, Flavour};
pub use config::{Foreign, Request, Suite, Test};
pub use discovery::{Discovered, discover};
pub use features::install_hint;
pub use native::FILE_NAME as NATIVE_FILE_NAME;
pub use plan::{Line, expand};
pub use script::{Script, ScriptError};
pub use toolchain::Toolchain;
