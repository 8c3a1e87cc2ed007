//! Whether an edit is shown to keep a check's meaning. Plain `--update` makes no other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::edits::{Change, byte_regex};
use super::meaning::Meaning;
use crate::remarks::decision::{Decision, Width};
use crate::remarks::{Record, read_stream};

/// Quotes, punctuation and blanks part these. Signs, operators and a quoted mark are kept, since they say something.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"'[,;:.]'|\w+(?:\.[0-9]+)*|[^\w\s'"`,;:.()]"#));
/// In code, every mark says something.
static CODE_TOKEN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"\w+|[^\w\s'`]"));
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    byte_regex(r"(?:error|warning|note): |^[^%@$#=*<\[{\x22]*[A-Za-z]'?[,:]? '?[A-Za-z][^%@$#=*<\[{\x22]*$")
});
/// The numbers of a remark that may change: costs, thresholds and lines.
static FREE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| byte_regex(r"(?i)((?:cost|threshold|line|hotness)\W{1,24}?|\w:)-?[0-9]+(:[0-9]+)?"));
static COLUMN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?:\w:[0-9]+:|Column: *)([0-9]+)"));
/// Any other number says how much was done, and these words say that it was done in full.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"\b[0-9]+\b|\b(?:always|completely|vscale)\b"));
static WIDTH: LazyLock<Regex> =
    LazyLock::new(|| byte_regex(r"(?:width:? *|VectorizationFactor\W+)((?:vscale x )?[0-9]+)|([0-9]+) byte vectors"));

const UNPROVEN: &str = "the output differs in more than its wording";

pub fn differ_only_in_punctuation(old: &[u8], new: &[u8]) -> bool {
    // In YAML, a quote can be an argument of its own.
    let [old, new] = [old, new].map(|text| text.replace("- String:", ""));
    TOKEN.find_iter(&old).map(|token| token.as_bytes()).eq(TOKEN.find_iter(&new).map(|token| token.as_bytes()))
}

/// The one remark that some output is.
fn remark_in(output: &[u8]) -> Option<Record> {
    let mut records = Vec::new();
    read_stream("", None, &mut &[output, b"\n"].concat()[..], &mut |record| records.push(record.clone())).ok()?;
    records.pop().filter(|_| records.is_empty())
}

fn stated_width(text: &[u8]) -> Option<Width> {
    let found = WIDTH.captures(text)?;
    let bytes = || Some(Width::Bytes(found.get(2)?.as_bytes().to_str().ok()?.parse().ok()?));
    found.get(1).and_then(|lanes| Width::parse(lanes.as_bytes().to_str().ok()?)).or_else(bytes)
}

/// Why changing a check from `old` to `new` may change its meaning. `output` is the line or record that `new` matches.
pub fn doubt(old: &[u8], new: &[u8], output: &[u8]) -> Option<&'static str> {
    let code_tokens = |text| CODE_TOKEN.find_iter(text).map(|token| token.as_bytes());
    let is_wording = || PROSE.is_match(output) || Meaning::of(output).is_remark;
    if code_tokens(old).eq(code_tokens(new)) || (differ_only_in_punctuation(old, new) && is_wording()) {
        return None;
    }
    let Some(record) = remark_in(output) else { return Some(UNPROVEN) };
    let columns = |text| COLUMN.captures_iter(text).map(|found| found[1].to_vec());
    if columns(old).zip(columns(new)).any(|(old, new)| old != new) {
        return Some("the remark is now at another column, and may be about other code");
    }
    let [old_facts, new_facts] = [old, new].map(|text| FREE_NUMBER.replace_all(text, b"$1"));
    if differ_only_in_punctuation(&old_facts, &new_facts) {
        return None;
    }
    let (before, after) = (Meaning::of(old), Meaning::of(new));
    if before.contradicts(&Meaning::of(output)) {
        let was_made = before.is_made() == Some(true);
        return Some(if was_made {
            "an optimization that was made is now missed"
        } else {
            "an optimization that was missed is now made"
        });
    }
    // A remark in a wording that is not known has a pass and a kind only if it is in YAML.
    let Some(is) = Decision::of(&record).or_else(|| Decision::stated_by(record.message())) else {
        return Some(UNPROVEN);
    };
    let states_it = |meaning: &Meaning| meaning.states(&is, &record);
    if !states_it(&before) || !states_it(&after) || before.differs_in_subject(&after) {
        return Some(UNPROVEN);
    }
    let was_wider = stated_width(old).is_some_and(|width| Width::is_narrower(stated_width(new), Some(width)));
    let does_less = || !does_as_much(&old_facts, &new_facts);
    was_wider
        .then_some("the loop is narrower than it was")
        .or_else(|| does_less().then_some("the compiler does less than it did"))
}

/// Whether each amount that `old` states is in `new`, in order, and no smaller.
fn does_as_much(old: &[u8], new: &[u8]) -> bool {
    let number = |text: &[u8]| text.to_str().ok()?.parse::<u64>().ok();
    let mut now = AMOUNT.find_iter(new).map(|found| found.as_bytes());
    let is_kept = |was: regex::bytes::Match| {
        now.next()
            .is_some_and(|is| is == was.as_bytes() || number(was.as_bytes()).is_some_and(|was| number(is) > Some(was)))
    };
    AMOUNT.find_iter(old).all(is_kept)
}

/// How far each remark has moved in its source.
#[derive(Default)]
pub struct Shifts {
    /// For each distance, the source lines that moved so far.
    sources: BTreeMap<i64, BTreeSet<i64>>,
    /// By a check's line, how far it moved, if only its place tells its remark from others.
    doubtful: BTreeMap<usize, i64>,
    other_calls: BTreeSet<usize>,
}

impl Shifts {
    pub fn note(&mut self, line: usize, check: &Meaning, output: &Meaning) {
        let Some((old, new)) = check.line.zip(output.line).filter(|(old, new)| old != new) else { return };
        self.sources.entry(new - old).or_default().insert(old);
        self.doubtful.extend(check.is_known_by_line().then_some((line, new - old)));
    }

    /// With several calls of one function, a remark with other numbers may be another call's.
    pub fn note_call(&mut self, line: usize, shows_every_call: bool) {
        self.other_calls.extend((!shows_every_call).then_some(line));
    }

    /// A loop's remark on another line may be another loop's, unless others moved as far or our own edit moved it.
    pub fn judge(&self, own: &BTreeSet<i64>, changes: &mut [Change]) {
        for change in changes.iter_mut().filter(|change| !change.lines.is_empty()) {
            let alone =
                self.doubtful.get(&change.line).filter(|shift| !own.contains(shift) && self.sources[shift].len() < 2);
            change.hold_back(alone.map(|_| "the remark is now on another line, and may be about other code"));
            change.hold_back(
                self.other_calls
                    .contains(&change.line)
                    .then_some("the remark may be about another call of this function"),
            );
        }
    }
}

#[cfg(test)]
#[test]
fn only_wording_costs_and_places_may_change() {
    let vectorized = |width| format!("vectorized loop (vectorization width: {width}, interleaved count: 2)");
    let inlined = |callee, cost| format!("'{callee}' inlined into 'g' with (cost={cost}, threshold=337)");
    for (old, new, is_same) in [
        ("f inlined into g with (cost=5, threshold=337)", &*inlined("f", -30), true),
        ("f inlined into g with cost 5", &inlined("f", 5), true),
        (&inlined("f", 5), &inlined("h", 5), false),
        (&vectorized(4), &vectorized(8), true),
        (&vectorized(16), &vectorized(2), false),
        (&vectorized(4), &vectorized(4).replace("count: 2", "count: 1"), false),
        (&vectorized(4), &vectorized(2).replace("width: ", "width: vscale x "), false),
        ("completely unrolled loop with 8 iterations", "unrolled loop by a factor of 2", false),
        (
            "'f' inlined into 'g' at callsite g:5:12",
            "'f' inlined into 'g' with (cost=1, threshold=2) at callsite g:6:14;",
            false,
        ),
        (&vectorized(4), "unrolled loop by a factor of 4 with run-time trip count", false),
    ] {
        let output = format!("remark: a.c:1:2: {new}");
        assert_eq!(doubt(old.as_bytes(), new.as_bytes(), output.as_bytes()).is_none(), is_same, "{old} to {new}");
    }
    for (old, new, is_same) in [
        ("f(a,b)", "f (a, b)", true),
        ("the value is: one", "the value is one.", true),
        ("movq (%rdi), %rax", "movq %rdi, %rax", false),
        ("add. 3, 4", "add 3, 4", false),
        ("error: expected ';'", "error: expected ','", false),
        ("ret i32 0", "ret i32 %r", false),
        ("i32 1", "i32 -1", false),
        ("1.5", "1, 5", false),
    ] {
        assert_eq!(doubt(old.as_bytes(), new.as_bytes(), new.as_bytes()).is_none(), is_same, "{old} to {new}");
    }
}
