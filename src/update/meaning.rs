//! What a check or a piece of output says about a compiler's decision, read loosely enough to work on patterns.

use std::sync::LazyLock;

use bstr::ByteSlice;
use rapidfuzz::distance::lcs_seq;
use regex::bytes::Regex;

use super::edits::byte_regex;
use crate::check::pattern::template::words;
use crate::check::word_hash;
use crate::remarks::decision::Decision;
use crate::remarks::{Kind, Record};

/// The score of a check that matches as it is. Any other pair scores less.
pub const EXACT: f64 = 1.0;

/// Less than this share of a check's words, and the output is something else.
const LEAST_SHARE: f64 = 0.5;
const SAME_SUBJECT: f64 = 0.8;

static CALL: LazyLock<Regex> =
    LazyLock::new(|| byte_regex(r#"(?:(\S+) +)??(?:(?:is +|will +)?not +(?:be +)?)?inlined +into(?: +(\S+))?"#));
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| byte_regex(r"(?m)^[ -]*(Callee|Caller|Function|Pass): +(\S+) *$|^--- !(\w+)"));
static LINE: LazyLock<Regex> = LazyLock::new(|| byte_regex(r":([0-9]+):[0-9]+: |(?m)^DebugLoc:[^}]*?Line: +([0-9]+)"));

/// A field is `None` where the text does not say, or has a regex.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    kind: Option<Vec<u8>>,
    pass: Option<Vec<u8>>,
    callee: Option<Vec<u8>>,
    function: Option<Vec<u8>>,
    pub line: Option<i64>,
    decision: Option<Decision<'static>>,
    pub is_remark: bool,
}

impl Meaning {
    /// `text` is one line, or the lines of one YAML record.
    pub fn of(text: &[u8]) -> Self {
        let name = |found: Option<regex::bytes::Match>| {
            let name = found?.as_bytes().trim_with(|c| "'\":;".contains(c));
            (!name.is_empty()
                && !name.contains_str("{{")
                && !name.contains_str("[[")
                && !name.contains_str("}}")
                && name != b"not")
                .then(|| name.to_vec())
        };
        let has = |word: &str| words(text).any(|own| own == word.as_bytes());
        let decision = Decision::stated_by(&text.to_str_lossy());
        let line =
            LINE.captures(text).and_then(|found| found.get(1).or(found.get(2))?.as_bytes().to_str().ok()?.parse().ok());
        let mut meaning = Self { line, decision, ..Self::default() };
        for found in FIELD.captures_iter(text) {
            match found.get(1).map(|key| key.as_bytes()) {
                None => meaning.kind = name(found.get(3)),
                Some(b"Pass") => meaning.pass = name(found.get(2)),
                Some(b"Callee") => meaning.callee = name(found.get(2)),
                Some(_) => meaning.function = meaning.function.or(name(found.get(2))),
            }
        }
        if let Some(found) = text
            .contains_str("inlined")
            .then(|| CALL.captures(text))
            .flatten()
            .filter(|_| !text.contains_str("String:"))
        {
            (meaning.callee, meaning.function) =
                (name(found.get(1)).filter(|word| word != b"remark"), name(found.get(2)));
        }
        meaning.is_remark = meaning.kind.is_some() || decision.is_some() || has("remark");
        meaning
    }

    fn compare(&self, other: &Self) -> [Option<bool>; 3] {
        [(&self.callee, &other.callee), (&self.function, &other.function), (&self.pass, &other.pass)]
            .map(|(a, b)| Some(a.as_ref()? == b.as_ref()?))
    }

    /// Whether the two are about different calls, functions or passes.
    pub fn differs_in_subject(&self, other: &Self) -> bool {
        let is_other_pass = self.decision.zip(other.decision).is_some_and(|(a, b)| a.pass != b.pass);
        self.compare(other).contains(&Some(false))
            || is_other_pass
            || self.is_analysis().zip(other.is_analysis()).is_some_and(|(a, b)| a != b)
    }

    fn is_analysis(&self) -> Option<bool> {
        self.kind.as_ref().map(|kind| kind.starts_with(b"Analysis"))
    }

    /// Whether it says what a record decided.
    pub fn states(&self, decision: &Decision, record: &Record) -> bool {
        let by_kind = self.kind.as_ref().map(|kind| Kind::from_tag(&kind.to_str_lossy()) == record.kind);
        let by_words = self.decision.map(|own| own.pass == decision.pass && own.is_made == decision.is_made);
        let by_pass = self.pass.as_ref().map(|pass| Some(&pass[..]) == record.pass().map(str::as_bytes));
        match by_kind {
            Some(is_same_kind) => {
                is_same_kind
                    && by_pass.or(by_words) == Some(true)
                    && (decision.is_made || record.kind != Some(Kind::Passed))
            }
            None => by_words == Some(true),
        }
    }

    /// Whether the two are about one call, or one loop.
    pub fn shares_subject(&self, other: &Self) -> bool {
        let is_same_place =
            self.line.is_some() && self.line == other.line && self.decision.is_some() && other.is_remark;
        !self.differs_in_subject(other)
            && (self.compare(other)[..2] == [Some(true); 2] || (is_same_place && self.callee.is_none()))
    }

    pub fn callee(&self) -> Option<&[u8]> {
        self.callee.as_deref()
    }

    /// Whether only its line tells this remark from others like it.
    pub fn is_known_by_line(&self) -> bool {
        self.is_remark && self.callee.is_none()
    }

    /// Whether one says that an optimization was made, and the other that it was missed.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.is_made().zip(other.is_made()).is_some_and(|(own, other)| own != other)
    }

    pub fn is_made(&self) -> Option<bool> {
        match &self.kind {
            Some(kind) => (!kind.starts_with(b"Analysis")).then(|| kind == b"Passed"),
            None => self.decision.map(|decision| decision.is_made),
        }
    }

    /// What to say when no output is like it.
    pub fn absence(&self) -> &'static str {
        if self.is_remark { "this remark has vanished" } else { "nothing like this is in the output any more" }
    }
}

/// The words of a check or of some output, with what they say.
pub struct Words {
    words: Vec<u64>,
    pub meaning: Meaning,
}

impl Words {
    pub fn new<'w>(words: impl Iterator<Item = &'w [u8]>, meaning: Meaning) -> Self {
        Self { words: words.map(word_hash).collect(), meaning }
    }

    /// How like `output` this check is, short of matching it; 0 if they cannot be a pair.
    pub fn likeness(&self, output: &Self) -> f64 {
        if self.meaning.differs_in_subject(&output.meaning) || self.words.is_empty() {
            return 0.0;
        }
        let shared = lcs_seq::similarity(self.words.iter().copied(), output.words.iter().copied()) as f64;
        let (share, tightness) = (shared / self.words.len() as f64, shared / output.words.len().max(1) as f64);
        match self.meaning.shares_subject(&output.meaning) {
            true => SAME_SUBJECT + 0.15 * share,
            false if share > LEAST_SHARE || share.min(tightness) >= LEAST_SHARE => 0.7 * share + 0.05 * tightness,
            false => 0.0,
        }
    }
}
