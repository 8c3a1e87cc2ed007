//! The regression gate: which optimizations one build lost against another.

pub mod baseline;
pub mod compare;
pub mod decisions;
pub mod output;
#[cfg(test)]
mod tests;
