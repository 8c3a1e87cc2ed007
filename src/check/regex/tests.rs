//! The searcher against two independent judges: a brute-force matcher, and the `regex` crate.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::node::{Node, UNBOUNDED};
use super::translate::{compile, translate};
use super::{Budget, MatchError, Regex, Searcher, parse};
use crate::cancel::Cancel;

fn search(pattern: &str, text: &[u8], fold_case: bool) -> Result<Option<std::ops::Range<usize>>, MatchError> {
    let fragment = parse(pattern.as_bytes(), fold_case, Some(1)).expect("the pattern is valid");
    let regex = Regex::new(fragment.nodes, fragment.groups, fold_case)?;
    let mut searcher = Searcher::new(text, fold_case, Budget::for_bytes(text.len(), Cancel::default()));
    Ok(searcher.find(&regex, 0..text.len())?.map(|found| found.range))
}

/// Every end of a match from `starts`, straight from the definition of each node.
fn ends(nodes: &[Node], text: &[u8], starts: BTreeSet<usize>) -> BTreeSet<usize> {
    let repeat =
        |step: &dyn Fn(BTreeSet<usize>) -> BTreeSet<usize>, min: usize, max: usize, mut at: BTreeSet<usize>| {
            let mut all = BTreeSet::new();
            for count in 0..=if max == UNBOUNDED { min + text.len() } else { max } {
                all.extend(at.iter().filter(|_| count >= min));
                at = step(at);
            }
            all
        };
    nodes.iter().fold(starts, |at, node| match node {
        Node::Literal(literal) => {
            at.into_iter().filter(|&at| text[at..].starts_with(literal)).map(|at| at + literal.len()).collect()
        }
        Node::Run { set, min, max } => repeat(
            &|at| {
                at.into_iter()
                    .filter(|&at| text.get(at).is_some_and(|&byte| set.contains(byte)))
                    .map(|at| at + 1)
                    .collect()
            },
            *min,
            *max,
            at,
        ),
        Node::Look(look) => at.into_iter().filter(|&at| look.holds(text, at)).collect(),
        Node::Either(branches) => branches.iter().flat_map(|branch| ends(&branch.0, text, at.clone())).collect(),
        Node::Repeat { body, min, max } => repeat(&|at| ends(&body.0, text, at), *min, *max, at),
        Node::Open(_) | Node::Close(_) | Node::Backref(_) => at,
    })
}

/// Word assertions are kept apart, and line anchors are never forced twice, since LLVM has its own rules for those.
fn valid_regex() -> impl Strategy<Value = String> {
    (prop::collection::vec(part(), 1..4), prop::sample::select(vec!["", "", "[[:<:]]a", "[[:>:]] "]))
        .prop_map(|(parts, edge)| parts.join(edge))
}

fn part() -> impl Strategy<Value = String> {
    let atom =
        prop::sample::select(vec!["a", "b", "ab", "B", " ", ".", "[ab]", "[^a]", "[[:space:]]", "\\d", "(^)", "$"]);
    let bound = || prop::sample::select(vec!["", "", "*", "+", "?", "{2}", "{1,3}", "{2,}"]);
    let repeat = |body: &str, bound: &str| {
        let forces_anchor_twice = bound.starts_with("{2") && (body.contains("(^)") || body.contains('$'));
        format!("{body}{}", if forces_anchor_twice { "+" } else { bound })
    };
    (atom, bound()).prop_map(move |(atom, bound)| repeat(atom, bound)).prop_recursive(3, 12, 3, move |inner| {
        let parts = (prop::collection::vec(inner, 1..4), prop::sample::select(vec!["", "|"]), bound());
        parts.prop_map(move |(parts, joint, bound)| repeat(&format!("({})", parts.join(joint)), bound))
    })
}

proptest! {
    #[test]
    fn the_match_is_leftmost_then_longest(pattern in valid_regex(), text in "[abd \n]{0,14}") {
        let text = text.as_bytes();
        let nodes = parse(pattern.as_bytes(), false, None).unwrap().nodes.0;
        let expected = (0..=text.len()).find_map(|start| Some(start..*ends(&nodes, text, [start].into()).last()?));
        prop_assert_eq!(search(&pattern, text, false), Ok(expected));
    }

    #[test]
    fn the_translation_starts_its_match_at_the_same_place(pattern in valid_regex(), text in "[abBd \n]{0,80}", fold_case: bool) {
        let nodes = parse(pattern.as_bytes(), fold_case, None).unwrap().nodes.0;
        let translated = compile(&translate(&nodes), fold_case).unwrap();
        let start = search(&pattern, text.as_bytes(), fold_case).unwrap().map(|range| range.start);
        prop_assert_eq!(translated.find(text.as_bytes()).map(|found| found.start()), start);
    }

    #[test]
    fn a_repeated_group_is_like_its_back_reference(word in "[ab]{1,3}", text in "[ab]{0,16}") {
        prop_assert_eq!(search(&format!("({word})b*\\1"), text.as_bytes(), false), search(&format!("{word}b*{word}"), text.as_bytes(), false));
    }
}

#[test]
fn the_dialect_is_posix() {
    assert_eq!(search("a?(ab)?", b"ab", false), Ok(Some(0..2)));
    assert_eq!(search(r"\d+", b"12 dd", false), Ok(Some(3..5)));
    assert_eq!(search(r"[^\n]+", b"an", false), Ok(Some(0..1)));
    assert_eq!(search("a{,3}", b"aaa{,3}", false), Ok(Some(2..7)));
    assert_eq!(search("a$[[:>:]]", b"a", false), Ok(Some(0..1)));
    assert_eq!(search("a[[:>:]]$", b"a", false), Ok(None));
    assert_eq!(search(r"(a[[:>:]]) \1", b"a ab a a", false), Ok(Some(5..8)));
    for invalid in ["a**", "(a|)", "(?i)a", "a)", "[z-a]", "[[:word:]]", "a{256}", r"\1"] {
        assert!(parse(invalid.as_bytes(), false, None).is_err(), "{invalid}");
    }
}

#[test]
fn no_more_line_anchors_hold_at_one_place_than_are_written() {
    assert_eq!(search("a($){2}", b"a\n", false), Ok(None));
    assert_eq!(search("(^)\\1a", b"a", false), Ok(None));
    assert_eq!(search("a($){2}|b$", b"a\n", false), Ok(Some(0..1)));
}

#[test]
fn nested_loops_before_a_word_assertion_stay_cheap() {
    let text = ["a".repeat(60), " b".into()].concat();
    assert_eq!(search("(a*|[0-9]*)*(x|[[:>:]][[:>:]] b| )", text.as_bytes(), false), Ok(Some(0..61)));
}

#[test]
fn a_search_that_keeps_missing_still_finds_the_match() {
    let text = ["ab cd\n".repeat(50_000), "ab 7 cd".into()].concat();
    assert_eq!(search("ab [0-9]+ cd", text.as_bytes(), false), Ok(Some(300_000..300_007)));
    assert_eq!(search("[0-9] [A-Z]+", text.as_bytes(), true), Ok(Some(300_003..300_007)));
}

#[test]
fn the_index_finds_what_a_scan_finds() {
    let text: String = (0..20_000).map(|number| format!("line {number};\n")).collect();
    let mut searcher = Searcher::new(text.as_bytes(), false, Budget::for_bytes(text.len(), Cancel::default()));
    for number in (0..20_400).rev().step_by(53) {
        let needle = format!("e {number};");
        let found = searcher.find_literal(needle.as_bytes(), 7..text.len()).unwrap();
        assert_eq!(found.map(|found| found.range.start), text[7..].find(&needle).map(|at| at + 7));
    }
}

#[test]
fn hopeless_patterns_are_refused() {
    assert!(parse("(".repeat(100_000).as_bytes(), false, None).is_err());
    assert_eq!(search(r"((((a?){255}){255}){255}){255}\1", b"a", false), Err(MatchError::TooComplex));
}
