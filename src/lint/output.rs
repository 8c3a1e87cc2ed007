//! What only the real output shows: a stale negative check, or a positive one that matched the wrong thing.

use bstr::ByteSlice;

use super::rule::{Lint, Rule};
use crate::check::pattern::template::{Template, words};
use crate::check::syntax::directives::{DirectiveKind, Modifier};
use crate::check::{Attempt, Body, Checked, Detail, MatchResult};
use crate::remarks::decision::Decision;
use crate::tools::filecheck::Recording;

/// Fewer words than this recur in other senses, as a label's name does in a jump to it.
const TELLING_WORDS: usize = 3;

pub fn examine_recording(recording: &Recording, check_text: &[u8]) -> Vec<Lint> {
    let lints =
        |checked: &Checked| checked.trace.iter().filter_map(|attempt| examine_attempt(checked, attempt)).collect();
    recording.replay(check_text, Detail::Everything, lints).unwrap_or_default()
}

fn examine_attempt(checked: &Checked, attempt: &Attempt) -> Option<Lint> {
    let (directive, input) = (attempt.directive, &checked.input.source);
    let line = directive
        .line()
        .filter(|_| matches!(directive.body, Body::Text(_)) && directive.header.kind != DirectiveKind::End)?;
    let template =
        Template::new(directive.text, directive.header.modifier == Some(Modifier::Literal), false, checked.options);
    let (rule, message, fix) = match &attempt.outcome {
        MatchResult::Absent => {
            let found = loosely_matching_line(&template, input.text[attempt.searched.clone()].lines())?;
            let message = format!(
                "this check passes only because of quotes or punctuation; the output has: {}",
                found.trim_ascii().as_bstr()
            );
            (Rule::StaleNegative, message, "run `remarklit --update`, or use a {REMARK} check")
        }
        MatchResult::Matched(found) => {
            let number = input.line(found.start);
            let text = |number: usize| input.text[input.line_range(number.max(1))].trim_ascii();
            let is_echo = || {
                crate::remarks::is_echoed_source(&text(number).to_str_lossy(), Some(&text(number + 1).to_str_lossy()))
            };
            if matches_only_negation(&template, text(number)) {
                (
                    Rule::NegatedMatch,
                    format!("this check matched the opposite remark: {}", text(number).as_bstr()),
                    "name the callee, or use `{REMARK}: passed ...`",
                )
            } else if !matches!(directive.header.kind, DirectiveKind::Next | DirectiveKind::Same)
                && text(number - 1).contains_str("remark: ")
                && is_echo()
            {
                (
                    Rule::EchoedSource,
                    format!("this check matched source that the compiler echoed: {}", text(number).as_bstr()),
                    "pass -fno-caret-diagnostics, or use a {REMARK} check",
                )
            } else {
                return None;
            }
        }
        _ => return None,
    };
    Some(Lint { line, rule, message, fix: fix.into(), certain: true })
}

/// The first line that has the pattern's words in a row, and that the pattern does not match.
pub fn loosely_matching_line<'l>(template: &Template, mut lines: impl Iterator<Item = &'l [u8]>) -> Option<&'l [u8]> {
    let runs: Vec<Vec<&[u8]>> = template
        .tokens
        .split(|token| token.is_hole())
        .map(|run| run.iter().filter(|t| t.is_word()).map(|t| t.text).collect())
        .collect();
    let has_runs = |line: &[u8]| {
        let words: Vec<_> = words(line).collect();
        let after_run = |from: usize, run: &Vec<&[u8]>| {
            (from..=words.len()).find(|&at| words[at..].starts_with(run)).map(|at| at + run.len())
        };
        runs.iter().try_fold(0, after_run).is_some()
    };
    // If the line misses because of what a regex demands, then it is not a matter of punctuation.
    let text_is_there = |line: &[u8]| {
        template
            .tokens
            .split(|token| token.is_hole())
            .all(|run| line.contains_str(run.iter().flat_map(|token| token.text).copied().collect::<Vec<_>>()))
    };
    (template.words().count() >= TELLING_WORDS).then(|| lines.find(|line| has_runs(line) && !text_is_there(line)))?
}

fn matches_only_negation(template: &Template, line: &[u8]) -> bool {
    let stated = Decision::stated_by(&bstr::join(" ", template.words()).to_str_lossy());
    let matched = Decision::stated_by(&line.to_str_lossy());
    stated
        .zip(matched)
        .is_some_and(|(stated, matched)| stated.pass == matched.pass && stated.is_made && !matched.is_made)
}
