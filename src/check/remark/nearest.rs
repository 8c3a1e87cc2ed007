//! Explains a remark check that found nothing: the records nearest to it, and how each differs.

use std::ops::Range;

use super::query::{Field, Query};
use super::select::{Answer, Ready, Selector, field_values, kind_answer};
use crate::check::pattern::variables::Values;
use crate::check::regex::MatchError;
use crate::remarks::{Kind, Record, names};

const SHOWN: usize = 3;
/// Records this much further away than the nearest are still shown.
const SPREAD: usize = 2;

#[derive(Debug)]
pub struct Hint {
    /// The record's number in the input.
    pub record: usize,
    pub differences: String,
    /// For a missed optimization, the numbers of the analyses that explain it.
    pub reasons: Vec<usize>,
}

impl Selector<'_> {
    pub fn nearest<'a>(
        &self,
        query: &Query<'a>,
        records: &[Record],
        searched: Range<usize>,
        values: &mut Values<'a>,
    ) -> Result<Vec<Hint>, MatchError> {
        let mut ready = self.ready(query, values)?;
        // Each with its distance, its number and the terms that it fails.
        let mut best: Vec<(usize, usize, Vec<usize>)> = Vec::new();
        for (index, record) in records.iter().enumerate() {
            let mut failing = Vec::new();
            for term in 0..query.terms.len() {
                if self.term_answer(&mut ready, term, record, values)? != Answer::Yes {
                    failing.push(term);
                }
            }
            ready.undo_definitions(values);
            let distance = distance(query, record, &failing) + usize::from(!searched.contains(&index));
            best.insert(best.partition_point(|&(other, ..)| other <= distance), (distance, index, failing));
            best.truncate(SHOWN);
        }
        let closest = best.first().map_or(0, |&(distance, ..)| distance);
        let mut hints: Vec<Hint> = Vec::new();
        for (_, index, failing) in best.into_iter().filter(|&(distance, ..)| distance <= closest + SPREAD) {
            let record = &records[index];
            let explains = |&earlier: &usize| record.kind == Some(Kind::Missed) && records[earlier].explains(record);
            let reasons = (0..index).rev().take_while(explains).take(SHOWN).collect();
            if !hints.iter().any(|hint| hint.reasons.contains(&index)) {
                let differences = differences(&ready, record, &failing);
                hints.push(Hint { record: index, differences, reasons });
            }
        }
        Ok(hints)
    }
}

/// Another pass or site is a different subject, while the opposite kind at the same site is the very thing to show.
fn distance(query: &Query, record: &Record, failing: &[usize]) -> usize {
    let weight = |&term: &usize| match query.terms[term].field {
        Field::Pass => 100,
        _ if query.terms[term].names_a_site() => 40,
        Field::Argument if field_values(&query.terms[term], record).is_some_and(|mut found| found.next().is_none()) => {
            3
        }
        _ => 8,
    };
    let kind = match record.kind {
        _ if kind_answer(query, record) == Answer::Yes => 0,
        Some(Kind::Analysis) => 3,
        _ => 2,
    };
    kind + failing.iter().map(weight).sum::<usize>()
}

fn differences(ready: &Ready, record: &Record, failing: &[usize]) -> String {
    let query = ready.query;
    let kind = query.kind.filter(|_| kind_answer(query, record) != Answer::Yes);
    let kind =
        kind.map(|wanted| format!("kind is {}, not {}", record.kind.map_or("unknown", Kind::name), wanted.name()));
    let terms = failing.iter().map(|&index| {
        let term = &query.terms[index];
        match field_values(term, record).and_then(|mut found| found.next()) {
            Some(_) if term.field == Field::Message => "message differs".to_owned(),
            Some(found) => format!("{} is {}, wanted {}", term.key, names::readable(&found), ready.with_value(index)),
            None => format!("no {}", term.key),
        }
    });
    let all: Vec<_> = kind.into_iter().chain(terms).collect();
    if all.is_empty() { "matches, but is out of order or taken by another check".into() } else { all.join("; ") }
}
