//! Turns a remark's text into the fields that its YAML has, in each wording that compilers have used.

mod gcc;
mod llvm;
mod phrase;
mod wording;

use self::wording::Wording;
use super::passes::{INLINE, SLP, UNROLL, VECTORIZE};
use super::record::{Dialect, Kind, Record};

/// The argument keys that are worth suggesting even when no remark of the input has them.
pub const KNOWN_KEYS: [&str; 23] = [
    "Callee",
    "Caller",
    "Cost",
    "Threshold",
    "Reason",
    "Line",
    "Column",
    "Disc",
    "InlineResult",
    "VectorizationFactor",
    "InterleaveCount",
    "Force",
    "UnrollCount",
    "PeelCount",
    "TreeSize",
    "NumSGPR",
    "NumVGPR",
    "NumAGPR",
    "ScratchSize",
    "Occupancy",
    "SGPRSpill",
    "VGPRSpill",
    "BytesLDS",
];

pub use self::gcc::PASSES as GCC_PASSES;

fn table(dialect: Dialect) -> &'static [Wording] {
    if dialect == Dialect::Gcc { &gcc::WORDINGS } else { &llvm::WORDINGS }
}

/// Fills in what `message` says and the record lacks. Returns whether the wording is a known one.
pub fn decode(message: &str, record: &mut Record) -> bool {
    let mut wordings = table(record.dialect).iter();
    let Some((wording, arguments)) = wordings.find_map(|wording| Some((wording, wording.phrase.read(message)?))) else {
        return false;
    };
    for (key, value) in arguments {
        match key {
            "Sites" => push_call_sites(value, record),
            _ => record.push_argument(key, value),
        }
        if matches!(key, "Caller" | "Function" | "FunctionName") {
            record.set_function(value);
        }
    }
    record.decoded = wording.is_complete;
    // gcc calls a step on the way to a decision "optimized" or "missed" too.
    if record.kind.is_none() || record.dialect == Dialect::Gcc {
        record.kind = Some(wording.kind);
    }
    if record.pass().is_none() {
        record.set_pass(wording.pass);
    }
    if !wording.name.is_empty() {
        record.set_name(wording.name);
    }
    true
}

/// A pass leaves its name out to get a remark on a forced loop printed whatever the filter.
pub fn fill_empty_pass(record: &mut Record) {
    let is_worded = |wording: &&Wording| wording.phrase.read(record.message()).is_some();
    if let Some(wording) = record.pass().is_none().then(|| llvm::WORDINGS.iter().find(is_worded)).flatten() {
        record.set_pass(wording.pass);
    }
}

/// The kind, pass and name of the wording that shares the longest run of words with `text`. The run must have one of
/// the verbs that state a decision. Of equal runs, one that starts a phrase wins, since "inlined into" is also the end
/// of "not inlined into".
pub fn closest(text: &str) -> Option<(Kind, &'static str, &'static str)> {
    const VERBS: [&str; 6] = ["inlined", "inline", "vectorized", "vectorize", "interleaved", "unrolled"];
    fn words(text: &str) -> Vec<&str> {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect()
    }
    let said = VERBS.iter().any(|verb| text.contains(verb)).then(|| words(text))?;
    let score = |phrase: &str| {
        let known = words(phrase);
        let starts = (0..known.len()).flat_map(|start| (0..said.len()).map(move |from| (start, from)));
        let runs = starts.map(|(start, from)| {
            let length = known[start..].iter().zip(&said[from..]).take_while(|(a, b)| a == b).count();
            (&known[start..start + length], start == 0)
        });
        // "inline" alone is as often a pass's name or a keyword.
        let is_telling =
            |run: &[&str]| run.iter().any(|word| VERBS.contains(word) && (run.len() > 1 || word.ends_with("ed")));
        runs.filter(|(run, _)| is_telling(run)).map(|(run, starts_phrase)| (run.len(), starts_phrase)).max()
    };
    let wordings = llvm::WORDINGS.iter().chain(&gcc::WORDINGS).rev();
    let wordings = wordings.filter(|wording| [INLINE, VECTORIZE, SLP, UNROLL].contains(&wording.pass));
    let scored = wordings
        .filter_map(|wording| Some((wording.phrase.texts().iter().filter_map(|text| score(text)).max()?, wording)));
    let (_, best) = scored.max_by_key(|(score, wording)| (*score, wording.kind == Kind::Passed))?;
    Some((best.kind, best.pass, best.name))
}

/// `f:1:10.2 @ main:3:10` is a call and the calls that it was inlined through, each with an optional discriminator.
fn push_call_sites(sites: &str, record: &mut Record) {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    for site in sites.trim_end_matches(';').split(" @ ") {
        let numbered = site.rsplit_once('.').filter(|(_, discriminator)| is_number(discriminator));
        let (place, discriminator) = numbered.map_or((site, None), |(place, number)| (place, Some(number)));
        let mut numbers: Vec<_> = place.rsplit(':').take(2).take_while(|part| is_number(part)).collect();
        numbers.reverse();
        for (key, value) in
            ["Line", "Column"].into_iter().zip(numbers).chain(discriminator.map(|number| ("Disc", number)))
        {
            record.push_argument(key, value);
        }
    }
}

#[cfg(test)]
#[test]
fn no_wording_is_hidden_by_an_earlier_one() {
    for table in [table(Dialect::Llvm), table(Dialect::Gcc)] {
        for (index, wording) in table.iter().enumerate() {
            let example = wording.phrase.example();
            let first = table.iter().position(|other| other.phrase.read(&example).is_some());
            assert_eq!(first, Some(index), "{example}");
        }
    }
}
