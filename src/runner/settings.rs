//! How a run treats its tests.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::stand_ins::StandIns;
use crate::check::Diagnostic;
use crate::suite::{Script, Test};
use crate::warm::WarmTools;

/// Looks a test over before it runs. Any finding fails it.
pub type Gate = fn(&Test, &[u8], &Script) -> Vec<Diagnostic>;

#[derive(Clone)]
pub struct Settings<'a> {
    pub workers: usize,
    /// Overrides the suites' own; zero means none.
    pub timeout: Option<Duration>,
    pub max_time: Option<Duration>,
    pub max_failures: Option<usize>,
    pub retries: usize,
    pub no_execute: bool,
    pub external_filecheck: bool,
    pub warm: Option<&'a WarmTools>,
    /// Names, or paths in their suites.
    pub xfail: &'a [String],
    pub xfail_not: &'a [String],
    pub unsupported: &'a [String],
    pub unsupported_not: &'a [String],
    pub exclude_xfail: bool,
    pub fail_unsupported: bool,
    /// What TMPDIR is for tests.
    pub temporary: Option<PathBuf>,
    /// Where `%t` goes for suites that would write beside their sources.
    pub output_root: Option<PathBuf>,
    pub stand_ins: &'a StandIns,
    pub gate: Option<Gate>,
    /// Keeps each FileCheck call's input, and goes on after a line that only failed a check.
    pub record: bool,
}

impl<'a> Settings<'a> {
    /// The defaults, with `scratch` as the tests' temporary folder.
    pub fn new(scratch: &Path, stand_ins: &'a StandIns, warm: &'a WarmTools) -> Self {
        Self {
            workers: std::thread::available_parallelism().map_or(1, NonZero::get),
            timeout: None,
            max_time: None,
            max_failures: None,
            retries: 0,
            no_execute: false,
            external_filecheck: false,
            warm: Some(warm),
            xfail: &[],
            xfail_not: &[],
            unsupported: &[],
            unsupported_not: &[],
            exclude_xfail: false,
            fail_unsupported: false,
            temporary: std::env::var_os("LIT_PRESERVES_TMP").is_none().then(|| scratch.into()),
            output_root: None,
            stand_ins,
            gate: None,
            record: false,
        }
    }

    pub fn timeout_for(&self, test: &Test) -> Option<Duration> {
        self.timeout.or(test.config.timeout).filter(|timeout| !timeout.is_zero())
    }
}
