use super::one_test::examine;
use super::usage::Usage;
use crate::suite::{Script, Test};

/// Each lint in a test of one RUN line, as `LINE RULE`, with a `?` if it is not certain.
fn lints(options: &str, body: &str) -> String {
    let (test, text) = (Test::example("a.t"), format!("RUN: tool | FileCheck %s {options}\n{body}\n"));
    let script = Script::parse(text.as_bytes()).unwrap();
    let found = examine(&test, text.as_bytes(), &script, &Usage::of(&test, &script));
    let shown = found.iter().map(|lint| format!("{} {}{}", lint.line, lint.rule, if lint.certain { "" } else { "?" }));
    shown.collect::<Vec<_>>().join(", ")
}

#[test]
fn each_rule_finds_its_slip() {
    for (options, body, expected) in [
        ("", "CHECK: a\nCHECK-NXT: b", "3 mistyped-directive"),
        ("", "CHECK: a\nCHEKC: b", "3 mistyped-directive"),
        ("", "CHECK : a", "2 mistyped-directive"),
        ("", "CHECK: {REMARK} passed", "2 mistyped-directive"),
        ("", "CHECK: a\nRUNS: tool %s", "3 mistyped-keyword"),
        ("", "CHECK: a\nCHECK-ARM: b", "3 unused-prefix"),
        ("", "CHECK: a\n; FIXME-NEXT: b", "3 switched-off?"),
        ("", "CHECK: a\nC_HECK: b\nXUN: tool %s", "3 switched-off?, 4 switched-off?"),
        ("", "CHECK: a\nRUNX: t | FileCheck %s --check-prefix=B\nB-NEXT: b", "3 switched-off?, 4 switched-off?"),
        ("--check-prefix=CHECK-BE", "CHECK-BE: a\nCHECK-LE: b", "3 unused-prefix"),
        ("", "CHECK: a\nRUN: llc -o - | FileCheck %s", "3 unread-input?"),
        ("", r"CHECK: {{\d+}}", "2 perl-class"),
        ("", r"CHECK: [[N:\w+]]", "2 perl-class"),
        ("", "CHECK-NOT: <<[0-9+>>", "2 invalid-angle-regex"),
        ("--implicit-check-not=x", "CHECK-DAG: a", "2 skipped-implicit-not?"),
    ] {
        assert_eq!(lints(options, body), expected, "{body}");
    }
}

#[test]
fn what_is_meant_is_left_alone() {
    for (options, body) in [
        ("", r"CHECK{LITERAL}: {{\d}}"),
        ("", r"CHECK: C:\dir {{\\d}}"),
        ("", "CHECK: a\nCOM: CHECK-NXT: b"),
        ("", "// CHECK: a\nCHECKS: return 0;"),
        ("", "CHECK: a\n; NOTE: prose"),
        ("", "CHECK: a\n; NOTE: the {{^}} keeps a comment from matching"),
        ("", "; CHECK: a\n; ISD::ADD is the node\n; CHECK is what we look for here"),
        ("", "CHECK: ((a<<31))&~63)|(b&2)>>30"),
        ("", "RUN: tool | FileCheck %s --check-prefix=CHECK-N\nCHECK: a\nCHECK-NEXT: b\nCHECK-N: c"),
        ("--check-prefixes=A,B", "A: a\nB-NEXT: b"),
        ("", "CHECK: a\nLINT-ALLOW: unused-prefix\nCHECK-ARM: b"),
    ] {
        assert_eq!(lints(options, body), "", "{body}");
    }
}
