//! What came of a test.

use std::time::Duration;

use crate::check::Diagnostic;
use crate::os::Status;
use crate::shell::{Executed, ShellError, State};
use crate::suite::{RunLine, ScriptError, Test};
use crate::tools::Difference;
use crate::tools::filecheck::{Observation, Recording};

/// lit's results, in the order of its summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    Excluded,
    #[default]
    Skipped,
    Unsupported,
    Pass,
    FlakyPass,
    Fixed,
    Xfail,
    Unresolved,
    Timeout,
    Fail,
    Xpass,
}

impl Code {
    pub const ALL: [(Self, &str, &str); 11] = [
        (Self::Excluded, "EXCLUDED", "Excluded"),
        (Self::Skipped, "SKIPPED", "Skipped"),
        (Self::Unsupported, "UNSUPPORTED", "Unsupported"),
        (Self::Pass, "PASS", "Passed"),
        (Self::FlakyPass, "FLAKYPASS", "Passed With Retry"),
        (Self::Fixed, "FIXED", "Passed After Update"),
        (Self::Xfail, "XFAIL", "Expectedly Failed"),
        (Self::Unresolved, "UNRESOLVED", "Unresolved"),
        (Self::Timeout, "TIMEOUT", "Timed Out"),
        (Self::Fail, "FAIL", "Failed"),
        (Self::Xpass, "XPASS", "Unexpectedly Passed"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn label(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }

    pub fn ran(self) -> bool {
        self >= Self::Pass
    }

    /// The result for a test that was expected to fail.
    pub fn against_xfail(self) -> Self {
        match self {
            Self::Pass | Self::FlakyPass => Self::Xpass,
            Self::Fail => Self::Xfail,
            other => other,
        }
    }
}

/// One RUN line that ran.
#[derive(Debug)]
pub struct LineLog {
    pub line: RunLine,
    /// The shell as it was before the line, kept only if the line failed.
    pub state: Option<State>,
    pub executed: Vec<Executed>,
    pub checks: Vec<Observation>,
    pub differences: Vec<Difference>,
    pub result: Result<Status, ShellError>,
}

impl LineLog {
    pub fn succeeded(&self) -> bool {
        self.result == Ok(Status::SUCCESS)
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub code: Code,
    /// Since the start of the run.
    pub started: Duration,
    pub elapsed: Duration,
    pub worker: usize,
    /// Attempts made and allowed.
    pub attempts: (usize, usize),
    /// Why the test did not run, or what was wrong apart from its commands.
    pub diagnostics: Vec<Diagnostic>,
    pub missing_features: Vec<String>,
    pub lines: Vec<LineLog>,
    /// The results that lit gave a test in its own format, which take the test's place in the totals.
    pub parts: Vec<Subtest>,
}

#[derive(Debug)]
pub struct Subtest {
    pub path: String,
    pub code: Code,
    pub elapsed: Duration,
    pub output: String,
}

impl Outcome {
    pub fn because(code: Code, reason: impl Into<String>) -> Self {
        Self {
            code,
            diagnostics: vec![Diagnostic { headline: reason.into(), ..Diagnostic::default() }],
            ..Self::default()
        }
    }

    pub fn of_error(code: Code, test: &Test, error: ScriptError) -> Self {
        let place = Some((test.source().display().to_string(), error.line.unwrap_or(1)));
        Self {
            code,
            diagnostics: vec![Diagnostic { place, headline: error.message, rows: Vec::new() }],
            ..Self::default()
        }
    }

    pub fn recordings(&self) -> impl Iterator<Item = &Recording> {
        self.lines.iter().flat_map(|line| &line.checks).filter_map(|check| check.recording.as_ref())
    }

    pub fn failed_line(&self) -> Option<&LineLog> {
        self.lines.iter().find(|line| !line.succeeded())
    }
}
