//! The verdicts on a project's guards, in the forms that a test run has.

use std::fmt::Write;

use owo_colors::OwoColorize;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::files::xml_text;
use super::github;
use crate::gate::guards::Guard;
use crate::terminal::shown_path;

pub type GuardVerdict<'g> = (&'g Guard, Result<(), Vec<String>>);

fn name(guard: &Guard) -> String {
    format!(
        "{}:{}: {}",
        shown_path(&guard.path),
        guard.line,
        guard.text.strip_prefix("remarklit:").unwrap_or(&guard.text).trim_start()
    )
}

pub fn text(verdicts: &[GuardVerdict], shows_passes: bool) -> String {
    let mut text = String::new();
    for ((guard, verdict), number) in verdicts.iter().zip(1..) {
        let count = format!("({number} of {})", verdicts.len());
        match verdict {
            Ok(()) if shows_passes => _ = writeln!(text, "{}: {} {count}", "PASS".green(), name(guard)),
            Ok(()) => {}
            Err(failures) => {
                _ = writeln!(text, "{}: {} {count}", "FAIL".red().bold(), name(guard));
                failures.iter().for_each(|failure| _ = writeln!(text, "  {failure}"));
                if github::is_active() {
                    text += &github::error(
                        &guard.path.display().to_string(),
                        guard.line as usize,
                        &guard.text,
                        &failures.join("\n"),
                    );
                }
            }
        }
    }
    let failed = verdicts.iter().filter(|(_, verdict)| verdict.is_err()).count();
    text + &format!(
        "\nTotal Discovered Guards: {}\n  Passed: {}\n  Failed: {failed}\n",
        verdicts.len(),
        verdicts.len() - failed
    )
}

pub fn junit(verdicts: &[GuardVerdict]) -> Result<String, quick_junit::SerializeError> {
    let mut suite = TestSuite::new("guards");
    for (guard, verdict) in verdicts {
        let mut status = TestCaseStatus::success();
        if let Err(failures) = verdict {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_description(xml_text(&failures.join("\n")));
        }
        let mut case = TestCase::new(xml_text(&name(guard)), status);
        case.set_classname("guards");
        suite.add_test_case(case);
    }
    let mut report = Report::unnamed();
    report.add_test_suite(suite);
    report.to_string()
}
