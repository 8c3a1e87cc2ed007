//! The two programs: their arguments, commands and exit statuses.

mod command_line;
mod gate_commands;
mod init;
mod inputs;
mod inventory;
mod launcher;
mod linting;
mod outputs;
mod process;
mod remark_commands;
mod resolve;
mod run;
mod run_options;
mod runner;
mod tool;
mod watch;

use std::process::ExitCode;

use anyhow::anyhow;

pub use self::tool::filecheck;
use crate::{os, terminal};

/// The status for a run that could not be carried out, as opposed to one that found failures.
const COULD_NOT_RUN: u8 = 2;

pub fn remarklit() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    os::expect_children();
    let status = tool::by_name(&arguments).unwrap_or_else(|| {
        let status = command_line::dispatch(arguments).and_then(|status| {
            terminal::write_error().map_or(Ok(status), |error| Err(anyhow!("cannot write the output: {error}")))
        });
        os::dismiss_guardian();
        status.unwrap_or_else(|error| {
            terminal::complain(&format!("{error:#}"));
            COULD_NOT_RUN
        })
    });
    status.into()
}
