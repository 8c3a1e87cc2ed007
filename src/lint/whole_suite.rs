//! Lints many tests together, since one may use another's file for its checks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::one_test::{calls_by_other_tests, examine};
use super::output::examine_recording;
use super::rule::{Lint, Rule, unless_allowed};
use super::since::{Since, drop_known};
use super::usage::{FileCheckCall, Usage};
use crate::files::Canonical;
use crate::os::Interrupt;
use crate::runner::{self, Event, Settings};
use crate::suite::{Discovered, Script, ScriptError, Test};

pub type Lints = BTreeMap<PathBuf, BTreeSet<Lint>>;

/// Each test is read, examined and dropped in turn, so only the findings stay in memory.
pub fn examine_sources(tests: &[&Test], since: Option<&Since>) -> Result<Lints> {
    let (mut lints, mut borrowed) = (Lints::new(), BTreeMap::<PathBuf, Vec<FileCheckCall>>::new());
    let examined = tests
        .par_iter()
        .map(|test| examine_file(test, &[], since))
        .filter(|found| !found.as_ref().is_ok_and(Examined::is_empty));
    for Examined { file, found, calls } in examined.collect::<Result<Vec<_>>>()? {
        lints.extend((!found.is_empty()).then(|| (file, found.into_iter().collect())));
        calls.into_iter().for_each(|call| borrowed.entry(call.check_file.clone()).or_default().push(call));
    }
    // One test may use another's file for its checks.
    for test in tests {
        let (file, has_lints) = (test.source(), lints.contains_key(&test.source()));
        let calls =
            if since.is_some() && has_lints { Some(calls_by_other_tests(test)) } else { borrowed.remove(&file) };
        if let Some(calls) = calls.filter(|_| has_lints) {
            lints.insert(file, examine_file(test, &calls, since)?.found.into_iter().collect());
        }
    }
    Ok(lints)
}

struct Examined {
    file: PathBuf,
    found: Vec<Lint>,
    /// Its calls that read their checks from another file of the sources.
    calls: Vec<FileCheckCall>,
}

impl Examined {
    fn is_empty(&self) -> bool {
        self.found.is_empty() && self.calls.is_empty()
    }
}

fn examine_file(test: &Test, borrowers: &[FileCheckCall], since: Option<&Since>) -> Result<Examined> {
    let file = test.source();
    let text = crate::files::read(&file).with_context(|| file.display().to_string())?;
    let (mut found, mut calls) = examine_text(test, &text, borrowers);
    if let Some(earlier) = since.filter(|_| !found.is_empty()).and_then(|since| since.earlier_text(&file)) {
        drop_known(&mut found, &text, &examine_text(test, &earlier, borrowers).0, &earlier);
    }
    calls.retain_mut(|call| {
        !test.owns_output(&call.check_file) && call.check_file.canonical().map(|real| call.check_file = real).is_ok()
    });
    Ok(Examined { file, found, calls })
}

fn examine_text(test: &Test, text: &[u8], borrowers: &[FileCheckCall]) -> (Vec<Lint>, Vec<FileCheckCall>) {
    match Script::parse(text) {
        Ok(script) => {
            let mut usage = Usage::of(test, &script);
            usage.elsewhere.extend_from_slice(borrowers);
            (examine(test, text, &script, &usage), usage.elsewhere)
        }
        Err(ScriptError { line, message }) => {
            let fix = "correct the line".into();
            (vec![Lint { line: line.unwrap_or(1), rule: Rule::Malformed, message, fix, certain: true }], Vec::new())
        }
    }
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
