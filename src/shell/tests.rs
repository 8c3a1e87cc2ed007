use proptest::prelude::*;

use super::mask::Masked;
use super::syntax::{self, Pipeline, RedirectOperator};

fn parse(line: &str) -> Result<Vec<Pipeline>, String> {
    syntax::parse(&Masked::from_syntax(line))
}

fn needs_real_shell(line: &str) -> bool {
    syntax::needs_real_shell(&Masked::from_syntax(line))
}

fn words(line: &str) -> Vec<Vec<u8>> {
    parse(line).unwrap()[0].commands[0].words.iter().map(|word| word.text.unmasked().into()).collect()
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
    assert_eq!(command.words[1].text.syntax(), "-O2");
    assert_eq!(
        command.redirects.iter().map(|r| (r.descriptor.as_deref(), r.operator)).collect::<Vec<_>>(),
        [(None, RedirectOperator::Write), (Some("2"), RedirectOperator::WriteTo)]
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
        let line = format!("tool {quote}{}{quote}", Masked::literal(&path).syntax());
        prop_assert_eq!(&words(&line)[1..], std::slice::from_ref(&path));
        prop_assert_eq!(&shlex::bytes::split(&Masked::from_syntax(line).for_real_shell()).unwrap()[1..], [path]);
    }
}
