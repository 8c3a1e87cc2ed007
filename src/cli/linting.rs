//! `remarklit lint`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::resolve::scratch_folder;
use super::run_options::SuiteOptions;
use crate::lint::{self, Issue, Usage};
use crate::os::{self, Interrupt};
use crate::report::{self, finding_text};
use crate::runner::{self, Event, Settings, StandIns};
use crate::suite::{self, Discovered, Script, ScriptError, Test};
use crate::warm::WarmTools;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if nothing was found, 1 if something was, 2 if the tests could not be read.")]
pub struct Options {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also run the tests, and compare the checks with the real output
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    suite: SuiteOptions,
}

type Parsed = (Vec<u8>, Result<Script, ScriptError>, Usage);
type Issues = BTreeMap<PathBuf, BTreeSet<Issue>>;

pub fn run(options: &Options) -> Result<u8> {
    super::start_threads()?;
    let scratch = scratch_folder()?;
    let discovered = suite::discover(&options.paths, &options.suite.request(scratch.path())?)?;
    let tests: Vec<&Test> = discovered.tests.iter().filter(|test| test.foreign.is_none()).collect();
    let (mut issues, count) = (examine_sources(&tests)?, tests.len());
    if options.run {
        os::seal_inherited_descriptors();
        let (stand_ins, warm, interrupt) =
            (StandIns::create(scratch.path())?, WarmTools::default(), super::prepare_to_run()?);
        let settings = Settings { record: true, ..Settings::new(scratch.path(), &stand_ins, &warm) };
        examine_runs(&discovered, &tests, &settings, interrupt, &mut issues)?;
        if let Some(signal) = interrupt.signal() {
            return Ok(128 + signal);
        }
    }
    let findings: Vec<_> = issues
        .iter()
        .flat_map(|(file, issues)| issues.iter().map(|issue| finding_text(&issue.finding(file)) + "\n"))
        .collect();
    report::print(&format!("{}findings: {}, tests: {count}\n", findings.concat(), findings.len()));
    Ok(u8::from(!findings.is_empty()))
}

fn examine_sources(tests: &[&Test]) -> Result<Issues> {
    let read = |test: &&Test| {
        let bytes = std::fs::read(test.source()).with_context(|| test.source().display().to_string())?;
        let script = Script::parse(&bytes);
        let usage = script.as_ref().map(|script| Usage::of(test, script)).unwrap_or_default();
        Ok((bytes, script, usage))
    };
    let parsed: Vec<_> = tests.par_iter().map(read).collect::<Result<_>>()?;
    // One test may use another's file for its checks.
    let mut borrowed: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for call in parsed.iter().flat_map(|(.., usage)| &usage.elsewhere) {
        borrowed.entry(call.check_file.canonicalize().unwrap_or_default()).or_default().push(call.clone());
    }
    let examine = |(test, (bytes, script, mut usage)): (&&Test, Parsed)| {
        usage.elsewhere.extend(borrowed.get(&test.source()).into_iter().flatten().cloned());
        let issues = match script {
            Ok(script) => lint::examine(test, &bytes, &script, &usage),
            Err(error) => vec![Issue {
                line: error.line.unwrap_or(1),
                rule: "malformed",
                message: error.message,
                fix: "correct the line".into(),
                certain: true,
            }],
        };
        (test.source(), issues.into_iter().collect())
    };
    Ok(tests.par_iter().zip(parsed).map(examine).collect())
}

fn examine_runs(
    discovered: &Discovered,
    tests: &[&Test],
    settings: &Settings,
    interrupt: Interrupt,
    issues: &mut Issues,
) -> Result<()> {
    runner::run(tests, &discovered.parallelism_groups, settings, interrupt, &mut |event| {
        let Event::Finished(test, outcome) = event else { return };
        for recording in outcome.recordings().filter(|recording| !test.owns_output(&recording.check_file)) {
            let text = std::fs::read(&recording.check_file).unwrap_or_default();
            issues
                .entry(recording.check_file.clone())
                .or_default()
                .extend(lint::unless_allowed(lint::examine_recording(recording, &text), &text));
        }
    })?;
    Ok(())
}
