//! Report files, in the shapes that lit's consumers read.

use std::io;
use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::verdict::Verdict;
use crate::runner::Code;

/// The lit release whose JSON this is.
const LIT_VERSION: [u32; 3] = [23, 1, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFormat {
    Json,
    Junit,
    TimeTrace,
}

/// `verdicts` are in order of name.
pub fn write_report(format: ReportFormat, path: &Path, verdicts: &[&Verdict], elapsed: Duration) -> io::Result<()> {
    let text = match format {
        ReportFormat::Json => json_text(verdicts, elapsed)?,
        ReportFormat::Junit => junit(verdicts, elapsed).to_string().map_err(io::Error::other)?,
        ReportFormat::TimeTrace => {
            let event = |verdict: &&Verdict| {
                let [ts, dur] = [verdict.started, verdict.elapsed].map(|time| time.as_micros() as u64);
                json!({ "pid": verdict.worker + 1, "tid": 1, "ph": "X", "ts": ts, "dur": dur, "name": verdict.name() })
            };
            format!(
                "{:#}\n",
                json!({ "traceEvents": verdicts.iter().filter(|verdict| verdict.code.ran()).map(event).collect::<Vec<_>>() })
            )
        }
    };
    crate::os::replace_file(path, text.as_bytes())
}

fn json_text(verdicts: &[&Verdict], elapsed: Duration) -> io::Result<String> {
    #[derive(serde::Serialize)]
    struct Row<'a> {
        code: &'a str,
        elapsed: f64,
        name: String,
        output: &'a str,
    }
    #[derive(serde::Serialize)]
    struct Document<'a> {
        __version__: [u32; 3],
        elapsed: f64,
        tests: Vec<Row<'a>>,
    }
    let reported = verdicts.iter().filter(|verdict| verdict.code > Code::Skipped);
    let tests = reported
        .map(|v| Row { code: v.code.name(), elapsed: v.elapsed.as_secs_f64(), name: v.name(), output: &v.output })
        .collect();
    Ok(serde_json::to_string_pretty(&Document { __version__: LIT_VERSION, elapsed: elapsed.as_secs_f64(), tests })?
        + "\n")
}

fn junit(verdicts: &[&Verdict], elapsed: Duration) -> Report {
    let mut report = Report::unnamed();
    report.set_time(elapsed);
    for group in verdicts.chunk_by(|a, b| a.test.suite.name == b.test.suite.name) {
        let name = xml_text(&group[0].test.suite.name.replace('.', "-"));
        let mut suite = TestSuite::new(&name);
        suite.set_time(group.iter().map(|verdict| verdict.elapsed).sum());
        suite.add_test_cases(group.iter().map(|verdict| junit_case(verdict, &name)));
        report.add_test_suite(suite);
    }
    report
}

fn junit_case(verdict: &Verdict, suite: &str) -> TestCase {
    let mut status = match verdict.code {
        code if code.is_failure() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        code if code.ran() => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    match verdict.code {
        Code::Excluded => status.set_message("Test not selected (--filter, --max-tests)"),
        Code::Skipped => status.set_message("User interrupt"),
        Code::Unsupported if verdict.missing_features.is_empty() => status.set_message("Unsupported configuration"),
        Code::Unsupported => status
            .set_message(xml_text(&format!("Missing required feature(s): {}", verdict.missing_features.join(", ")))),
        _ => status.set_description(xml_text(&verdict.output)),
    };
    let (folder, name) = verdict.path.rsplit_once('/').unwrap_or((suite, &verdict.path));
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(format!("{suite}.{}", xml_text(&folder.replace('.', "_")))).set_time(verdict.elapsed);
    case
}

/// XML forbids these two as well as the control characters that `quick-junit` removes.
pub(super) fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
