//! What `lint` found, for people or for CI.

use std::path::Path;

use serde_json::json;

use super::github;
use crate::lint::Lint;
use crate::terminal::{diagnostic_text, shown_path};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum LintFormat {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

impl LintFormat {
    pub fn render(self, findings: &[(&Path, &Lint)], tests: usize) -> String {
        let text = |(file, lint): &(&Path, &Lint)| diagnostic_text(&lint.diagnostic(file)) + "\n";
        let annotation = |(file, lint): &(&Path, &Lint)| {
            let message = format!("{}\nfix: {}", lint.message, lint.fix);
            github::error(&file.to_string_lossy(), lint.line, &lint.rule.to_string(), &message)
        };
        let object = |(file, Lint { line, rule, message, fix, certain }): &(&Path, &Lint)| json!({ "file": shown_path(file), "line": line, "rule": rule.to_string(), "message": message, "fix": fix, "certain": certain });
        let totals = format!("findings: {}, tests: {tests}\n", findings.len());
        match self {
            Self::Text => findings.iter().map(text).chain([totals]).collect(),
            Self::Github => findings.iter().map(annotation).chain([totals]).collect(),
            Self::Json => {
                format!("{:#}\n", json!({ "tests": tests, "findings": Vec::from_iter(findings.iter().map(object)) }))
            }
        }
    }
}
