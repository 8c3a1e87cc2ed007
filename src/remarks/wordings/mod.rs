//! Turns a remark's text into the fields that its YAML has, in each wording that compilers have used.

mod gcc;
mod llvm;
mod template;

use super::record::{Dialect, Kind, Record};
use template::Template;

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

pub use gcc::PASSES as GCC_PASSES;

struct Wording {
    kind: Kind,
    pass: &'static str,
    /// Empty where the text does not say.
    name: &'static str,
    template: Template,
    /// Whether the text shows every argument that the record has.
    is_complete: bool,
}

const fn wording(kind: Kind, pass: &'static str, name: &'static str, text: &'static str) -> Wording {
    Wording { kind, pass, name, template: Template::new(text), is_complete: true }
}

const fn partial(kind: Kind, pass: &'static str, name: &'static str, text: &'static str) -> Wording {
    Wording { kind, pass, name, template: Template::new(text), is_complete: false }
}

fn table(dialect: Dialect) -> &'static [Wording] {
    if dialect == Dialect::Gcc { &gcc::WORDINGS } else { &llvm::WORDINGS }
}

/// Fills in what `message` says and the record lacks. Returns whether the wording is a known one.
pub fn decode(message: &str, record: &mut Record) -> bool {
    let mut wordings = table(record.dialect).iter();
    let Some((wording, arguments)) = wordings.find_map(|wording| Some((wording, wording.template.read(message)?)))
    else {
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
    let is_worded = |wording: &&Wording| wording.template.read(record.message()).is_some();
    if let Some(wording) = record.pass().is_none().then(|| llvm::WORDINGS.iter().find(is_worded)).flatten() {
        record.set_pass(wording.pass);
    }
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
            let example = wording.template.example();
            let first = table.iter().position(|other| other.template.read(&example).is_some());
            assert_eq!(first, Some(index), "{example}");
        }
    }
}
