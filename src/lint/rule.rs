//! What a rule finds.

use std::path::Path;

use bstr::ByteSlice;

use crate::check::Diagnostic;
use crate::suite::script::keywords;

/// A comment with this and a rule's name allows that rule's finding on the next line.
pub const ALLOW: &str = "LINT-ALLOW:";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lint {
    pub line: usize,
    pub rule: &'static str,
    pub message: String,
    pub fix: String,
    /// A certain one fails a test in a `remarklit.toml` suite.
    pub certain: bool,
}

impl Lint {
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
        lints.retain(|lint| !allowances(lint.line).any(|(_, rules)| rules.contains_str(lint.rule)));
    }
    lints
}
