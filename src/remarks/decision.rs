//! What the compiler decided. The gate, the views, `--update` and `lint` all ask here.

use std::fmt;

use super::passes::{INLINE, VECTORIZE, canonical};
use super::record::{Kind, Record};
use super::wordings;

/// How many of the analyses before a missed loop are kept as its reason.
const REASONS: usize = 4;

/// An optimization that was made or missed. A remark that is neither, such as an analysis, has no decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision<'r> {
    /// All inliners count as `inline`.
    pub pass: &'r str,
    /// A loop that was only interleaved is a miss.
    pub is_made: bool,
    pub callee: Option<&'r str>,
    pub width: Option<Width>,
}

/// How many iterations a vector loop does at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    Lanes(u32),
    /// At least so many.
    Scalable(u32),
    /// gcc gives only the size of a vector.
    Bytes(u32),
}

impl<'r> Decision<'r> {
    pub fn of(record: &'r Record) -> Option<Self> {
        let pass = decision_pass(record)?;
        let is_made = outcome(record.kind?, record.name().unwrap_or_default())?;
        let bytes = || record.argument("VectorBytes")?.parse().ok().map(Width::Bytes);
        Some(Self {
            pass,
            is_made,
            callee: record.argument("Callee").filter(|_| pass == INLINE),
            width: record.argument("VectorizationFactor").and_then(Width::parse).or_else(bytes),
        })
    }
}

impl Decision<'static> {
    /// What a piece of text says, such as a check's pattern, going by the wording that it shares most words with.
    /// An analysis of a loop or a call counts as its miss.
    pub fn stated_by(text: &str) -> Option<Self> {
        let (kind, pass, name) = wordings::closest(text)?;
        Some(Self { pass: canonical(pass)?, is_made: outcome(kind, name) == Some(true), callee: None, width: None })
    }
}

/// The pass that a record's decision is filed under.
pub fn decision_pass(record: &Record) -> Option<&str> {
    match record.pass()? {
        "transform-warning" if record.message().starts_with("loop not vectorized") => Some(VECTORIZE),
        pass => canonical(pass),
    }
}

fn outcome(kind: Kind, name: &str) -> Option<bool> {
    match kind {
        Kind::Passed => Some(name != "Interleaved"),
        Kind::Missed if name.contains("Interleaving") => None,
        Kind::Missed | Kind::Failure => Some(false),
        Kind::Analysis => None,
    }
}

/// The compiler's reason for a miss. `analyses` are from [`Explanations`].
pub fn reason(missed: &Record, analyses: &[String]) -> String {
    match missed.argument("Reason") {
        Some(reason) => reason.into(),
        None if analyses.is_empty() => {
            let message = missed.readable_message();
            message.split_once(" because ").map_or(&*message, |(_, cause)| cause).into()
        }
        None => analyses.join("; "),
    }
}

/// Whether the inliner itself rates a call as cold. LLVM says so by the threshold that it uses.
pub fn is_cold_call(record: &Record) -> bool {
    decision_pass(record) == Some(INLINE)
        && (record.argument("Threshold") == Some("45") || record.message().contains("call is unlikely"))
}

impl Width {
    /// `None` is a scalar loop. Widths of different kinds, from different compilers or targets, do not compare.
    pub fn is_narrower(new: Option<Self>, old: Option<Self>) -> bool {
        match new.zip(old) {
            Some((new, old)) => std::mem::discriminant(&new) == std::mem::discriminant(&old) && new < old,
            None => old.is_some(),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        match (text.strip_prefix("vscale x "), text.strip_suffix(" bytes")) {
            (Some(least), _) => least.parse().ok().map(Self::Scalable),
            (_, Some(bytes)) => bytes.parse().ok().map(Self::Bytes),
            _ => text.parse().ok().map(Self::Lanes),
        }
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Lanes(lanes) => write!(f, "{lanes}"),
            Self::Scalable(least) => write!(f, "vscale x {least}"),
            Self::Bytes(bytes) => write!(f, "{bytes} bytes"),
        }
    }
}

/// Gathers the vectorizer's analyses, which say why before its bare "loop not vectorized".
#[derive(Default)]
pub struct Explanations(Vec<Record>);

impl Explanations {
    /// Takes each record in turn, and returns the reasons for one that is a missed loop.
    pub fn follow(&mut self, record: &Record) -> Vec<String> {
        if decision_pass(record) != Some(VECTORIZE) {
            return Vec::new();
        }
        if Decision::of(record).is_none() {
            self.0.retain(|earlier| earlier.function() == record.function());
            self.0.extend((self.0.len() < REASONS).then(|| record.clone()));
            return Vec::new();
        }
        let analyses =
            self.0.drain(..).filter(|analysis| analysis.explains(record) && record.kind == Some(Kind::Missed));
        let mut reasons: Vec<String> = analyses
            .map(|analysis| analysis.readable_message().trim_start_matches("loop not vectorized: ").into())
            .collect();
        reasons.dedup();
        reasons
    }
}

#[cfg(test)]
#[test]
fn a_fragment_states_the_decision_of_its_wording() {
    use super::passes::{SLP, UNROLL};
    for (text, expected) in [
        ("{{.*}} inlined into 'main'", Some((INLINE, true))),
        ("'f' not inlined into", Some((INLINE, false))),
        ("f will not be inlined", Some((INLINE, false))),
        ("too costly to inline", Some((INLINE, false))),
        ("remark: vectorized", Some((VECTORIZE, true))),
        ("a.c:1:2: vectorized loop", Some((VECTORIZE, true))),
        ("remark: a.c:1:2: loop not vectorized", Some((VECTORIZE, false))),
        ("loop not vectorized", Some((VECTORIZE, false))),
        ("interleaved loop (interleaved count: 2)", Some((VECTORIZE, false))),
        ("Stores SLP vectorized", Some((SLP, true))),
        ("completely unrolled loop with 4 iterations", Some((UNROLL, true))),
        ("%x = add i32 %a, 1", None),
        ("define void @f() inlinehint", None),
    ] {
        assert_eq!(Decision::stated_by(text).map(|decision| (decision.pass, decision.is_made)), expected, "{text}");
    }
}
