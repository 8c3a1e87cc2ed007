//! The functions, loops, branches and comments of a C, C++ or Rust file, read without expanding its macros.

mod branches;
mod functions;
mod lexer;
mod loops;
mod source_file;
mod statements;
#[cfg(test)]
mod tests;

pub use self::functions::{SourceFunction, last_word};
pub use self::lexer::{Comment, Language, Position, SourceToken};
pub use self::loops::SourceLoop;
pub use self::source_file::SourceFile;
