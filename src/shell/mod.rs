//! The internal shell: lit's syntax and built-in commands, pipelines, and the processes that they start.

mod bash_subset;
mod builtins;
mod call;
mod dialect;
mod echo;
mod error;
mod expand;
mod interpreter;
mod invocation;
mod job;
mod lexer;
pub mod mask;
mod negation;
mod pipeline;
mod redirect;
mod stage;
mod state;
mod streams;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use self::bash_subset::{disturbs_bash, may_lose_its_folder, means_the_same_in_bash};
pub use self::call::{Call, Toolbox, split_options};
pub use self::dialect::Dialect;
pub use self::error::ShellError;
pub use self::interpreter::Shell;
pub use self::invocation::{Invocation, WrapperKind, is_filecheck};
pub use self::job::Job;
pub use self::negation::Negation;
pub use self::state::{Executed, State, Warmth};
pub use self::streams::open_for_reading;
