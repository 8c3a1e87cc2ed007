//! GitHub Actions annotations, which put a failure on its line in the pull request.

use std::path::Path;

use super::brief::causes;
use crate::runner::Outcome;
use crate::suite::Test;
use crate::terminal::plain_diagnostic;

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

pub fn annotation(test: &Test, outcome: &Outcome) -> String {
    let causes = causes(test, outcome);
    let run_line =
        || (test.source().display().to_string(), outcome.failed_line().and_then(|log| log.line.number).unwrap_or(1));
    let (file, line) = causes.first().and_then(|cause| cause.place.clone()).unwrap_or_else(run_line);
    let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| Path::new(&folder).canonicalize().ok());
    let file = workspace
        .and_then(|root| Some(Path::new(&file).strip_prefix(root).ok()?.display().to_string()))
        .unwrap_or_else(|| crate::terminal::shown_path(&file));
    let message: Vec<_> = causes.iter().map(plain_diagnostic).collect();
    let title = format!("{}: {}", outcome.code.name(), test.name);
    format!("::error file={},line={line},title={}::{}\n", property(&file), property(&title), data(&message.join("\n")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
