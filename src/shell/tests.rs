use proptest::prelude::*;

use super::mask::{for_real_shell, mask, unmask};
use super::syntax::{needs_real_shell, parse};

fn words(line: &str) -> Vec<Vec<u8>> {
    parse(line).unwrap()[0].commands[0].words.iter().map(|word| unmask(&word.text).into()).collect()
}

#[test]
fn words_are_split_as_lit_splits_them() {
    assert_eq!(
        words(r#"a 'b c'd "e\"\$\n" f\ g \h $(i) """#),
        [&b"a"[..], b"b cd", br#"e"$\n"#, b"f g", br"\h", b"$(i)", b""]
    );
}

#[test]
fn a_descriptor_is_digits_alone() {
    let command = &parse("a -O2>x 2>&1").unwrap()[0].commands[0];
    assert_eq!(command.words[1].text, "-O2");
    assert_eq!(
        command.redirects.iter().map(|r| (r.descriptor.as_deref(), r.operator)).collect::<Vec<_>>(),
        [(None, ">"), (Some("2"), ">&")]
    );
}

#[test]
fn malformed_lines_are_errors() {
    for line in ["| a", "a &&", "a >", "a & b", "a ; ; b", "'' a", "echo it's | false", "a \"b"] {
        assert!(parse(line).is_err(), "{line}");
    }
}

#[test]
fn only_real_shell_syntax_asks_for_one() {
    assert!(["echo $(date)", "for x in a; do b; done", "X=1 tool", "a >&2"].into_iter().all(needs_real_shell));
    assert!(!["sed 's/$x/`/'", "a --b=c | d 2>&1 && e"].into_iter().any(needs_real_shell));
}

proptest! {
    #[test]
    fn a_masked_path_is_one_word_in_any_quotes(path in prop::collection::vec(1_u8.., 1..20), quote in "['\"]?") {
        let line = format!("tool {quote}{}{quote}", mask(&path));
        prop_assert_eq!(&words(&line)[1..], std::slice::from_ref(&path));
        prop_assert_eq!(&shlex::bytes::split(&for_real_shell(&line)).unwrap()[1..], [path]);
    }
}
