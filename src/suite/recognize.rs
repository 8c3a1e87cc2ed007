//! Tells a test from the reports and logs of earlier runs, which quote RUN lines too.

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::script::keywords::is_utf16;

/// How each output of remarklit and lit starts: JSON, JUnit, a run's log, lint's findings, and a remark report.
static OWN_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    let starts = [
        r#"\{\s*"(?:__version__|traceEvents)""#,
        r"<\?xml[^>]*>\s*<testsuites",
        r"(?:(?:warning|[^\n]*: (?:note|warning)): [^\n]*\n)*[0-9TZ:.# \[\]-]*-- Testing: [0-9]+ ",
        r"(?:\x1b\[[0-9;]*m)*[A-Z]+(?:\x1b\[[0-9;]*m)*: [^\n]* :: [^\n]* \([0-9]+ of [0-9]+",
        r"[^\n]+:[0-9]+:[^\n]* \[[a-z-]+\][^\n]*\n +[^\n]*fix:",
        r#"(?i:<!doctype html>)(?s:.){0,400}<title>Optimization remarks"#,
    ];
    Regex::new(&format!(r"(?-u)\A(?:{})", starts.join("|"))).expect("the starts are valid regexes")
});

pub fn is_own_output(text: &[u8]) -> bool {
    OWN_OUTPUT.is_match(text)
}

/// Whether a text has a RUN line of its own.
pub fn looks_like_test(text: &[u8]) -> bool {
    match text.find("RUN:") {
        // Nearly every test has its RUN line first, and those need no regex.
        Some(at) if at < 8 => true,
        Some(at) => !text[..at].contains(&0) && !OWN_OUTPUT.is_match(text),
        None => is_utf16(text) && text.contains_str("R\0U\0N\0:"),
    }
}

/// A file that cannot be read may be a test, so it is kept, to be reported.
pub fn has_run_line(file: &Path) -> bool {
    file.is_file() && std::fs::read(file).map_or(true, |text| looks_like_test(&text))
}

/// Whether a file that has one of the suite's suffixes is only a saved report or log.
pub fn is_saved_output(file: &Path) -> bool {
    let may_be =
        file.extension().is_some_and(|end| ["json", "xml", "log", "txt", "out", "html"].iter().any(|own| end == *own));
    may_be && file.is_file() && std::fs::read(file).is_ok_and(|text| OWN_OUTPUT.is_match(&text))
}
