//! Rewords CHECK-NOT lines, which no failure points at: once the wording moves on, they pass for ever.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::edits::{Change, Document, byte_regex};
use super::output;
use super::reword::{assemble, reword};
use super::written::{Written, as_pattern, directives};
use crate::check::pattern::template::{Template, Token};
use crate::check::syntax::directives::{DirectiveKind, Modifier};
use crate::lint::loosely_matching_line;
use crate::tools::filecheck::Recording;

/// The names around `inlined into`, if they are bare. `will not be inlined into` has never had quotes.
static BARE_NAMES: LazyLock<Regex> =
    LazyLock::new(|| byte_regex(r"(?:^|(?:^| )([^\s']*[^\s':]) )((?:is )?not )?inlined into(?: ([^\s']+)( |$)|$)"));

/// Whether a test that passes is still worth a look, for a negative check in an old wording.
pub fn may_be_stale(test: &[u8]) -> bool {
    test.lines().any(|line| line.contains_str("-NOT:") && line.contains_str("inlined into") && !line.contains(&b'\''))
}

/// `positive` are the changes to the positive checks, whose rewordings the negative ones follow.
pub fn changes(document: &Document, recordings: &[&Recording], positive: &[Change]) -> Vec<Change> {
    let outputs: Vec<_> =
        recordings.iter().flat_map(|recording| output::lines(recording)).filter(|line| !line.is_echo).collect();
    let shows =
        |text: &str| outputs.iter().any(|line| line.text.contains_str(text) && !line.text.contains_str("will not be"));
    let quotes_names = shows("inlined into '");
    let written: Vec<_> = recordings.iter().flat_map(|recording| directives(document, &recording.options)).collect();
    let rewordings: Vec<_> = written.iter().flat_map(|directive| learn(directive, positive)).collect();
    let mut changes: Vec<Change> = Vec::new();
    for directive in
        written.iter().filter(|d| d.header.kind == DirectiveKind::Not && d.header.modifier != Some(Modifier::Remark))
    {
        let is_current = outputs.iter().any(|line| directive.template.fits(&line.text));
        if is_current || changes.iter().any(|change| change.line == directive.line) {
            continue;
        }
        let from_output = || {
            let line = loosely_matching_line(
                &directive.template,
                outputs.iter().filter(|line| line.wording.meaning.is_remark).map(|line| &line.text[..]),
            )?;
            Some(assemble(&reword(&directive.template, line)?, |text| as_pattern(text, document)))
        };
        let pattern = from_output().unwrap_or_else(|| {
            let pattern = if quotes_names { with_quoted_names(directive.pattern) } else { directive.pattern.into() };
            rewordings.iter().fold(
                pattern,
                |pattern, (old, new)| if pattern.contains_str(new) { pattern } else { pattern.replace(old, new) },
            )
        });
        if pattern != directive.pattern {
            let mut change = Change::at(directive.line);
            change.edit(directive.line).own = Some(Some(directive.with_pattern(&pattern)));
            changes.push(change);
        }
    }
    changes
}

fn with_quoted_names(pattern: &[u8]) -> Vec<u8> {
    let quote = |found: &Captures| {
        let (whole, mut text) = (found.get_match(), found[0].to_vec());
        let names = [3, 1]
            .into_iter()
            .filter_map(|group| found.get(group))
            .filter(|name| !matches!(name.as_bytes(), b"not" | b"{{.*}}"));
        for name in names {
            text.insert(name.end() - whole.start(), b'\'');
            text.insert(name.start() - whole.start(), b'\'');
        }
        text
    };
    if pattern.contains_str("not be inlined") {
        pattern.into()
    } else {
        BARE_NAMES.replace(pattern, quote).into_owned()
    }
}

/// What a change to `directive` did to its words, each with a word of context. Changed numbers are not wording.
fn learn(directive: &Written, changes: &[Change]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let edited = changes
        .iter()
        .filter(|change| change.hold.is_none())
        .find_map(|change| change.lines.get(&directive.line)?.own.clone().flatten());
    let Some(pattern) = edited.as_deref().and_then(|line| directive.pattern_in(line)) else { return Vec::new() };
    let new_template = Template::new(pattern, directive.is_literal(), false, &crate::check::Options::default());
    let [old, new] = [&directive.template.tokens, &new_template.tokens];
    let [old_texts, new_texts] = [old, new].map(|tokens| tokens.iter().map(|token| token.text).collect::<Vec<_>>());
    let is_wording = |token: &Token| token.is_word() && !token.text[0].is_ascii_digit();
    let hunks = capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts)
        .into_iter()
        .map(|operation| operation.as_tag_tuple());
    let hunks = hunks.filter(|(tag, from, to)| {
        *tag != DiffTag::Equal && old[from.clone()].iter().chain(&new[to.clone()]).any(is_wording)
    });
    let rewording = |(_, from, to): (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)| {
        // A word and a blank on each side, where the pattern has them.
        let (before, after) =
            (&old_texts[from.start.saturating_sub(2)..from.start], &old_texts[from.end..old.len().min(from.end + 2)]);
        let with_context = |middle: &[&[u8]], sides: (bool, bool)| {
            [if sides.0 { before } else { &[] }, middle, if sides.1 { after } else { &[] }].concat().concat()
        };
        let sides = if from.is_empty() { vec![(true, true)] } else { vec![(true, false), (false, true)] };
        let usable =
            sides.into_iter().filter(|&(left, right)| (!left || before.len() == 2) && (!right || after.len() == 2));
        usable
            .map(|sides| (with_context(&old_texts[from.clone()], sides), with_context(&new_texts[to.clone()], sides)))
            .collect::<Vec<_>>()
    };
    hunks.flat_map(rewording).collect()
}
