//! Applies every rule that needs no run to one test.

use std::path::Path;

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::rule::{ALLOW, Lint, Rule, unless_allowed};
use super::usage::{FileCheckCall, Usage};
use super::{directives, keywords, patterns};
use crate::check::Diagnostic;
use crate::os;
use crate::suite::{self, Script, Test};

/// Everything that can be found without running the test. `usage` says how FileCheck is called on it.
pub fn examine(test: &Test, bytes: &[u8], script: &Script, usage: &Usage) -> Vec<Lint> {
    let lines: Vec<&[u8]> = suite::script::keywords::lines(bytes).collect();
    let mut lints = keywords::examine(&lines, script, test, usage);
    lints.extend(directives::examine(&lines, usage));
    lints.extend(patterns::examine(bytes, usage));
    unless_allowed(lints, bytes)
}

/// The calls in which the suite's other files use this test for their checks.
pub fn calls_by_other_tests(test: &Test) -> Vec<FileCheckCall> {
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
pub fn gate(test: &Test, bytes: &[u8], script: &Script) -> Vec<Diagnostic> {
    let mut usage = Usage::of(test, script);
    let mut lints = examine(test, bytes, script, &usage);
    if lints.iter().any(|lint| lint.certain && matches!(lint.rule, Rule::UnusedPrefix | Rule::MistypedDirective)) {
        usage.elsewhere.extend(calls_by_other_tests(test));
        lints = examine(test, bytes, script, &usage);
    }
    let diagnostic = |lint: &Lint| {
        let mut diagnostic = lint.diagnostic(&test.source());
        diagnostic.rows.push(("or", format!("allow it with a comment on the line above: {ALLOW} {}", lint.rule)));
        diagnostic
    };
    lints.iter().filter(|lint| lint.certain).map(diagnostic).collect()
}
