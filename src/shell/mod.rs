//! The internal shell: lit's syntax and built-in commands, pipelines, and the processes that they start.

mod builtins;
mod call;
mod echo;
mod expand;
mod interpreter;
mod job;
mod lexer;
pub mod mask;
mod negation;
mod pipeline;
mod redirect;
mod spawn;
mod stage;
mod streams;
pub mod syntax;
#[cfg(test)]
mod tests;
mod warm;

pub use call::{Call, Environment, Toolbox, split_options};
pub use interpreter::{Executed, Fault, Shell, State};
pub use job::{Job, adopt_orphans, kill_orphans};
pub use negation::{Negation, Status};
pub use spawn::{find_program, seal_inherited_descriptors};
pub use streams::open_for_reading;
pub use warm::WarmTools;
