//! Finds checks that check nothing.

mod directives;
mod keywords;
mod output;
mod patterns;
mod usage;

use std::path::Path;

use bstr::ByteSlice;
use walkdir::WalkDir;

pub use self::output::{VERBS, examine_recording, is_negated, loosely_matching_line};
pub use self::usage::Usage;
use crate::check::Finding;
use crate::os;
use crate::suite::{Script, Test, script};

/// A comment with this and a rule's name allows that rule's finding on the next line.
const ALLOW: &str = "LINT-ALLOW:";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Issue {
    pub line: usize,
    pub rule: &'static str,
    pub message: String,
    pub fix: String,
    /// A certain issue fails a test in a `remarklit.toml` suite.
    pub certain: bool,
}

impl Issue {
    pub fn finding(&self, file: &Path) -> Finding {
        let place = Some((file.display().to_string(), self.line));
        Finding { place, headline: format!("{} [{}]", self.message, self.rule), rows: vec![("fix", self.fix.clone())] }
    }
}

/// Everything that can be found without running the test. `usage` says how FileCheck is called on it.
pub fn examine(test: &Test, bytes: &[u8], script: &Script, usage: &Usage) -> Vec<Issue> {
    let lines: Vec<&[u8]> = script::lines(bytes).collect();
    let mut issues = keywords::examine(&lines, script, test, usage);
    issues.extend(directives::examine(&lines, usage));
    issues.extend(patterns::examine(bytes, usage));
    unless_allowed(issues, bytes)
}

/// Sorts the issues, and drops repeats and those that a comment allows.
pub fn unless_allowed(mut issues: Vec<Issue>, bytes: &[u8]) -> Vec<Issue> {
    issues.sort();
    issues.dedup();
    if bytes.contains_str(ALLOW) {
        let lines: Vec<&[u8]> = script::lines(bytes).collect();
        let allowances = |line: usize| lines.iter().take(line - 1).rev().map_while(|above| above.split_once_str(ALLOW));
        issues.retain(|issue| !allowances(issue.line).any(|(_, rules)| rules.contains_str(issue.rule)));
    }
    issues
}

/// The calls in which the suite's other files use this test for their checks.
fn calls_by_other_tests(test: &Test) -> Vec<usage::Call> {
    let (source, root) = (test.source(), &test.suite.source_root);
    let calls_in = |other: &Path| {
        let text = std::fs::read(other)
            .ok()
            .filter(|text| source.file_stem().is_some_and(|stem| text.contains_str(stem.as_encoded_bytes())))?;
        let other = Test::new(&test.suite, other.strip_prefix(root).ok()?.into(), &test.config);
        Some(Usage::of(&other, &Script::parse(&text).ok()?).elsewhere)
    };
    let entries = WalkDir::new(root).into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !["Output", ".git", "target"].iter().any(|name| entry.file_name() == *name)
    });
    let calls =
        entries.flatten().filter(|entry| entry.file_type().is_file()).filter_map(|entry| calls_in(entry.path()));
    calls.flatten().filter(|call| os::is_same_file(&call.check_file, &source)).collect()
}

/// The certain issues, for the runner to fail a test with.
pub fn gate(test: &Test, bytes: &[u8], script: &Script) -> Vec<Finding> {
    let mut usage = Usage::of(test, script);
    let mut issues = examine(test, bytes, script, &usage);
    if issues.iter().any(|issue| issue.certain && matches!(issue.rule, "unused-prefix" | "mistyped-directive")) {
        usage.elsewhere.extend(calls_by_other_tests(test));
        issues = examine(test, bytes, script, &usage);
    }
    let finding = |issue: &Issue| {
        let mut finding = issue.finding(&test.source());
        finding.rows.push(("or", format!("allow it with a comment on the line above: {ALLOW} {}", issue.rule)));
        finding
    };
    issues.iter().filter(|issue| issue.certain).map(finding).collect()
}
