//! `remarklit --watch`: run, then rerun the tests whose file, inputs or tools change.

use anyhow::Result;

use super::runner::Runner;
use crate::runner::{History, Selection};
use crate::suite::{self, Discovered, Request};
use crate::warm::WarmTools;
use crate::watch::{FileWatcher, Paths, affected, dependencies};
use crate::{os, terminal};

pub fn run(runner: &Runner, request: &Request, selection: &Selection) -> Result<u8> {
    let (mut watcher, mut changed) = (FileWatcher::new()?, None);
    loop {
        let needed = match suite::discover(&runner.options.paths, request) {
            Ok(discovered) => run_once(runner, &discovered, selection, changed.as_ref(), &mut watcher)?,
            Err(error) => {
                terminal::complain(&error.to_string());
                Paths::new()
            }
        };
        os::kill_leftovers();
        match watcher.wait(&needed, runner.interrupt) {
            Ok(paths) => changed = Some(paths),
            Err(signal) => return Ok(128 + signal),
        }
    }
}

/// Runs the tests that `changed` affects, or at first all. Returns the files that any test depends on.
fn run_once(
    runner: &Runner,
    discovered: &Discovered,
    selection: &Selection,
    changed: Option<&Paths>,
    watcher: &mut FileWatcher,
) -> Result<Paths> {
    let mut history = History::default();
    let tests = selection.arrange(selection.matching(&discovered.tests, &mut history), &mut history);
    let needs: Vec<Paths> = tests.iter().map(|test| dependencies(test)).collect();
    let needed = needs.iter().flatten().cloned().collect();
    watcher.add(&tests.iter().map(|test| test.suite.source_root.clone()).collect(), &needed)?;
    let tests = changed.map_or(tests.clone(), |changed| affected(&tests, &needs, changed));
    if !tests.is_empty() {
        runner.with_warm(&WarmTools::default()).run(discovered, &tests, &[], &mut history)?;
        terminal::print("\nWatching for changes; press Ctrl-C to stop.\n");
    }
    Ok(needed)
}
