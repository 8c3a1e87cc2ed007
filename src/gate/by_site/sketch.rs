//! Short stand-ins for pieces of source, by which a baseline knows them again after an edit.
//!
//! Baselines store these, so how they are worked out is part of the format.

use std::collections::BTreeSet;
use std::fmt;

use crate::outline::SourceToken;
use crate::sites::Region;

/// How many features a sketch keeps. They are the least, so two sketches sample the same way.
const KEPT: usize = 24;
const DIGITS: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+/";
/// These words are part of code's shape. Any other is a name, which may change.
const KEYWORDS: [&str; 11] =
    ["for", "while", "do", "loop", "if", "else", "return", "break", "continue", "switch", "match"];

/// A hash of 18 bits, written as three digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark(u32);

impl Mark {
    pub fn of(text: &str) -> Self {
        Self(xxhash_rust::xxh32::xxh32(text.as_bytes(), 0) >> 14)
    }

    pub fn of_tokens(tokens: &[SourceToken]) -> Self {
        Self::of(&tokens.iter().map(|token| &*token.text).collect::<String>())
    }

    /// The same for code that differs only in layout, comments and a consistent change of names.
    pub fn of_shape(tokens: &[SourceToken]) -> Self {
        let mut names = foldhash::HashMap::default();
        let word = |token: &SourceToken| {
            let next = names.len();
            if is_name(token) {
                format!("${}", names.entry(token.text.clone()).or_insert(next))
            } else {
                token.text.to_string()
            }
        };
        Self::of(&tokens.iter().filter(|token| !is_brace(token)).map(word).collect::<Vec<_>>().join(" "))
    }

    pub fn parse_all(text: &str) -> Option<Vec<Self>> {
        let digit = |value: u32, digit: &u8| Some(value << 6 | DIGITS.iter().position(|known| known == digit)? as u32);
        let mark = |digits: &[u8]| digits.iter().try_fold(0, digit).filter(|_| digits.len() == 3).map(Self);
        text.as_bytes().chunks(3).map(mark).collect()
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        [12, 6, 0].iter().try_for_each(|shift| write!(f, "{}", char::from(DIGITS[(self.0 >> shift) as usize & 63])))
    }
}

/// Removes one such mark, and says whether there was one.
pub fn take(marks: &mut Vec<Mark>, mark: Mark) -> bool {
    marks.iter().position(|other| *other == mark).map(|at| marks.swap_remove(at)).is_some()
}

fn is_name(token: &SourceToken) -> bool {
    token.is_word() && !KEYWORDS.contains(&&*token.text)
}

fn is_brace(token: &SourceToken) -> bool {
    matches!(&*token.text, "{" | "}")
}

/// All the features of some code: its names, its numbers and the short runs of its shape.
#[derive(Clone, Debug, Default)]
pub struct Features(BTreeSet<Mark>);

fn shape_runs(tokens: &[SourceToken]) -> Vec<Mark> {
    let tokens = tokens.iter().filter(|token| !is_brace(token));
    let shape: Vec<_> = tokens.map(|token| if is_name(token) { "$" } else { &*token.text }).collect();
    shape.windows(4).map(|run| Mark::of(&run.join(" "))).collect()
}

impl Features {
    pub fn of<'t>(pieces: impl IntoIterator<Item = &'t [SourceToken]>) -> Self {
        let mut marks = BTreeSet::new();
        for tokens in pieces {
            let texts: Vec<_> = tokens.iter().filter(|token| !is_brace(token)).map(|token| &*token.text).collect();
            let words =
                texts.iter().filter(|text| text.starts_with(|first: char| first.is_alphanumeric() || first == '_'));
            marks.extend(words.map(|word| Mark::of(word)));
            marks.extend(texts.windows(2).map(|run| Mark::of(&run.join(" "))));
            marks.extend(shape_runs(tokens));
        }
        Self(marks)
    }

    /// Only those that a change of names leaves alone.
    pub fn of_shape(tokens: &[SourceToken]) -> Self {
        Self(BTreeSet::from_iter(shape_runs(tokens)))
    }

    pub fn sketch(&self) -> Sketch {
        Sketch(self.0.iter().copied().take(KEPT).collect())
    }

    /// Whether it has most of some marks, and at least `fewest`.
    pub fn has_most_of<'m>(&self, marks: impl IntoIterator<Item = &'m Mark>, fewest: usize) -> bool {
        let (had, lacked): (Vec<&Mark>, Vec<_>) = marks.into_iter().partition(|mark| self.contains(mark));
        had.len() >= fewest.max(lacked.len())
    }

    pub fn contains(&self, mark: &Mark) -> bool {
        self.0.contains(mark)
    }
}

/// A loop's features, less those of the loops inside it.
pub fn loop_features(site: &Region) -> Features {
    let (mut pieces, mut from) = (Vec::new(), site.range.start);
    for inner in site.loops().iter().filter(|inner| inner.tokens != site.range) {
        pieces.extend(site.file.tokens.get(from..inner.tokens.start));
        from = from.max(inner.tokens.end);
    }
    Features::of(pieces.into_iter().chain(site.file.tokens.get(from..site.range.end)))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sketch(pub Vec<Mark>);

impl Sketch {
    /// The share of its features that `other` has. 0 if it has none.
    pub fn share_in(&self, other: &Features) -> f32 {
        self.0.iter().filter(|mark| other.contains(mark)).count() as f32 / self.0.len().max(1) as f32
    }

    /// An estimate of the share of their features that the two have in common.
    pub fn similarity(&self, other: &Features) -> f32 {
        // Those of the other's features that it would have kept, had they been its own.
        let sampled = other.0.range(..=self.0.get(KEPT - 1).copied().unwrap_or(Mark(u32::MAX))).count();
        let shared = self.0.iter().filter(|mark| other.contains(mark)).count();
        shared as f32 / (self.0.len() + sampled).saturating_sub(shared).max(1) as f32
    }
}

#[cfg(test)]
#[test]
fn a_shape_survives_renaming_and_its_mark_is_the_one_that_baselines_hold() {
    use crate::outline::{Language, SourceFile};
    let tokens = |text: &str| SourceFile::parse(String::new(), text.as_bytes(), Language::C).tokens;
    let [old, renamed, edited] =
        ["for (;i < n; i++) a[i] *= 3;", "for (; k<m; k++) {\n b[k] *= 3; }", "for (;i < n; i++) a[i] *= a[i - 1];"]
            .map(tokens);
    assert_eq!(Mark::of_shape(&old), Mark::of_shape(&renamed));
    assert_ne!(Mark::of_shape(&old), Mark::of_shape(&edited));
    assert_eq!(Mark::parse_all("0in"), Some(vec![Mark::of("")]));
    let sketch = Features::of([&old[..]]).sketch();
    let [same, near, far] =
        [&old, &edited, &tokens("return f(x);")].map(|other| sketch.similarity(&Features::of([&other[..]])));
    assert!(same == 1.0 && near > 0.5 && far < 0.1, "{same} {near} {far}");
}
