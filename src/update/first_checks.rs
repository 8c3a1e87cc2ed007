//! Writes `{REMARK}` checks for a test that calls FileCheck and has no checks yet.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::edits::{Change, Document};
use crate::check::syntax::SyntaxTree;
use crate::remarks::decision::{Decision, decision_pass};
use crate::remarks::names::Symbol;
use crate::remarks::passes::{INLINE, VECTORIZE};
use crate::remarks::{Kind, Record};
use crate::tools::filecheck::Recording;

/// Passes whose many small remarks would bury the decisions that a test is about.
const INCIDENTAL: [&str; 7] = ["gvn", "licm", "regalloc", "slp-vectorizer", "TTI", "sdagisel", "transform-warning"];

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
        return Some(Change::left(
            1,
            "the test has no checks, and its output has no passed or missed remark to write one for",
        ));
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

fn decisions(records: &[Record], document: &Document) -> Vec<NewCheck> {
    let decided = || records.iter().filter(|record| Decision::of(record).is_some());
    // Calls into the standard library would tie a test to one version of it.
    let is_main = |record: &&Record| {
        !INCIDENTAL.contains(&record.pass().unwrap_or_default())
            && record.name() != Some("NoDefinition")
            && !record.argument("Callee").is_some_and(|callee| Symbol::parse(callee).is_library())
    };
    let has_main = decided().any(|record| is_main(&record));
    // Each success gets a check, so that losing one of two shows. A miss may be reported again on each visit.
    let mut misses = HashSet::default();
    let is_news = |record: &&Record| {
        let place = record.location().map(|at| (at.line, at.column));
        Decision::of(record).is_some_and(|decision| decision.is_made)
            || misses.insert((decision(record, document), place))
    };
    decided()
        .filter(|record| is_main(record) || !has_main)
        .filter(is_news)
        .map(|record| decision(record, document))
        .collect()
}

fn decision(record: &Record, document: &Document) -> NewCheck {
    let is_call = decision_pass(record) == Some(INLINE);
    let mut terms = vec![("pass", record.pass())];
    if is_call {
        terms.extend(["Callee", "Caller"].map(|key| (key, record.argument(key))));
    } else {
        // The name tells a vectorized loop from one that was only interleaved.
        let is_named = record.kind == Some(Kind::Passed) || decision_pass(record) != Some(VECTORIZE);
        terms.extend([("name", record.name().filter(|_| is_named)), ("function", record.function())]);
    }
    let terms: String = terms
        .into_iter()
        .filter_map(|(key, found)| Some(format!(" {key}={}", value(&Symbol::parse(found?).short()))))
        .collect();
    let here = record.location().filter(|at| {
        !is_call && at.line > 0 && at.file.rsplit('/').next().map(str::as_bytes) == Some(document.file_name())
    });
    (format!("{}{terms}", record.kind.map_or("", Kind::name)), here.map(|at| at.line))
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
