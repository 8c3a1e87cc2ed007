//! FileCheck as a library: check a string against `CHECK` lines, `{REMARK}` checks included. Start at [`FileCheck`].
//!
//! The package also has the programs `remarklit` and `filecheck`.

#![warn(missing_docs)]

mod api;
mod cancel;
mod check;
#[doc(hidden)]
pub mod cli;
mod files;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod limits;
mod lint;
mod os;
mod remarks;
mod report;
mod runner;
mod shell;
mod shortage;
mod spelling;
mod suite;
mod tools;
mod update;
mod warm;

pub use api::{Failure, FileCheck};
