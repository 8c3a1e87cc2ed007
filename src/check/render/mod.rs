//! Turns a trace or an error into text: LLVM's messages, the input dump, and the runner's short diagnostics.

mod block_diff;
pub mod diagnostic;
pub mod dump;
mod messages;
pub mod style;
