//! `remarklit lint`.

use std::path::PathBuf;

use anyhow::Result;

use super::resolve::scratch_folder;
use super::run_options::SuiteOptions;
use crate::lint::{examine_runs, examine_sources};
use crate::os;
use crate::runner::{Settings, StandIns};
use crate::suite::{self, Test};
use crate::terminal::{self, diagnostic_text};
use crate::warm::WarmTools;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if nothing was found, 1 if something was, 2 if the tests could not be read.")]
pub struct LintOptions {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also run the tests, and compare the checks with the real output
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    suite: SuiteOptions,
}

pub fn run(options: &LintOptions) -> Result<u8> {
    super::process::start_threads()?;
    let scratch = scratch_folder()?;
    let discovered = suite::discover(&options.paths, &options.suite.request(scratch.path())?)?;
    let tests: Vec<&Test> = discovered.tests.iter().filter(|test| test.foreign.is_none()).collect();
    let (mut lints, count) = (examine_sources(&tests)?, tests.len());
    if options.run {
        os::seal_inherited_descriptors();
        let (stand_ins, warm, interrupt) =
            (StandIns::create(scratch.path())?, WarmTools::default(), super::process::prepare_to_run()?);
        let settings = Settings { record: true, ..Settings::new(scratch.path(), &stand_ins, &warm) };
        examine_runs(&discovered, &tests, &settings, interrupt, &mut lints)?;
        if let Some(signal) = interrupt.signal() {
            return Ok(128 + signal);
        }
    }
    let diagnostics: Vec<_> = lints
        .iter()
        .flat_map(|(file, lints)| lints.iter().map(|lint| diagnostic_text(&lint.diagnostic(file)) + "\n"))
        .collect();
    terminal::print(&format!("{}findings: {}, tests: {count}\n", diagnostics.concat(), diagnostics.len()));
    Ok(u8::from(!diagnostics.is_empty()))
}
