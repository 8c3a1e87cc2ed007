//! Hands a test in another format, such as GoogleTest, to lit, and reads back its results.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Deserialize;

use super::outcome::{Code, Outcome, Subtest};
use crate::os::Environment;
use crate::shell::{Job, Shell, ShellError};
use crate::suite::Foreign;

#[derive(Deserialize)]
struct ForeignResult {
    path: String,
    code: String,
    failed: bool,
    output: String,
    elapsed: f64,
}

/// `marks` are the settings of lit's test object that options turn on.
pub fn run(test: &Foreign, job: &Job, marks: &[&str]) -> Outcome {
    let environment =
        std::env::vars_os().map(|(name, value)| (name.into_encoded_bytes().into(), value.into_encoded_bytes().into()));
    let marks = marks.join(",") + ",";
    let words: Vec<&[u8]> = test.command.iter().chain([&marks]).map(String::as_bytes).collect();
    let mut executed = Vec::new();
    _ = std::fs::remove_file(&test.results);
    let result =
        Shell::new(PathBuf::from("/"), Environment::from_iter(environment)).run_program(&words, job, &mut executed);
    let rows =
        std::fs::read(&test.results).ok().and_then(|json| serde_json::from_slice::<Vec<ForeignResult>>(&json).ok());
    let rows = match (result, rows) {
        (Err(ShellError::Stopped), _) => return Outcome::default(),
        (Ok(status), Some(rows)) if status.succeeded() => rows,
        (result, _) => {
            let cause = result.err().map_or_else(
                || executed.iter().map(|command| command.stderr.to_str_lossy()).collect(),
                |error| error.to_string(),
            );
            return Outcome::because(Code::Unresolved, format!("lit could not run this test: {cause}"));
        }
    };
    let part = |row: ForeignResult| {
        let known = Code::ALL.iter().find(|(_, name, _)| *name == row.code).map(|&(code, ..)| code);
        let code = known.unwrap_or(if row.failed { Code::Fail } else { Code::Pass });
        let elapsed = Duration::try_from_secs_f64(row.elapsed).unwrap_or_default();
        Subtest { path: row.path, code, elapsed, output: row.output }
    };
    let parts: Vec<_> = rows.into_iter().map(part).collect();
    Outcome { code: parts.iter().map(|part| part.code).max().unwrap_or(Code::Pass), parts, ..Outcome::default() }
}
