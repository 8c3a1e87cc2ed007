//! What is kept of a test's outcome for the summary and the report files.

use std::borrow::Cow;
use std::time::Duration;

use super::transcript::transcript;
use crate::runner::{Code, Outcome};
use crate::suite::Test;

pub struct Verdict<'t> {
    pub test: &'t Test,
    /// The path in the suite. For a test that lit ran, it names one of that test's results.
    pub path: Cow<'t, str>,
    pub code: Code,
    pub started: Duration,
    pub elapsed: Duration,
    pub worker: usize,
    pub output: String,
    pub missing_features: Vec<String>,
}

impl<'t> Verdict<'t> {
    pub fn not_run(test: &'t Test, code: Code) -> Self {
        let (started, elapsed) = (Duration::ZERO, Duration::ZERO);
        Self {
            test,
            path: test.relative_name().into(),
            code,
            started,
            elapsed,
            worker: 0,
            output: String::new(),
            missing_features: Vec::new(),
        }
    }

    /// One verdict, or one for each result that lit gave.
    pub fn all_of(test: &'t Test, outcome: Outcome, with_output: bool) -> Vec<Self> {
        let Outcome { code, started, elapsed, worker, .. } = outcome;
        let base = || Self { started, elapsed, worker, ..Self::not_run(test, code) };
        // A GoogleTest shard may have no case to run.
        if outcome.parts.is_empty() && !(test.foreign.is_some() && code == Code::Pass) {
            let output = if with_output { transcript(&outcome) } else { String::new() };
            return vec![Self { output, missing_features: outcome.missing_features, ..base() }];
        }
        outcome
            .parts
            .into_iter()
            .map(|part| Self {
                path: part.path.into(),
                code: part.code,
                elapsed: part.elapsed,
                output: part.output,
                ..base()
            })
            .collect()
    }

    pub fn name(&self) -> String {
        format!("{} :: {}", self.test.suite.name, self.path)
    }
}
