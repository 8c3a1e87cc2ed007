//! Near spellings, and "did you mean" suggestions.

use rapidfuzz::distance::osa;

/// Edits between two words, counting a swap of neighbours as one.
pub fn distance(a: &str, b: &str) -> usize {
    osa::distance(a.bytes(), b.bytes())
}

/// The candidate that `word` is most likely a slip for: one edit away, or two in a long word. Case is free.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let (lower, allowed) = (word.to_ascii_lowercase(), if word.len() > 7 { 2 } else { 1 });
    let scored = candidates
        .into_iter()
        .filter(|&other| other != word)
        .map(|other| (distance(&lower, &other.to_ascii_lowercase()), other));
    scored.filter(|&(edits, _)| edits <= allowed).min_by_key(|&(edits, _)| edits).map(|(_, other)| other)
}

/// Names that differ in a number, as `CHECK1` and `CHECK2` do, are siblings and not slips.
pub fn have_same_digits(a: &str, b: &str) -> bool {
    a.matches(char::is_numeric).eq(b.matches(char::is_numeric))
}

/// How something that a person wrote compares with something that a compiler wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// It may well be what was meant, in a spelling that does not match.
    Near,
    /// The compiler left out what would tell.
    Unknown,
    Same,
}

impl Likeness {
    pub fn of(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}
