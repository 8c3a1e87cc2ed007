//! What a check or a piece of output says about a compiler's decision, read loosely enough to work on patterns.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::edits::byte_regex;
use crate::check::pattern::template::words;
use crate::remarks::decision::Decision;
use crate::remarks::{Kind, Record};

const NEGATIONS: [&str; 9] = ["not", "never", "cannot", "couldn", "unable", "costly", "missed", "failed", "failure"];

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
    negative: bool,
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
        let negative = words(text).any(|own| NEGATIONS.iter().any(|word| own.eq_ignore_ascii_case(word.as_bytes())));
        let decision = Decision::stated_by(&text.to_str_lossy());
        let line =
            LINE.captures(text).and_then(|found| found.get(1).or(found.get(2))?.as_bytes().to_str().ok()?.parse().ok());
        let mut meaning = Self { line, decision, negative, ..Self::default() };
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

    /// Whether only its line tells this remark from others like it.
    pub fn is_known_by_line(&self) -> bool {
        self.is_remark && self.callee.is_none()
    }

    /// How the decision changed, if it did. `covered` is the part of `output` that the new check would state.
    pub fn change_to(&self, covered: &Self, output: &Self) -> Option<&'static str> {
        let (was_missed, is_missed) = match self.kind.as_ref().zip(output.kind.as_ref()) {
            Some((old, new)) if old == new || self.is_analysis() == Some(true) => (false, false),
            Some((old, new)) => (old != b"Passed", new != b"Passed"),
            None if let Some((old, new)) = self.decision.zip(output.decision) => (!old.is_made, !new.is_made),
            None => (self.negative, covered.negative),
        };
        match (was_missed, is_missed) {
            (false, true) => Some("an optimization that was made is now missed"),
            (true, false) => Some("an optimization that was missed is now made"),
            _ if self.decision.is_some() && output.decision.is_none() && self.kind.is_none() => {
                Some("the remark now reports something else")
            }
            _ => None,
        }
    }
}
