//! The internal shell: lit's syntax and built-in commands, pipelines, and the processes that they start.

mod builtins;
mod call;
mod echo;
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
mod streams;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use call::{Call, Toolbox, split_options};
pub use interpreter::{Executed, Fault, Shell, State, Warmth};
pub use invocation::{Invocation, WrapperKind, base_name, is_filecheck};
pub use job::Job;
pub use negation::Negation;
pub use streams::open_for_reading;
