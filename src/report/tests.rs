use std::time::Duration;

use super::{ReportFormat, Verdict, write_report};
use crate::runner::Code;
use crate::suite::Test;

fn written(format: ReportFormat, code: Code, output: &str) -> String {
    let (test, file) = (Test::example("x.y/a<b>.c"), tempfile::NamedTempFile::new().unwrap().into_temp_path());
    let verdict = Verdict { output: output.into(), ..Verdict::not_run(&test, code) };
    write_report(format, &file, &[&verdict], Duration::ZERO).unwrap();
    std::fs::read_to_string(&file).unwrap()
}

#[test]
fn each_result_has_its_place_in_a_report() {
    for (format, code, expected) in [
        (ReportFormat::Junit, Code::Xpass, r#"failures="1""#),
        (ReportFormat::Junit, Code::Unresolved, r#"failures="1""#),
        (ReportFormat::Junit, Code::Xfail, r#"failures="0""#),
        (ReportFormat::Junit, Code::Unsupported, "<skipped"),
        (ReportFormat::Junit, Code::Pass, r#"name="a&lt;b&gt;.c" classname="suite.x_y""#),
        (ReportFormat::Json, Code::Timeout, r#""code": "TIMEOUT""#),
        (ReportFormat::Json, Code::Excluded, r#""tests": []"#),
        (ReportFormat::TimeTrace, Code::Pass, r#""name": "suite :: x.y/a<b>.c""#),
    ] {
        assert!(written(format, code, "").contains(expected), "{format:?} {code:?}");
    }
}

#[test]
fn output_stays_text_in_xml() {
    let xml = written(ReportFormat::Junit, Code::Fail, "</failure>]]>\u{1}\u{fffe}");
    assert_eq!(xml.matches("</failure>").count(), 1);
    assert!(!xml.contains(['\u{1}', '\u{fffe}']) && !xml.contains("]]>"), "{xml}");
}
