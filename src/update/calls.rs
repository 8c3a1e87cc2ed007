//! Tells whether a call's remark could be taken for that of another call of the same function.

use std::cell::OnceCell;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::edits::{Document, byte_regex};
use super::meaning::Meaning;
use super::output::Output;

#[derive(Default)]
struct Counts {
    /// How often the test's program has the name before a parenthesis: once for its definition, and once a call.
    mentions: usize,
    inlined: usize,
    missed: usize,
}

#[derive(Default)]
pub struct Calls(OnceCell<HashMap<Vec<u8>, Counts>>);

impl Calls {
    /// Whether every call of a function, as far as the test and its output show, has the same fate.
    pub fn fare_alike(&self, callee: &[u8], document: &Document, output: &Output) -> bool {
        let counts = self.0.get_or_init(|| count(document, output));
        counts.get(callee).is_none_or(|found| {
            found.inlined.min(found.missed) == 0 && found.mentions <= 1 + found.inlined + found.missed
        })
    }
}

fn count(document: &Document, output: &Output) -> HashMap<Vec<u8>, Counts> {
    let mut counts = HashMap::<Vec<u8>, Counts>::default();
    for found in byte_regex(r"(\w+)\(").captures_iter(document.bytes) {
        counts.entry(found[1].into()).or_default().mentions += 1;
    }
    for (number, line) in output
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.text.contains_str("inlined") || line.text.starts_with(b"--- !"))
    {
        let meaning = match line.text.starts_with(b"--- !") {
            true => {
                Meaning::of(&bstr::join("\n", output.lines[output.record_from(number)].iter().map(|line| line.text)))
            }
            false => line.wording().meaning.clone(),
        };
        if let Some((callee, is_made)) = meaning.callee().zip(meaning.is_made()) {
            let own = counts.entry(callee.into()).or_default();
            *if is_made { &mut own.inlined } else { &mut own.missed } += 1;
        }
    }
    counts
}
