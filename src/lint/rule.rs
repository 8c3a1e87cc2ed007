//! What a rule finds.

use std::fmt;
use std::path::Path;

use bstr::ByteSlice;

use crate::check::Diagnostic;
use crate::suite::script::keywords;

/// A comment with this and a rule's name allows that rule's finding on the next line.
pub const ALLOW: &str = "LINT-ALLOW:";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Rule {
    MistypedDirective,
    MistypedKeyword,
    UnusedPrefix,
    UnknownFeature,
    StrayContinuation,
    PerlClass,
    InvalidAngleRegex,
    UnreadInput,
    Malformed,
    StaleNegative,
    NegatedMatch,
    EchoedSource,
    SkippedImplicitNot,
    SwitchedOff,
}

impl Rule {
    pub fn needs_run(self) -> bool {
        matches!(self, Self::StaleNegative | Self::NegatedMatch | Self::EchoedSource)
    }

    /// The others find what is seldom a slip.
    pub fn is_default(self) -> bool {
        !matches!(self, Self::SkippedImplicitNot | Self::SwitchedOff)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        clap::ValueEnum::to_possible_value(self).map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lint {
    pub line: usize,
    pub rule: Rule,
    pub message: String,
    pub fix: String,
    /// A certain one fails a test in a `remarklit.toml` suite.
    pub certain: bool,
}

impl Lint {
    /// The same finding, on a line that is ignored on purpose if `is_deliberate`.
    pub fn or_switched_off(self, is_deliberate: bool) -> Self {
        if is_deliberate { Self { rule: Rule::SwitchedOff, certain: false, ..self } } else { self }
    }

    pub fn diagnostic(&self, file: &Path) -> Diagnostic {
        let place = Some((file.display().to_string(), self.line));
        Diagnostic {
            place,
            headline: format!("{} [{}]", self.message, self.rule),
            rows: vec![("fix", self.fix.clone())],
        }
    }
}

/// Sorts the lints, and drops repeats and those that a comment allows.
pub fn unless_allowed(mut lints: Vec<Lint>, bytes: &[u8]) -> Vec<Lint> {
    lints.sort();
    lints.dedup();
    if bytes.contains_str(ALLOW) {
        let lines: Vec<&[u8]> = keywords::lines(bytes).collect();
        let allowances = |line: usize| lines.iter().take(line - 1).rev().map_while(|above| above.split_once_str(ALLOW));
        lints.retain(|lint| !allowances(lint.line).any(|(_, rules)| rules.contains_str(lint.rule.to_string())));
    }
    lints
}
