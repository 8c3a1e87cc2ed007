//! Properties of the pattern parser, through the public API.

use proptest::prelude::*;

use crate::FileCheck;

proptest! {
    #[test]
    fn text_with_no_syntax_matches_itself(text in r"[!-;=-Z\\-z|-~][ -;=-Z\\-z|-~]{0,30}", full_lines: bool) {
        let checks = FileCheck::new(format!("CHECK: {text}\n"));
        let checks = if full_lines { checks.match_full_lines() } else { checks };
        prop_assert!(checks.check(&text).is_ok());
        prop_assert!(checks.check("\n").is_err());
    }

    #[test]
    fn a_captured_value_is_matched_as_text(value in "[!-~]{1,12}") {
        let checks = FileCheck::new("CHECK: <[[V:.+]]>\nCHECK-NEXT: =[[V]]=\n");
        let (same, other) = (format!("<{value}>\n={value}=\n"), format!("<{value}>\n={value}\u{e9}\n"));
        prop_assert!(checks.check(same).is_ok());
        prop_assert!(checks.check(other).is_err());
    }

    #[test]
    fn numbers_survive_their_formats(value: u128, format in "%(u|d|x|X|#x|\\.40u|#\\.33X)") {
        let written = match &*format {
            "%x" => format!("{value:x}"),
            "%X" => format!("{value:X}"),
            "%#x" => format!("{value:#x}"),
            "%.40u" => format!("{value:040}"),
            "%#.33X" => format!("0x{value:033X}"),
            _ => value.to_string(),
        };
        let (checks, input) = (format!("CHECK: =[[#{format},N:]];\nCHECK: =[[#%u,N]];[[#N]];\n"), format!("={written};={value};{written};"));
        prop_assert!(FileCheck::new(checks).check(input).is_ok());
    }

    #[test]
    fn any_pattern_gives_a_verdict_or_a_placed_error(pattern in r"(\{\{|\}\}|\[\[|\]\]|<<|>>|[#@$%,:()+*\\ aN1-]|LINE){1,12}") {
        let result = FileCheck::new(format!("\nCHECK: {pattern}\n")).check("a1 N\n");
        prop_assert!(result.map_or_else(|failure| failure.to_string().starts_with("<checks>:2:"), |()| true));
    }
}

#[test]
fn a_pattern_of_empty_variables_matches_nothing() {
    assert!(FileCheck::new("CHECK: [[V]]").define("V", "").check("a").is_err());
    assert!(FileCheck::new("CHECK: a[[V]]").define("V", "").check("a").is_ok());
}

#[test]
fn a_malformed_implicit_not_fails_a_library_check() {
    assert!(FileCheck::new("CHECK: a").implicit_check_not("{{").check("a").is_err());
}

#[test]
fn deep_or_huge_expressions_are_refused() {
    for expression in ["(".repeat(100_000), "1+".repeat(100_000) + "1", "9".repeat(100_000)] {
        let message = FileCheck::new(format!("CHECK: [[#{expression}]]")).check("1").unwrap_err().to_string();
        assert!(message.contains("more than"), "{}", &message[..80]);
    }
}
