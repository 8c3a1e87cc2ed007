//! GitHub Actions annotations, which put a failure on its line in the pull request.

use std::path::{Path, PathBuf};

use super::brief::causes;
use crate::files::{Canonical, normalized};
use crate::gate::{Change, Changes, output};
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
    let message: Vec<_> = causes.iter().map(plain_diagnostic).collect();
    error(&file, line, &format!("{}: {}", outcome.code.name(), test.name), &message.join("\n"))
}

pub fn losses(changes: &Changes) -> String {
    let annotation = |change: &Change| match change.file_line_column() {
        Some((file, line, _)) => error(file, line as usize, "Lost optimization", &output::full_sentence(change)),
        None => format!("::error title=Lost optimization::{}\n", data(&output::full_sentence(change))),
    };
    changes.lost.iter().map(annotation).collect()
}

pub(super) fn error(file: &str, line: usize, title: &str, message: &str) -> String {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| Path::new(&folder).canonical().ok());
    let below = |root: PathBuf| {
        Some(normalized(&std::path::absolute(file).ok()?).strip_prefix(root).ok()?.display().to_string())
    };
    let file = workspace.and_then(below).unwrap_or_else(|| crate::terminal::shown_path(file));
    format!("::error file={},line={line},title={}::{}\n", property(&file), property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
