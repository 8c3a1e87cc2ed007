//! Rewords `expected-remark {{...}}` comments from what `clang -verify` and `mlir-opt -verify-diagnostics` report.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::edits::{Change, Document, Proposal, byte_regex};
use super::meaning::{Meaning, Words};
use super::reword::Rewording;
use super::sameness::doubt;
use super::tokens::{example, literal, tokens};
use super::written::assemble;
use crate::check::Options;
use crate::check::pattern::template::{Template, words};
use crate::shell::Executed;

static CLANG: LazyLock<Regex> = LazyLock::new(|| {
    byte_regex(r"^  (?:File .+? )?Line (?<line>[0-9*]+)(?: \(directive at .+?:(?<directive>[0-9]+)\))?: (?<text>.*)")
});
static MLIR: LazyLock<Regex> = LazyLock::new(|| {
    byte_regex(
        r#":(?<line>[0-9]+):[0-9]+: error: (?:unexpected remark: (?<seen>.*)|expected remark "(?<text>.*)" was not produced)"#,
    )
});

struct VerifiedRemark<'a> {
    /// The source line that it is about, if that is known.
    line: Option<usize>,
    /// The line of its comment.
    comment: usize,
    text: &'a [u8],
}

/// The remarks that were expected and not seen, and those seen and not expected.
fn differences(stderr: &[u8]) -> [Vec<VerifiedRemark<'_>>; 2] {
    let (mut lists, mut section) = ([Vec::new(), Vec::new()], None);
    for row in stderr.lines() {
        let number = |found: Option<regex::bytes::Match>| found?.as_bytes().to_str().ok()?.parse().ok();
        if row.starts_with(b"error: ") {
            section =
                row.contains_str("remark' diagnostics").then(|| usize::from(row.contains_str("seen but not expected")));
        } else if let Some((found, list)) = CLANG.captures(row).zip(section) {
            let line = number(found.name("line"));
            lists[list].push(VerifiedRemark {
                line,
                comment: number(found.name("directive")).or(line).unwrap_or(1),
                text: found.name("text").map_or(b"", |text| text.as_bytes()),
            });
        } else if let Some(found) = MLIR.captures(row) {
            let text = found.name("seen").or(found.name("text")).map_or(&b""[..], |text| text.as_bytes());
            lists[usize::from(found.name("seen").is_some())].push(VerifiedRemark {
                line: None,
                comment: number(found.name("line")).unwrap_or(1),
                text,
            });
        }
    }
    lists
}

/// Whether a command failed only in the way that `-verify` fails.
pub fn is_verify_failure(command: &Executed) -> bool {
    let has_other_error = command.stderr.contains_str("error' diagnostics seen but not expected");
    command.own_status.code() == 1
        && !has_other_error
        && differences(&command.stderr).iter().any(|list| !list.is_empty())
}

pub fn changes(document: &Document, command: &Executed) -> Option<Proposal> {
    let [missing, mut seen] = is_verify_failure(command).then(|| differences(&command.stderr))?;
    let mut changes = Vec::new();
    for expected in &missing {
        let comment = document.line(expected.comment);
        let Some(at) = comment.find([b"{{", expected.text, b"}}"].concat()).map(|at| at + 2) else {
            changes.push(Change::left(
                expected.comment,
                "this expected remark was not seen, and its comment is not in a form that can be edited",
            ));
            continue;
        };
        let has_regexes =
            comment[..at].rsplit_str("expected-").next().is_some_and(|name| name.starts_with(b"remark-re"));
        let options = Options { strict_whitespace: true, no_angle_regex: true, ..Options::default() };
        let template = Template::new(expected.text, !has_regexes, false, &options);
        let wording = Words::new(template.words(), Meaning::of(expected.text));
        let likeness = |other: &VerifiedRemark| {
            if other.line == expected.line {
                wording.likeness(&Words::new(words(other.text), Meaning::of(other.text)))
            } else {
                0.0
            }
        };
        let best = (0..seen.len())
            .rev()
            .filter(|&index| likeness(&seen[index]) > 0.0)
            .max_by(|&a, &b| likeness(&seen[a]).total_cmp(&likeness(&seen[b])));
        let (mut change, end) = (Change::at(expected.comment), at + expected.text.len());
        change.edit(expected.comment).own = Some(match best.map(|index| seen.remove(index)) {
            Some(VerifiedRemark { text, .. }) => {
                let output = literal(text);
                let (old, new) = (tokens(&template), tokens(&output));
                let kept = Rewording::new(&template, &old, &new, &|_| None);
                let least = assemble(&kept.stretches(kept.span.clone(), &|_| None), None);
                let reason = doubt(expected.text, &least, &[b"remark: a.c:1:1: ", text].concat());
                let edited = Template::new(&least, !has_regexes, false, &options);
                let is_enough =
                    reason.is_none() && edited.fits(text) && !edited.fits(&example(&template, &new, &|_| None));
                change.hold_back(
                    reason
                        .or((has_regexes && !is_enough).then_some("the remark no longer fits this comment's regexes")),
                );
                change.now = Some(text.to_str_lossy().into());
                Some([&comment[..at], if is_enough { &least } else { text }, &comment[end..]].concat())
            }
            None => {
                change.hold_back(Some("this remark has vanished"));
                let before = comment[..at].rsplit_once_str("expected-").map_or(&b""[..], |(before, _)| before);
                let rest = [before, &comment[end + 2..]].concat();
                Some(rest.trim_end_with(|c| " \t/".contains(c)).to_vec()).filter(|code| !code.is_empty())
            }
        });
        changes.push(change);
    }
    let unexpected = |remark: &VerifiedRemark| Change {
        now: Some(remark.text.to_str_lossy().into()),
        ..Change::left(remark.comment, "a new remark appears here; add a comment that expects it")
    };
    changes.extend(seen.iter().map(unexpected));
    Some(Proposal { changes, lines: missing.iter().map(|expected| expected.comment).collect() })
}
