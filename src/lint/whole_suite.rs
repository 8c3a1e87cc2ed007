//! Lints many tests together, since one may use another's file for its checks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::one_test::examine;
use super::output::examine_recording;
use super::rule::{Lint, unless_allowed};
use super::usage::Usage;
use crate::os::Interrupt;
use crate::runner::{self, Event, Settings};
use crate::suite::{Discovered, Script, ScriptError, Test};

type ParsedTest = (Vec<u8>, Result<Script, ScriptError>, Usage);
pub type Lints = BTreeMap<PathBuf, BTreeSet<Lint>>;

pub fn examine_sources(tests: &[&Test]) -> Result<Lints> {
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
    let examine_one = |(test, (bytes, script, mut usage)): (&&Test, ParsedTest)| {
        usage.elsewhere.extend(borrowed.get(&test.source()).into_iter().flatten().cloned());
        let lints = match script {
            Ok(script) => examine(test, &bytes, &script, &usage),
            Err(error) => vec![Lint {
                line: error.line.unwrap_or(1),
                rule: "malformed",
                message: error.message,
                fix: "correct the line".into(),
                certain: true,
            }],
        };
        (test.source(), lints.into_iter().collect())
    };
    Ok(tests.par_iter().zip(parsed).map(examine_one).collect())
}

pub fn examine_runs(
    discovered: &Discovered,
    tests: &[&Test],
    settings: &Settings,
    interrupt: Interrupt,
    lints: &mut Lints,
) -> Result<()> {
    runner::run(tests, &discovered.parallelism_groups, settings, interrupt, &mut |event| {
        let Event::Finished(test, outcome) = event else { return };
        for recording in outcome.recordings().filter(|recording| !test.owns_output(&recording.check_file)) {
            let text = std::fs::read(&recording.check_file).unwrap_or_default();
            lints
                .entry(recording.check_file.clone())
                .or_default()
                .extend(unless_allowed(examine_recording(recording, &text), &text));
        }
    })?;
    Ok(())
}
