use std::path::Path;

use super::check_file::edit;
use super::edits::{Document, Permission};
use crate::check::{Options, RawInput};
use crate::tools::filecheck::Recording;

/// The checks after an update, or `None` if they are left as they are.
fn updated(checks: &str, output: &str, all: bool) -> Option<String> {
    let input = RawInput { bytes: output.into(), ..RawInput::default() };
    let recording =
        Recording { check_file: "a.c".into(), check_text: checks.into(), options: Options::default(), input };
    let permission = Permission { all, references: false, own_shifts: &[].into() };
    let edited = edit(&Document::new(checks.as_bytes(), Path::new("a.c")), &[&recording], &[], permission);
    Some(String::from_utf8(edited.text).unwrap()).filter(|text| text != checks && edited.held.is_empty())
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
fn one_call_is_not_taken_for_another() {
    let checks = "int f(); int g() { f(); f(); }\nCHECK: 'f' inlined into 'g' with (cost=5,";
    let remark = |cost: u8| format!("remark: a.c:1:1: 'f' inlined into 'g' with (cost={cost}, threshold=9)\n");
    assert_eq!(updated(checks, &remark(7), false), None);
    assert!(updated(checks, &(remark(6) + &remark(7)), false).is_some());
}

#[test]
fn a_negative_check_that_matches_is_kept() {
    assert_eq!(updated("CHECK-NOT: error", "error: no", true), None);
}

#[test]
fn values_keep_or_get_their_variables() {
    for (checks, output, expected) in [
        (
            "CHECK: @f([[X:%.*]])\nCHECK-NEXT: ret i32 [[X]]\n",
            "@f(%x)\n%sum = add i32 %x, 0\nret i32 %sum\n",
            "CHECK: @f([[X:%.*]])\nCHECK-NEXT: [[SUM:%.*]] = add i32 [[X]], 0\nCHECK-NEXT: ret i32 [[SUM]]\n",
        ),
        (
            "CHECK: %[[A:.*]] = one\nCHECK-NEXT: return %[[A]]\n",
            "%0 = one\n%1 = neg %0\nreturn %1\n",
            "CHECK: %[[A:.*]] = one\nCHECK-NEXT: %[[TMP1:.*]] = neg %[[A]]\nCHECK-NEXT: return %[[TMP1]]\n",
        ),
    ] {
        assert_eq!(updated(checks, output, true).as_deref(), Some(expected));
    }
}

#[test]
fn a_value_that_breaks_its_variable_is_not_written_out() {
    for (defined, used) in [
        ("[[N:[0-9]+]]", "[[N]]"),
        ("[[#N:]]", "[[#N+1]]"),
        ("[[#%x,N:]]", "[[#%x,M:add(N,1)]]"),
        ("[[#N:]]", "[[#N]]"),
    ] {
        let checks = format!("CHECK: def r{defined}\nCHECK-NEXT: use r{used} wide\n");
        assert_eq!(updated(&checks, "def r5\nuse r8 wide\n", true), None, "{used}");
    }
    let reworded = updated("CHECK: def r[[#N:]]\nCHECK-NEXT: use r[[#N+1]] wide\n", "def r5\nread r6 wide\n", true);
    assert!(reworded.unwrap().contains("read r[[#N+1]] wide"));
}

#[test]
fn what_is_gone_or_shorter_is_still_told_from_the_old_output() {
    for (checks, output, expected) in [
        ("CHECK: one\nCHECK: two\n", "one\n", "CHECK: one\nCHECK-NOT: two\n"),
        ("CHECK: ret i32 10\n", "ret i32 1\n", "CHECK-NOT: ret i32 10\nCHECK: ret i32 1{{$}}\nCHECK-NOT: ret i32 10\n"),
        ("CHECK: one\nCHECK-NEXT: two\n", "one\n\nthree\n", "CHECK: one\nCHECK-EMPTY:\n"),
        ("CHECK: @f(\nCHECK-SAME: noalias\n", "@f(ptr %p)\n", "CHECK: @f(\nCHECK-NOT: noalias\n"),
        ("CHECK: one a\nCHECK: two b\n", "two b\none a\n", "CHECK: two b\nCHECK: one a\n"),
    ] {
        assert_eq!(updated(checks, output, true).as_deref(), Some(expected));
    }
}

/// Output of opt and clang, with checks in the style that people write for it.
const SAMPLES: [(&str, &str); 2] = [
    (include_str!("samples/sum.ll"), include_str!("samples/sum.checks")),
    (include_str!("../remarks/samples/clang-22.names.yaml"), ""),
];

fn mutate(lines: &mut Vec<String>, random: &mut fastrand::Rng) {
    let (at, other) = (random.usize(..lines.len()), lines[random.usize(..lines.len())].clone());
    let mut words: Vec<&str> = lines[at].split(' ').collect();
    let word = random.usize(..words.len());
    match random.u8(..6) {
        0 => return drop(lines.remove(at)),
        1 => return lines.insert(at, other),
        2 => _ = words.remove(word),
        3 => words.insert(word, random.choice(["nsw", "[[1]]", "{{x}}", "%new", "-7"]).unwrap()),
        4 => words[word] = random.choice(other.split(' ').collect::<Vec<_>>()).unwrap(),
        _ => words[word] = &words[word][..words[word].len() / 2],
    }
    lines[at] = words.join(" ");
}

#[test]
fn every_edit_passes_on_the_new_output_and_fails_on_the_old() {
    let passes = |checks: &str, output: &str| crate::FileCheck::new(checks).check(output).is_ok();
    let (mut broken, mut mended) = (0, 0);
    for seed in 0..200 {
        let (mut random, (old, checks)) = (fastrand::Rng::with_seed(seed), SAMPLES[seed as usize % 2]);
        let by_line = |line: &str| format!("CHECK{}: {line}\n", if line.starts_with("---") { "" } else { "-NEXT" });
        let checks = if checks.is_empty() { old.lines().map(by_line).collect() } else { checks.to_owned() };
        let mut lines: Vec<String> = old.lines().map(String::from).collect();
        (0..random.u8(1..4)).for_each(|_| mutate(&mut lines, &mut random));
        let new = lines.join("\n") + "\n";
        assert!(passes(&checks, old));
        broken += usize::from(!passes(&checks, &new));
        let Some(edited) = updated(&checks, &new, true) else { continue };
        let diff = similar::TextDiff::from_lines(&checks, &edited).unified_diff().to_string();
        assert!(passes(&edited, &new) && !passes(&edited, old), "seed {seed}:\n{diff}");
        mended += 1;
    }
    assert!(mended * 4 >= broken * 3, "only {mended} of {broken} were mended");
}
