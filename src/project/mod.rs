//! Compiles a whole project with its own compiler and flags, into a folder of our own, to see what gets optimized.

mod arguments;
mod cargo;
mod clang_cl;
mod cmake;
mod codegen_units;
mod compile;
mod database;
mod model;
mod open;
mod revision;
mod rustc_wrapper;

pub use self::model::{CargoOptions, Compiled, Depth, Tree, Unused};
pub use self::open::{Project, is_project};
pub use self::revision::Revision;
pub use self::rustc_wrapper::{WRAPPER_NAME, run_rustc};
