use super::config::features::{Features, install_hint};
use super::script::branches::choose;
use super::script::condition::Condition;
use super::script::keywords::Script;
use super::script::substitution::Substitution;
use crate::python_regex::required_text;

fn features() -> Features {
    Features { listed: ["linux", "target=x86_64-pc"].map(String::from).into(), detector: None }
}

#[test]
fn conditions_follow_precedence_and_match_whole_names() {
    let holds = |text| Condition::parse(text).unwrap().holds(&features());
    assert!(
        ["linux", "no && no || true", "!(no || !linux)", "target={{x86.*}}", "{{lin|win}}ux"].into_iter().all(holds)
    );
    assert!(!["lin", "no && (no || true)", "{{x86.*}}"].into_iter().any(holds));
    for malformed in ["", "a b", "a &&", "(a", "a#b", "{{(}}", &"!".repeat(100_000)] {
        assert!(Condition::parse(malformed).is_err());
    }
}

#[test]
fn branches_nest_and_must_close() {
    assert_eq!(
        choose("a %if linux %{b%if no %{c%} %else %{d%}%} e", &|_, condition| condition.holds(&features())).unwrap(),
        "a bd e"
    );
    assert!(choose("%if linux %{ a", &|_, condition| condition.holds(&features())).is_err());
    assert!(choose(&"%if a %{".repeat(100_000), &|_, condition| condition.holds(&features())).is_err());
}

#[test]
fn the_required_text_of_a_regex_is_in_every_match() {
    let cases = [
        ("%{name}", "%{name}", true),
        (r"(?<!(\.|\-))\bopt\b(?!(\-|\.))", "opt", false),
        (r"\| \bnot\b", "not", false),
        ("%tools?", "%tool", false),
        ("ab{2,3}c", "c", false),
        (r"[\]a]bc", "bc", false),
        ("one|two", "", false),
        ("(?i)word", "", false),
        (r"\x41bc", "", false),
    ];
    for (pattern, text, is_plain) in cases {
        assert_eq!(required_text(pattern), (text.into(), is_plain), "{pattern}");
    }
}

#[test]
fn substitution_is_bounded() {
    let growing = Substitution::text("a", "a".repeat(10_000));
    assert!(growing.apply(&"a".repeat(10_000)).is_err());
}

#[test]
fn script_errors_name_their_line() {
    let line = |text: &[u8]| Script::parse(text).unwrap_err().line;
    assert_eq!(line(b"\nRUN: a \\\n"), Some(2));
    assert_eq!(line(b"RUN: a\n\nREQUIRES: a b"), Some(3));
    assert_eq!(line(b"caf\xe9\nRUN: \xe9"), Some(2));
    assert_eq!(line(b"\xff\xfeR\0"), Some(1));
}

#[test]
fn missing_tools_name_their_packages() {
    assert_eq!(
        ["opt", "clang-19", "mlir-opt", "optional"].map(install_hint).map(Option::unwrap_or_default),
        ["llvm-22", "clang-19", "mlir-22-tools", ""]
    );
}
