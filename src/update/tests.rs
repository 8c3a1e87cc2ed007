use std::path::Path;

use super::plan::{Permission, Plan, plan_file};
use crate::check::{Options, RawInput};
use crate::tools::filecheck::Recording;

/// The checks after an update, or `None` if they are left as they are.
fn updated(checks: &str, output: &str, decisions: bool) -> Option<String> {
    let input = RawInput { bytes: output.into(), ..RawInput::default() };
    let recording = Recording { check_file: "a.c".into(), options: Options::default(), input };
    let (mut plan, permission) = (Plan::default(), Permission { decisions, own_shifts: &[].into() });
    plan_file(Path::new("a.c"), checks.into(), &[&recording], &[], permission, &mut plan);
    plan.rewrites.pop().map(|rewrite| String::from_utf8(rewrite.new).unwrap())
}

#[test]
fn wording_is_followed() {
    for (checks, output, expected) in [
        ("// CHECK: f inlined into g\r\n", "'f' inlined into 'g'", "// CHECK: 'f' inlined into 'g'\r\n"),
        (
            "CHECK: [[F:.*]] inlined into g with (cost=5",
            "remark: a.c:1:1: f inlined into g with (cost=9, threshold=337)",
            "CHECK: [[F:.*]] inlined into g with (cost=9",
        ),
    ] {
        assert_eq!(updated(checks, output, false).as_deref(), Some(expected));
    }
}

#[test]
fn a_changed_decision_needs_permission() {
    for (checks, output) in [
        ("CHECK: 'f' inlined into 'g'", "remark: 'f' is not inlined into 'g': incompatible GC"),
        ("CHECK: a.c:1:2: vectorized loop", "remark: a.c:1:2: loop not vectorized"),
        ("CHECK{REMARK}: passed Callee=f", "remark: 'f' is not inlined into 'g': incompatible GC"),
    ] {
        assert_eq!(updated(checks, output, false), None, "{checks}");
        let restated = updated(checks, output, true).unwrap_or_default();
        assert!(restated.contains("not ") || restated.contains("missed"), "{checks} became {restated}");
    }
}

#[test]
fn a_negative_check_that_matches_is_kept() {
    assert_eq!(updated("CHECK-NOT: error", "error: no", true), None);
}
