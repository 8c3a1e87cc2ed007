//! The two programs: their arguments, commands and exit statuses.

mod command_line;
mod init;
mod inventory;
mod linting;
mod outputs;
mod remark_commands;
mod resolve;
mod run;
mod run_options;
mod tool;
mod updating;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use owo_colors::OwoColorize;

pub use self::tool::filecheck;
use crate::os;

/// The status for a run that could not be carried out, as opposed to one that found failures.
const COULD_NOT_RUN: u8 = 2;

pub fn remarklit() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    os::expect_children();
    tool::by_name(&arguments).unwrap_or_else(|| {
        let status = command_line::dispatch(arguments).and_then(|status| {
            crate::report::write_error().map_or(Ok(status), |error| Err(anyhow!("cannot write the output: {error}")))
        });
        os::dismiss_guardian();
        let status = status.unwrap_or_else(|error| {
            complain(&format!("{error:#}"));
            COULD_NOT_RUN
        });
        status.into()
    })
}

/// Left to its first use, rayon would panic where it cannot have its threads.
fn start_threads() -> Result<()> {
    rayon::ThreadPoolBuilder::new().build_global().context("cannot start threads")
}

/// Sets this process up to run tests.
fn prepare_to_run() -> Result<os::Interrupt> {
    os::raise_descriptor_limit();
    os::Interrupt::catch().context("cannot catch signals")
}

fn complain(message: &str) {
    _ = writeln!(anstream::stderr(), "{} {message}", "error:".red().bold());
}

fn warn(message: &str) {
    _ = writeln!(anstream::stderr(), "{} {message}", "warning:".yellow().bold());
}
