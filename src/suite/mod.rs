//! Suites: their configuration, finding their tests, and turning a test file into commands.

mod config;
mod discovery;
mod recognize;
pub mod script;
#[cfg(test)]
mod tests;

pub use self::config::features::install_hint;
#[cfg(any(test, fuzzing))]
pub use self::config::model::Config;
pub use self::config::model::{Foreign, Request, Suite, Test};
pub use self::config::native::FILE_NAME as NATIVE_FILE_NAME;
pub use self::config::python_search::LAUNCHER_VARIABLE;
pub use self::config::toolchain::Toolchain;
pub use self::discovery::{Discovered, discover, enclosing_configuration, is_configuration};
pub use self::recognize::{is_own_output, looks_like_test};
pub use self::script::expand::{RunLine, expand, expand_as_if};
pub use self::script::keywords::{Script, ScriptError};
