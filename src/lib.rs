//! FileCheck as a library: check a string against `CHECK` lines, `{REMARK}` checks included. Start at [`FileCheck`].
//!
//! The package also has the programs `remarklit` and `filecheck`. `default-features = false` leaves them out.

#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "the engine also serves the programs"))]

mod api;
mod cancel;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod code;
mod files;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod gate;
#[cfg(feature = "cli")]
mod git;
mod limits;
#[cfg(feature = "cli")]
mod lint;
#[cfg(feature = "cli")]
mod os;
#[cfg(feature = "cli")]
mod outline;
#[cfg(feature = "cli")]
mod programs;
#[cfg(feature = "cli")]
mod project;
#[cfg(feature = "cli")]
mod python_regex;
mod remarks;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod runner;
#[cfg(feature = "cli")]
mod shell;
mod shortage;
#[cfg(feature = "cli")]
mod sites;
mod spelling;
#[cfg(feature = "cli")]
mod suite;
#[cfg(feature = "cli")]
mod terminal;
#[cfg(feature = "cli")]
mod tools;
#[cfg(feature = "cli")]
mod update;
#[cfg(feature = "cli")]
mod view;
#[cfg(feature = "cli")]
mod warm;
#[cfg(feature = "cli")]
mod watch;

pub use crate::api::{Failure, FileCheck};
