//! `--show-suites`, `--show-tests` and `--show-used-features`.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};

use super::run_options::SelectOptions;
use crate::shell::mask::Masked;
use crate::suite::{Script, Test};

/// The text that the options ask for in place of a run, if they ask for any.
pub fn listing(options: &SelectOptions, tests: &[Test]) -> Result<Option<String>> {
    let mut text = String::new();
    if options.show_suites {
        text.push_str("-- Test Suites --\n");
        for group in tests.chunk_by(|a, b| a.suite.home == b.suite.home) {
            let suite = &group[0].suite;
            let substitutions: BTreeSet<_> = suite
                .config
                .substitutions
                .iter()
                .map(|s| format!("{} => {}", s.pattern, Masked::from_syntax(&s.replacement)))
                .collect();
            writeln!(text, "  {} - {} tests", suite.name, group.len())?;
            writeln!(
                text,
                "    Source Root: {}\n    Exec Root  : {}",
                suite.source_root.display(),
                suite.exec_root.display()
            )?;
            writeln!(
                text,
                "    Available Features: {}",
                Vec::from_iter(suite.config.features.names().collect::<BTreeSet<_>>()).join(" ")
            )?;
            writeln!(
                text,
                "    Available Substitutions: {}",
                Vec::from_iter(substitutions).join(&format!("{:30}", "\n"))
            )?;
        }
    }
    if options.show_tests {
        text.push_str("-- Available Tests --\n");
        tests.iter().try_for_each(|test| writeln!(text, "  {}", test.name))?;
    }
    if options.show_used_features && text.is_empty() {
        let mut used = BTreeSet::new();
        for source in tests.iter().filter(|test| test.foreign.is_none()).map(Test::source) {
            let script =
                std::fs::read(&source).map_err(anyhow::Error::from).and_then(|bytes| Ok(Script::parse(&bytes)?));
            let conditions = script.with_context(|| source.display().to_string())?.conditions;
            used.extend(
                conditions
                    .iter()
                    .filter(|stated| stated.text != "*")
                    .flat_map(|stated| stated.condition.names())
                    .map(String::from),
            );
        }
        writeln!(text, "{}", Vec::from_iter(used).join(" "))?;
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}
