//! Lines that look like FileCheck directives, and that no call reads as one.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::deliberate::{has_disabled_call, is_defaced, is_excused, is_prose};
use super::rule::{Lint, Rule};
use super::usage::Usage;
use crate::check::syntax::SyntaxTree;
use crate::check::syntax::cursor::Cursor;
use crate::check::syntax::directives::DirectiveKind;
use crate::check::{Options, Source, is_word_byte};
use crate::files::without_bom;
use crate::spelling;
use crate::suite::script::keywords::{Keyword, keyword_in};

/// Words that open a comment in capitals, and are not prefixes.
const PROSE: [&str; 26] = [
    "NOTE",
    "NOTES",
    "TODO",
    "FIXME",
    "XXX",
    "BUG",
    "WARNING",
    "HACK",
    "IMPORTANT",
    "NB",
    "SPDX",
    "UTC_ARGS",
    "LINT-ALLOW",
    "SAFETY",
    "PR",
    "RFC",
    "ERROR",
    "CAUTION",
    "SEE",
    "EXAMPLE",
    "TEST",
    "CASE",
    "OK",
    "URL",
    "INPUT",
    "OUTPUT",
];

/// The first word of a comment or of a line, and what follows it.
pub struct Opening<'a> {
    pub word: &'a str,
    pub rest: &'a [u8],
    pub in_comment: bool,
}

pub fn opening(line: &[u8]) -> Option<Opening<'_>> {
    let mut input = Cursor(without_bom(line));
    let leader = input.take_while(|byte| b" \t/#;*!%@".contains(&byte));
    // Directly before a word, these are sigils.
    if matches!(leader.last(), Some(b'%' | b'@' | b'!')) {
        return None;
    }
    let dashes = if input.0.starts_with(b"-- ") { input.take_while(|byte| b"- \t".contains(&byte)) } else { b"" };
    let word = input.take_while(is_word_byte).to_str().ok().filter(|word| !word.is_empty())?;
    Some(Opening { word, rest: input.0, in_comment: !leader.trim_ascii().is_empty() || !dashes.is_empty() })
}

/// Splits `A-B-NEXT` into `A-B` and whether it had a suffix.
fn without_suffix(word: &str) -> (&str, bool) {
    let counted = word.rsplit_once("-COUNT-").filter(|(_, count)| count.parse::<u32>().is_ok()).map(|(base, _)| base);
    let suffixed =
        || DirectiveKind::SUFFIXES.iter().find_map(|(suffix, _)| word.strip_suffix(suffix)?.strip_suffix('-'));
    counted.or_else(suffixed).map_or((word, false), |base| (base, true))
}

/// What is known of a word that opens lines as a prefix would.
#[derive(Default)]
struct UnknownPrefix {
    lines: Vec<usize>,
    has_suffix: bool,
    has_pattern_syntax: bool,
    always_in_comment: bool,
    /// Whether one of its lines stands beside a directive, with something like a pattern.
    is_among_checks: bool,
}

/// The numbers of the lines that some call reads as a directive, well formed or not.
fn lines_read(lines: &[&[u8]], prefixes: &BTreeSet<&str>) -> BTreeSet<usize> {
    // Comments are no obstacle here, since a line that one switches off is not a slip.
    let prefixes = prefixes.iter().map(|prefix| prefix.to_string()).collect();
    let options = Options { prefixes, comment_prefixes: vec!["\0".into()], ..Options::default() };
    let source = Source::verbatim("", bstr::join("\n", lines));
    let tree = SyntaxTree::parse(&source.text, &options);
    let malformed = tree.errors.iter().filter_map(|(_, error)| source.offset_of(error.at?)).map(|at| source.line(at));
    tree.lines.iter().map(|found| found.line).chain(malformed).collect()
}

pub fn examine(lines: &[&[u8]], usage: &Usage) -> Vec<Lint> {
    let prefixes = usage.prefixes();
    // A longer prefix hides a shorter one's lines, but only from a call that has both.
    let hides = |longer: &&str| prefixes.iter().any(|prefix| longer != prefix && longer.starts_with(prefix));
    let calls =
        usage.calls.iter().chain(&usage.elsewhere).map(|call| BTreeSet::from_iter(call.options.check_prefixes()));
    let sets = if prefixes.iter().any(hides) { calls.collect() } else { BTreeSet::from([prefixes.clone()]) };
    let read: BTreeSet<_> = sets.iter().filter(|set| !set.is_empty()).flat_map(|set| lines_read(lines, set)).collect();
    let (mut lints, mut unknowns) = (Vec::new(), BTreeMap::<&str, UnknownPrefix>::new());
    for (index, &line) in lines.iter().enumerate() {
        let Some(opening @ Opening { word, rest, in_comment }) = opening(line) else { continue };
        let is_capitalized =
            word.bytes().filter(u8::is_ascii_uppercase).count() > word.bytes().filter(u8::is_ascii_lowercase).count();
        if !(is_capitalized || prefixes.iter().any(|prefix| word.starts_with(prefix)))
            || read.contains(&(index + 1))
            || keyword_in(line).is_some()
            || usage.is_comment_prefix(word)
        {
            continue;
        }
        let beside_directive = read.contains(&index) || read.contains(&(index + 2));
        if let Some((meant, certain)) = mistyped(&opening, &prefixes, beside_directive) {
            let written = format!(
                "{word}{}",
                rest[..rest
                    .find_byte(b':')
                    .filter(|&colon| colon < 12 && !rest[..colon].trim_ascii().contains(&b' '))
                    .map_or(0, |colon| colon + 1)]
                    .as_bstr()
            );
            let message = format!("FileCheck ignores this line, because '{written}' is not a directive");
            let is_deliberate = (word.starts_with('-') && !word.starts_with("--"))
                || word.eq_ignore_ascii_case(&format!("{meant}X"))
                || (is_defaced(without_suffix(word).0, without_suffix(&meant).0)
                    && !word.starts_with(without_suffix(&meant).0));
            let mut lint = Lint {
                line: index + 1,
                rule: Rule::MistypedDirective,
                message,
                fix: format!("write '{meant}:'"),
                certain,
            };
            // FileCheck takes the longest prefix that a word starts with.
            if let Some(longer) = prefixes
                .iter()
                .rev()
                .find(|prefix| word.starts_with(**prefix))
                .filter(|_| written == format!("{meant}:"))
            {
                lint.message =
                    format!("FileCheck ignores this line when it also has the prefix '{longer}', which hides '{word}'");
                lint.fix = format!("rename the prefix '{longer}'");
            }
            lints.push(lint.or_switched_off(is_deliberate));
        } else if (rest.starts_with(b":") && !rest.starts_with(b"::"))
            || rest.starts_with(b"{LITERAL}:")
            || rest.starts_with(b"{REMARK}:")
        {
            let (base, has_suffix) = without_suffix(word);
            let unknown =
                unknowns.entry(base).or_insert(UnknownPrefix { always_in_comment: true, ..UnknownPrefix::default() });
            unknown.lines.push(index + 1);
            unknown.has_suffix |= has_suffix || rest[0] == b'{';
            let is_sentence = PROSE.contains(&word) && is_prose(&rest[1..]);
            unknown.has_pattern_syntax |= !is_sentence && (rest.contains_str("{{") || rest.contains_str("[["));
            unknown.always_in_comment &= in_comment;
            unknown.is_among_checks |= beside_directive
                && rest.trim_ascii().len() > 1
                && !is_prose(rest)
                && !line.trim_ascii().starts_with(b"##");
        }
    }
    // Where the directives are in comments, a word before a colon outside one is code, such as a label.
    let is_bare = |&number: &usize| {
        opening(lines[number - 1]).is_some_and(|opening| {
            !opening.in_comment
                && opening.word.starts_with(char::is_uppercase)
                && prefixes.iter().any(|prefix| opening.word.starts_with(prefix))
        })
    };
    if !read.is_empty() && !read.iter().any(is_bare) {
        unknowns.retain(|_, unknown| unknown.always_in_comment || unknown.has_suffix);
    }
    if !usage.is_partial {
        lints.extend(unknowns.iter().filter_map(|(word, unknown)| unused_prefix(word, unknown, lines, usage)));
    }
    lints
}

/// The directive that an opening was meant to be, and whether that is certain.
fn mistyped(
    &Opening { word, rest, in_comment }: &Opening,
    prefixes: &BTreeSet<&str>,
    beside_directive: bool,
) -> Option<(String, bool)> {
    let (base, has_suffix) = without_suffix(word);
    if prefixes.contains(base) || prefixes.contains(word) {
        let modifier =
            rest.strip_prefix(b"{").and_then(|inside| inside.split_once_str("}:")).map(|(name, _)| name.to_str_lossy());
        if let Some(name) = modifier {
            return Some((
                format!("{word}{{{}}}", spelling::nearest(&name, ["LITERAL", "REMARK"]).unwrap_or("LITERAL")),
                true,
            ));
        }
        // Prose can start with a prefix such as ARM, and a bare prefix can head a block.
        let is_plain_slip = (has_suffix && rest.trim_ascii().is_empty())
            || rest.trim_ascii_start().starts_with(b":")
            || rest.starts_with(b";")
            || rest.starts_with(b"{REMARK}");
        let lacks_colon = rest.starts_with(b" ")
            && !rest.trim_ascii().is_empty()
            && (!is_prose(rest) || (has_suffix && beside_directive))
            && (has_suffix || word.starts_with("CHECK") || (beside_directive && in_comment));
        return (is_plain_slip || lacks_colon)
            .then(|| (word.into(), is_plain_slip || (beside_directive && (has_suffix || word == "CHECK"))));
    }
    if !rest.starts_with(b":") && !rest.starts_with(b"{") {
        return None;
    }
    let undashed = word.trim_start_matches('-');
    if undashed != word && prefixes.contains(without_suffix(undashed).0) {
        return Some((format!("{} {undashed}", &word[..word.len() - undashed.len()]), true));
    }
    let suffixes = || DirectiveKind::SUFFIXES.map(|(suffix, _)| suffix);
    for prefix in prefixes.iter().rev() {
        let Some(tail) = word.strip_prefix(prefix).map(|tail| tail.trim_start_matches(['-', '_'])) else { continue };
        let first = tail.split(['-', '_']).next().unwrap_or_default();
        let meant = match () {
            () if first == "COUNT" => Some("COUNT-n"),
            () if tail.split(['-', '_']).all(|part| suffixes().contains(&part)) => Some(first),
            // `CHECK-NO` and `CHECK-DBG` are likelier to be prefixes than slips.
            () => spelling::nearest(tail, suffixes()).filter(|suffix| {
                suffix.len() > 3
                    || tail.len() == 3
                        && tail.bytes().all(|letter| suffix.contains(char::from(letter.to_ascii_uppercase())))
            }),
        };
        if let Some(suffix) = meant {
            return Some((format!("{prefix}-{suffix}"), true));
        }
    }
    // Outside a comment, a word with small letters is likelier a key of the input.
    let is_key = !in_comment && base.contains(|letter: char| letter.is_ascii_lowercase());
    let near = spelling::nearest(base, prefixes.iter().copied()).filter(|prefix| {
        !is_key && prefix.len() > 4 && spelling::have_same_digits(prefix, base) && !base.starts_with(prefix)
    })?;
    // Another prefix may be another run's, so only a slip in CHECK, or in a prefix's case or dashes, is certain.
    let bare = |name: &str| name.replace(['-', '_'], "").to_ascii_uppercase();
    ((near == "CHECK" && (!base.ends_with(near) || is_defaced(base, near))) || bare(near) == bare(base))
        .then(|| (word.replacen(base, near, 1), true))
}

fn unused_prefix(word: &str, unknown: &UnknownPrefix, text: &[&[u8]], usage: &Usage) -> Option<Lint> {
    let prefixes = usage.prefixes();
    let stem = word.split(['-', '_']).next().unwrap_or(word);
    let is_prose = PROSE.contains(&word) || PROSE.contains(&stem.trim_end_matches(|c: char| c.is_ascii_digit()));
    let is_disabled_keyword =
        Keyword::ALL.iter().any(|(name, _)| word.contains(name) || spelling::distance(word, name) == 1);
    // Another tool may be given the word, as `grep` or `sed` is to pick out lines.
    let is_given_away =
        usage.commands.split(|c: char| !c.is_ascii() || !is_word_byte(c as u8)).any(|other| other == word);
    let is_directive = unknown.has_suffix || stem.starts_with("CHECK");
    let has_relative =
        |name: &str| prefixes.iter().any(|prefix| prefix.split(['-', '_']).next() == name.split(['-', '_']).next());
    let is_switched_off = prefixes.iter().chain(&["CHECK"]).any(|prefix| is_defaced(word, prefix))
        || (word.starts_with(['X', 'x', '_'])
            && !has_relative(word)
            && has_relative(word.trim_start_matches(['X', 'x', '_', '-'])))
        || usage.depends_on_configuration
        || is_excused(text, unknown.lines[0])
        || has_disabled_call(text, word);
    let is_likely = !prefixes.is_empty()
        && unknown.always_in_comment
        && word.len() > 2
        && (unknown.has_pattern_syntax || (unknown.is_among_checks && (has_relative(word) || !is_prose)));
    if is_disabled_keyword || is_given_away || !(is_directive || is_likely) {
        return None;
    }
    let lines = if let count @ 2.. = unknown.lines.len() {
        format!("its {count} lines check")
    } else {
        "this line checks".into()
    };
    let fix = if prefixes.is_empty() {
        "pipe a RUN line into `FileCheck %s`".into()
    } else {
        "correct the prefix, give it to a FileCheck call, or delete the lines".into()
    };
    let lint = Lint {
        line: unknown.lines[0],
        rule: Rule::UnusedPrefix,
        message: format!("no RUN line uses the prefix '{word}', so {lines} nothing"),
        fix,
        certain: is_directive,
    };
    Some(lint.or_switched_off(is_switched_off))
}
