//! `remarklit PATH...`: finds and chooses the tests, and runs them once or on each change.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::resolve::scratch_folder;
use super::run_options::RunOptions;
use super::runner::Runner;
use super::{inventory, outputs, watch};
use crate::files::Canonical;
use crate::os::{self};
use crate::report::ReportFormat;
use crate::report::Verbosity;
use crate::runner::{History, StandIns};
use crate::suite::Discovered;
use crate::suite::{self, Test};
use crate::terminal::{self};
use crate::warm::WarmTools;

pub fn main(options: &RunOptions, verbosity: Verbosity) -> Result<u8> {
    os::seal_inherited_descriptors();
    let (selection, reports, scratch) =
        (options.select.selection()?, options.reports.destinations()?, scratch_folder()?);
    let request = options.request(scratch.path())?;
    let warm = WarmTools::default();
    let discovered = suite::discover(&options.paths, &request)?;
    if let Some(listing) = inventory::listing(&options.select, &discovered.tests)? {
        terminal::print(&listing);
        return Ok(0);
    }
    refuse_overwriting(&reports, &discovered)?;
    let mut history = History::default();
    let matching = selection.matching(&discovered.tests, &mut history);
    let none_match = matching.is_empty();
    if none_match && !options.select.allow_empty_runs {
        bail!(
            "filter did not match any tests (of {} discovered). Use '--allow-empty-runs' to suppress this error.",
            discovered.tests.len()
        );
    }
    let all_shards = if selection.shard.is_some() { matching.clone() } else { Vec::new() };
    let selected = selection.arrange(matching, &mut history);
    if selected.is_empty() && !none_match {
        crate::terminal::warn("shard does not contain any tests. Consider decreasing the number of shards.");
    }

    let stand_ins = StandIns::create(scratch.path()).context("cannot link the built-in tools")?;
    let interrupt = super::process::prepare_to_run()?;
    let runner = Runner {
        options,
        settings: options.settings(scratch.path(), &stand_ins, &warm),
        interrupt,
        verbosity,
        reports,
    };
    if options.edit.watch {
        drop(discovered);
        return watch::run(&runner, &request, &selection);
    }
    let status = runner.run(&discovered, &selected, &all_shards, &mut history);
    // Python and the servers each take a while to exit.
    #[cfg_attr(not(warm_tools), expect(clippy::drop_non_drop, reason = "there are no servers here"))]
    std::thread::scope(|threads| {
        _ = std::thread::Builder::new().spawn_scoped(threads, || drop(warm));
        drop(discovered);
    });
    status
}

/// Any file in a suite may be one that a test reads, unless it is an earlier report.
fn refuse_overwriting(reports: &[(ReportFormat, PathBuf)], discovered: &Discovered) -> Result<()> {
    let response_files: Vec<_> =
        std::env::args_os().filter_map(|word| Some(word.to_str()?.strip_prefix('@')?.to_owned())).collect();
    for (index, (_, report)) in reports.iter().enumerate() {
        let is_shared =
            reports[..index].iter().any(|(_, earlier)| earlier == report) && (report.is_file() || !report.exists());
        ensure!(!is_shared, "two reports cannot both be written to {}", report.display());
        outputs::refuse_input(report, &response_files)?;
        let real = report.canonical().unwrap_or_default();
        let is_in_suite = discovered.tests.iter().any(|test| real.starts_with(&test.suite.source_root));
        outputs::refuse_like_input(report, |head| {
            (is_in_suite && !head.is_empty() && !suite::is_own_output(head)).then_some("a file of the suite")
        })?;
        outputs::refuse_input(report, discovered.tests.iter().map(Test::source))?;
    }
    Ok(())
}
