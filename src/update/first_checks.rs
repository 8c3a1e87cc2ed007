//! Writes `{REMARK}` checks for a test that calls FileCheck and has no checks yet.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::edits::{Change, Document};
use crate::check::syntax::SyntaxTree;
use crate::remarks::Record;
use crate::remarks::decision::{Decision, Width, decision_pass};
use crate::remarks::names::Symbol;
use crate::remarks::passes::{INLINE, VECTORIZE};
use crate::tools::filecheck::Recording;

/// How many checks are written, unless more loops than this were vectorized.
const FEW: usize = 12;

/// A check's terms, and the line of this file that it is about.
type NewCheck = (String, Option<u32>);

pub fn changes(document: &Document, recordings: &[&Recording]) -> Option<Change> {
    let mut by_prefix: BTreeMap<&str, Vec<NewCheck>> = BTreeMap::new();
    for recording in
        recordings.iter().filter(|recording| SyntaxTree::parse(document.bytes, &recording.options).is_empty())
    {
        let seen = decisions(&recording.input.records().unwrap_or_default(), document);
        // Calls that share a prefix get the checks that hold for all of them.
        for prefix in recording.options.check_prefixes() {
            by_prefix
                .entry(prefix)
                .and_modify(|known| {
                    let mut left = seen.clone();
                    known.retain(|decision| {
                        left.iter().position(|other| other == decision).map(|at| left.remove(at)).is_some()
                    })
                })
                .or_insert_with(|| seen.clone());
        }
    }
    let last = document.line_count();
    if !by_prefix.is_empty() && by_prefix.values().all(Vec::is_empty) {
        return Some(Change::left(1, "the test has no checks, and its output shows no optimization to write one for"));
    }
    let leader = (1..=last)
        .find_map(|line| document.line(line).split_once_str("RUN:"))
        .map(|(leader, _)| leader.to_str_lossy())
        .unwrap_or_default();
    let mut added = vec![String::new()];
    for (prefix, (terms, line)) in
        by_prefix.iter().flat_map(|(prefix, decisions)| decisions.iter().map(move |decision| (prefix, decision)))
    {
        let place = line
            .map(|line| format!(" line=[[@LINE{:+}]]", i64::from(line) - (last + added.len() + 1) as i64))
            .unwrap_or_default();
        added.push(format!("{}{prefix}-DAG{{REMARK}}: {terms}{place}", leader.trim_start_matches('\u{feff}')));
    }
    let mut change = Change::at(last);
    change.edit(last).after = added.into_iter().map(String::into_bytes).collect();
    (!by_prefix.is_empty()).then_some(change)
}

/// What was optimized: loops first, then calls, or else whatever other passes did. Misses are not worth keeping.
fn decisions(records: &[Record], document: &Document) -> Vec<NewCheck> {
    let made = records.iter().filter(|record| Decision::of(record).is_some_and(|decision| decision.is_made));
    // Code of the standard library would tie a test to one version of it.
    let is_library = |name: Option<&str>| name.is_some_and(|name| Symbol::parse(name).is_library());
    let mut own: Vec<_> =
        made.filter(|record| !is_library(record.argument("Callee")) && !is_library(record.function())).collect();
    let rank = |record: &&Record| [VECTORIZE, INLINE].iter().position(|pass| decision_pass(record) == Some(pass));
    if own.iter().any(|record| rank(record).is_some()) {
        own.retain(|record| rank(record).is_some());
        own.sort_by_key(rank);
    }
    let mut checks: Vec<_> = own.iter().map(|record| decision(record, document)).collect();
    // A few copies each get a check, so that losing one shows. Of many, each loop and each callee gets one.
    if checks.len() > FEW {
        let (mut seen, mut records) = (HashSet::default(), own.iter());
        let callee = |record: &&Record| record.argument("Callee").map(|name| (Symbol::parse(name).short(), None));
        checks.retain(|check| seen.insert(records.next().and_then(callee).unwrap_or(check.clone())));
        checks.truncate(FEW.max(checks.iter().filter(|(terms, _)| terms.contains(VECTORIZE)).count()));
    }
    checks
}

fn decision(record: &Record, document: &Document) -> NewCheck {
    let is_call = decision_pass(record) == Some(INLINE);
    let mut terms = vec![("pass", record.pass())];
    if is_call {
        terms.extend(["Callee", "Caller"].map(|key| (key, record.argument(key))));
    } else {
        // The name tells a vectorized loop from one that was only interleaved.
        terms.extend([("name", record.name()), ("function", record.function())]);
    }
    let terms: String = terms
        .into_iter()
        .filter_map(|(key, found)| Some(format!(" {key}={}", value(&Symbol::parse(found?).short()))))
        .collect();
    let here = record.location().filter(|at| {
        !is_call && at.line > 0 && crate::remarks::paths::file_name(at.file).as_bytes() == document.file_name()
    });
    let width = match Decision::of(record).and_then(|decision| decision.width) {
        Some(Width::Lanes(lanes)) => format!(" VectorizationFactor>={lanes}"),
        Some(Width::Bytes(bytes)) => format!(" VectorBytes>={bytes}"),
        Some(scalable) => format!(" VectorizationFactor=\"{scalable}\""),
        None => String::new(),
    };
    (format!("passed{terms}{width}"), here.map(|at| at.line))
}

/// Text as a term's value.
pub fn value(text: &str) -> String {
    let needs_regex = |at: usize, c: char| c == '"' || ("{[<".contains(c) && text[at + 1..].starts_with(c));
    let plain: String = text
        .char_indices()
        .map(|(at, c)| if needs_regex(at, c) { format!("{{{{\\{c}}}}}") } else { c.into() })
        .collect();
    let plain = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    if plain.is_empty() || plain.contains([' ', '\'']) { format!("\"{plain}\"") } else { plain }
}
