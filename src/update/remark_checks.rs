//! Updates `{REMARK}` checks. They state decisions, so little about them is wording.

use bstr::ByteSlice;

use super::first_checks::value;
use super::meaning::EXACT;
use super::sameness::{differ_only_in_punctuation, doubt};
use crate::check::remark::query::{Field, Query};
use crate::check::remark::select::field_values;
use crate::remarks::decision::Width;
use crate::remarks::{Kind, Record};

/// How likely it is that a query was written for a record that fails some of its terms.
pub fn likeness(query: &Query, record: &Record, failing: &[usize]) -> f64 {
    let is_other_kind = query.kind.is_some_and(|kind| Some(kind) != record.kind);
    let is_analysis = |kind| kind == Some(Kind::Analysis);
    let is_other_remark =
        failing.iter().any(|&term| query.terms[term].field == Field::Pass || query.terms[term].names_a_site());
    match failing.len() + usize::from(is_other_kind) {
        _ if is_other_remark || (is_other_kind && is_analysis(query.kind) != is_analysis(record.kind)) => 0.0,
        0 => EXACT,
        differences => 0.6 + 0.3 / differences as f64,
    }
}

/// The query with the record's kind and values, and why that may be another decision.
pub fn restate(query: &Query, record: &Record, failing: &[usize]) -> Option<(Vec<u8>, Option<&'static str>)> {
    let kind = query.kind.and(record.kind);
    let mut is_decision = kind != query.kind;
    let mut terms: Vec<Vec<u8>> = kind.map(|kind| kind.name().into()).into_iter().collect();
    for (index, term) in query.terms.iter().enumerate() {
        let found = field_values(term, record).and_then(|mut values| values.next());
        match found {
            _ if !failing.contains(&index) => terms.push(term.text.into()),
            None if kind != query.kind => {}
            None => return None,
            Some(found) => {
                let old = term.literal();
                is_decision |= match term.field {
                    _ if old.is_none() => true,
                    Field::Message => {
                        let output = format!("remark: a.c:1:1: {found}");
                        doubt(old.unwrap_or_default(), found.as_bytes(), output.as_bytes()).is_some()
                    }
                    _ if old.is_some_and(|old| differ_only_in_punctuation(old, found.as_bytes())) => false,
                    // With no kind, a value such as the cost may be all that stated the decision.
                    _ if query.kind.is_none() => true,
                    _ if term.key == "VectorizationFactor" => {
                        Width::is_narrower(Width::parse(&found), old.and_then(|old| Width::parse(&old.to_str_lossy())))
                    }
                    _ => !["Cost", "Threshold", "Line", "Column", "hotness"].contains(&term.key),
                };
                // The key stays as it was spelt, and a bound stays a bound.
                let key = term.text.split(|mark| b"<>=!".contains(mark)).next().unwrap_or_default().as_bstr();
                let bound = term.comparison.spelling().trim_end_matches('=').trim_start_matches('!');
                terms.push(format!("{key}{bound}={}", value(&found)).into());
            }
        }
    }
    Some((bstr::join(" ", terms), is_decision.then_some("the compiler now decides otherwise")))
}
