//! Runs directives over an input. It returns a trace, and never prints.

pub mod matcher;
pub mod nearest;
#[cfg(feature = "cli")]
pub mod stepper;
pub mod trace;
mod unordered;
