//! Tells a line that was switched off on purpose from a slip.

use bstr::ByteSlice;

use crate::check::is_word_byte;
use crate::spelling;

/// Words that people put in a prefix, or in a comment above it, to switch its lines off.
const MARKS: [&str; 17] = [
    "TODO", "FIXME", "XXX", "HACK", "BUG", "DISABLED", "DISABLE", "SKIP", "BROKEN", "DONT", "XFAIL", "IGNORE", "LATER",
    "FUTURE", "OFF", "WANT", "SHOULDBE",
];

/// Whether `word` is `meant`, defaced: with an X in it or around it, or with a mark in its middle.
pub fn is_defaced(word: &str, meant: &str) -> bool {
    let without = |text: &str, marks: &[char]| text.replace(marks, "");
    let has_more = |marks: &[char]| word.matches(marks).count() > meant.matches(marks).count();
    let is_marked =
        word.split(['-', '_']).any(|part| MARKS.contains(&part.to_ascii_uppercase().as_str()) && !meant.contains(part));
    is_marked
        || (has_more(&['X', 'x']) && spelling::distance(&without(word, &['X', 'x']), &without(meant, &['X', 'x'])) <= 1)
        || (has_more(&['-', '_']) && !meant.contains(['-', '_']) && without(word, &['-', '_']) == meant)
        || ["NO", "NO-", "NO_", "NOT-"]
            .iter()
            .any(|lead| word.strip_prefix(lead) == Some("CHECK") || word.strip_prefix(lead) == Some("RUN"))
}

/// Whether the comment that ends just above a line, from 1, says that something is left to do.
pub fn is_excused(lines: &[&[u8]], number: usize) -> bool {
    let above = lines[..number - 1].iter().rev().take(2);
    above
        .take_while(|line| !line.trim_ascii().is_empty())
        .any(|line| ["TODO", "FIXME", "XXX"].iter().any(|mark| line.contains_str(mark)))
}

/// Whether a call that would read a prefix stands in the file, on a line that is not run.
pub fn has_disabled_call(lines: &[&[u8]], prefix: &str) -> bool {
    let names_it = |line: &[u8]| match line.split_once_str("check-prefix") {
        Some((_, rest)) => rest.split(|&byte| !is_word_byte(byte)).any(|word| word == prefix.as_bytes()),
        None => prefix == "CHECK" && line.contains_str("FileCheck %s") && !line.contains_str(" RUN:"),
    };
    lines.iter().any(|line| names_it(line))
}

/// Whether a text reads as a sentence, and not as a pattern.
pub fn is_prose(text: &[u8]) -> bool {
    const SMALL_WORDS: [&str; 14] =
        ["the", "a", "an", "is", "are", "to", "of", "that", "we", "and", "for", "when", "be", "this"];
    let words: Vec<_> = text.fields_with(char::is_whitespace).collect();
    let is_plain = |word: &&&[u8]| word.iter().all(|byte| byte.is_ascii_alphabetic() || b",.'()-".contains(byte));
    words.len() >= 4
        && words.iter().filter(is_plain).count() + 1 >= words.len()
        && words.iter().any(|word| SMALL_WORDS.iter().any(|small| small.as_bytes() == *word))
}
