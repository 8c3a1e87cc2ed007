//! Rewords CHECK-NOT lines, which no failure points at: once the wording moves on, they pass for ever.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

use super::edits::{Change, Document, byte_regex};
use super::reword::Rewording;
use super::sameness::differ_only_in_punctuation;
use super::tokens::{literal, tokens};
use super::written::{Written, assemble, directives};
use crate::check::Source;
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

/// Only punctuation is changed, so a check is never pointed at something else.
pub fn changes(document: &Document, recordings: &[&Recording]) -> Vec<Change> {
    let normalized = |call: &&Recording| Source::normalized("", call.input.bytes.clone(), &call.options).text;
    let outputs: Vec<_> = recordings.iter().map(normalized).collect();
    let is_remark = |line: &&[u8]| line.contains_str("remark: ") || line.contains_str("inlined into");
    let remarks: Vec<_> = outputs.iter().flat_map(|output| output.lines()).filter(is_remark).collect();
    let quotes_names =
        remarks.iter().any(|line| line.contains_str("inlined into '") && !line.contains_str("will not be"));
    let mut written: Vec<_> = recordings.iter().flat_map(|call| directives(document, &call.options)).collect();
    written.retain(|check| check.header.kind == DirectiveKind::Not && check.header.modifier != Some(Modifier::Remark));
    written.sort_by_key(|directive| directive.line);
    written.dedup_by_key(|directive| directive.line);
    let change = |directive: &Written| {
        let template = Some(&directive.template).filter(|template| !remarks.iter().any(|line| template.fits(line)))?;
        let from_output = loosely_matching_line(template, remarks.iter().copied()).map(|line| {
            let text = literal(line);
            let (old, new) = (tokens(template), tokens(&text));
            let rewording = Rewording::new(template, &old, &new, &|_| None);
            assemble(&rewording.stretches(rewording.span.clone(), &|_| None), Some(document))
        });
        let mut patterns = from_output.into_iter().chain(quotes_names.then(|| with_quoted_names(directive.pattern)));
        let pattern =
            patterns.find(|new| new != directive.pattern && differ_only_in_punctuation(directive.pattern, new))?;
        let mut change = Change::at(directive.line);
        change.edit(directive.line).own = Some(Some(directive.with_pattern(&pattern)));
        Some(change)
    };
    written.iter().filter_map(change).collect()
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
