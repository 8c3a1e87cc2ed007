//! Decides whether a record satisfies a query.
//!
//! Text formats leave fields out, so a term has three answers. A record that might match never counts as a match,
//! and never lets a negative check pass.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::query::{Comparison, Field, Query, Term, number};
use crate::cancel::Cancel;
use crate::check::ere::{Budget, Halt, Searcher};
use crate::check::options::Options;
use crate::check::pattern::Prepared;
use crate::check::problem::Problem;
use crate::check::variables::{Value, Values};
use crate::remarks::{Record, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// The record's format does not carry the field.
    Unknown,
    Yes,
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub enum Selection<'a> {
    Found(Option<usize>),
    Invalid(Vec<Problem<'a>>),
}

/// A query in use. Terms that use no variable of an earlier term are prepared once.
pub struct Ready<'q, 'a> {
    pub query: &'q Query<'a>,
    prepared: Vec<Option<Prepared<'a>>>,
    /// What the variables were before the record in hand defined them.
    shadowed: Vec<(&'a [u8], Option<Value<'a>>)>,
    pub problems: Vec<Problem<'a>>,
}

impl<'a> Ready<'_, 'a> {
    /// A term as written, or with what its variables stand for if that is all that its value holds.
    pub fn with_value(&self, index: usize) -> String {
        let term = &self.query.terms[index];
        let value = self.prepared[index].as_ref().filter(|_| term.value.substitutions().next().is_some());
        match value.and_then(Prepared::as_text) {
            Some(value) => format!("{}{}{}", term.key, term.comparison.spelling(), value.as_bstr()),
            None => term.text.to_str_lossy().into(),
        }
    }

    pub fn undo_definitions(&mut self, values: &mut Values<'a>) {
        while let Some((name, value)) = self.shadowed.pop() {
            values.replace(name, value);
        }
    }
}

pub struct Selector<'o> {
    options: &'o Options,
    cancel: Cancel,
}

/// The values that a record has for a term's key, or `None` if its format cannot say.
pub fn field_values<'r>(term: &'r Term, record: &'r Record) -> Option<impl Iterator<Item = Cow<'r, str>>> {
    let count = |value: Option<u64>| value.map(|value| Cow::Owned(value.to_string()));
    let (own, always_carried) = match term.field {
        Field::Pass => (record.pass().map(Cow::from), false),
        Field::Name => (record.name().map(Cow::from), false),
        Field::Function => (record.function().map(Cow::from), false),
        Field::File => (record.location().map(|at| at.file.into()), true),
        Field::Line => (count(record.location().map(|at| at.line.into())), true),
        Field::Column => (count(record.location().map(|at| at.column.into())), true),
        Field::Hotness => (count(record.hotness), true),
        Field::Message => (Some(record.message().into()), true),
        // Decoding recovers the named arguments, but not how the rest was cut into `String`s.
        Field::Argument => (None, record.decoded && term.key != "String"),
    };
    let arguments = record.arguments().filter(|(key, _)| term.field == Field::Argument && *key == term.key);
    (own.is_some() || always_carried || record.dialect.is_complete())
        .then(|| own.into_iter().chain(arguments.map(|(_, value)| value.into())))
}

impl<'o> Selector<'o> {
    pub fn new(options: &'o Options, cancel: &Cancel) -> Self {
        Self { options, cancel: cancel.clone() }
    }

    pub fn ready<'q, 'a>(&self, query: &'q Query<'a>, values: &Values<'a>) -> Result<Ready<'q, 'a>, Halt> {
        let mut ready = Ready { query, prepared: Vec::new(), shadowed: Vec::new(), problems: Vec::new() };
        let mut after_definition = false;
        for term in &query.terms {
            let late = after_definition && term.value.substitutions().next().is_some();
            let prepared = (!late).then(|| self.prepare(term, values)).transpose()?;
            if let Some(Prepared::Invalid(problems)) = &prepared {
                ready.problems.extend_from_slice(problems);
            }
            ready.prepared.push(prepared);
            after_definition |= !term.value.definitions().is_empty();
        }
        Ok(ready)
    }

    fn prepare<'a>(&self, term: &Term<'a>, values: &Values<'a>) -> Result<Prepared<'a>, Halt> {
        let prepared = term.value.prepare(values, self.options.ignore_case)?;
        Ok(match prepared.as_text() {
            Some(text) if term.comparison.is_numeric() && number(text).is_none() => {
                Prepared::Invalid(vec![Problem::new(term.text, format!("'{}' is not a number", text.as_bstr()))])
            }
            _ => prepared,
        })
    }

    /// The first of `records[range]` that matches, with the query's variables defined from it.
    pub fn first<'a>(
        &self,
        query: &Query<'a>,
        records: &[Record],
        range: Range<usize>,
        negative: bool,
        values: &mut Values<'a>,
    ) -> Result<Selection<'a>, Halt> {
        let mut ready = self.ready(query, values)?;
        let mut undecided = None;
        for index in range {
            if !ready.problems.is_empty() {
                break;
            }
            if index % 1024 == 0 && self.cancel.is_requested() {
                return Err(Halt::Cancelled);
            }
            let answer = self.answer(&mut ready, &records[index], values)?;
            if answer == Answer::Yes {
                return Ok(Selection::Found(Some(index)));
            }
            ready.undo_definitions(values);
            undecided = undecided.or((answer == Answer::Unknown).then_some(index));
        }
        ready.problems.extend(undecided.map(|index| undecidable(query, &records[index], negative)));
        Ok(if ready.problems.is_empty() { Selection::Found(None) } else { Selection::Invalid(ready.problems) })
    }

    /// The weakest answer of any term. Variables stay defined until [`Ready::undo_definitions`].
    pub fn answer<'a>(
        &self,
        ready: &mut Ready<'_, 'a>,
        record: &Record,
        values: &mut Values<'a>,
    ) -> Result<Answer, Halt> {
        let mut answer = kind_answer(ready.query, record);
        for index in 0..ready.query.terms.len() {
            if answer == Answer::No {
                break;
            }
            answer = answer.min(self.term_answer(ready, index, record, values)?);
        }
        Ok(answer)
    }

    pub(super) fn term_answer<'a>(
        &self,
        ready: &mut Ready<'_, 'a>,
        index: usize,
        record: &Record,
        values: &mut Values<'a>,
    ) -> Result<Answer, Halt> {
        let term = &ready.query.terms[index];
        let late;
        let wanted = match &ready.prepared[index] {
            Some(prepared) => prepared,
            None => {
                late = self.prepare(term, values)?;
                &late
            }
        };
        if let Prepared::Invalid(problems) = wanted {
            ready.problems.extend_from_slice(problems);
            return Ok(Answer::No);
        }
        let Some(found) = field_values(term, record) else { return Ok(could_hold(term, wanted, record)) };
        let mut present = false;
        for value in found {
            present = true;
            if term.comparison.is_numeric() {
                if number(value.as_bytes())
                    .zip(wanted.as_text().and_then(number))
                    .is_some_and(|(a, b)| compare(term.comparison, a, b))
                {
                    return Ok(Answer::Yes);
                }
            } else if let Some(captured) = self.equals(term, wanted, &value)? {
                for (definition, text) in term.value.definitions().iter().zip(captured) {
                    match definition.value(text.into()) {
                        Ok(value) => {
                            ready.shadowed.push((definition.name, values.replace(definition.name, Some(value))))
                        }
                        Err(problem) => ready.problems.push(problem),
                    }
                }
                return Ok((term.comparison == Comparison::Equal).into());
            }
        }
        Ok((present && term.comparison == Comparison::NotEqual).into())
    }

    /// If any spelling of `value` matches as a whole, returns the text of each variable that the term defines.
    fn equals(&self, term: &Term, wanted: &Prepared, value: &str) -> Result<Option<Vec<Vec<u8>>>, Halt> {
        let demangled = names::demangle(value);
        let message = (term.field == Field::Message).then(|| names::demangle_all(value));
        let symbols = demangled.iter().flat_map(|names| [&*names.full, &names.without_parameters, &names.bare]);
        let path = if term.field == Field::File { value } else { "" };
        let path_ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        for spelling in [value].into_iter().chain(symbols).chain(path_ends).chain(message.as_deref()) {
            let text = self.comparable(spelling);
            let (text, fold_case) = (text.as_bytes(), self.options.ignore_case);
            if let Some(wanted) = wanted.as_text() {
                if text == wanted || (fold_case && text.eq_ignore_ascii_case(wanted)) {
                    return Ok(Some(Vec::new()));
                }
                continue;
            }
            let mut searcher = Searcher::new(text, fold_case, Budget::for_bytes(text.len(), self.cancel.clone()));
            if let Some(found) =
                wanted.find(&mut searcher, 0..text.len())?.filter(|found| found.range.len() == text.len())
            {
                let captured = term
                    .value
                    .definitions()
                    .iter()
                    .map(|d| text.get(found.groups[d.group].clone()).unwrap_or_default().to_vec());
                return Ok(Some(captured.collect()));
            }
        }
        Ok(None)
    }

    /// A check line cannot hold a newline, and its blanks are collapsed, so a value gets the same treatment.
    fn comparable<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.options.strict_whitespace {
            if text.contains('\n') { text.replace('\n', " ").into() } else { text.into() }
        } else if text.contains(['\n', '\t']) || text.contains("  ") {
            text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into()
        } else {
            text.into()
        }
    }
}

pub(super) fn kind_answer(query: &Query, record: &Record) -> Answer {
    match (query.kind, record.kind) {
        (None, _) => Answer::Yes,
        (_, None) => Answer::Unknown,
        (wanted, found) => (wanted == found).into(),
    }
}

fn compare(comparison: Comparison, found: f64, wanted: f64) -> bool {
    match comparison {
        Comparison::Less => found < wanted,
        Comparison::AtMost => found <= wanted,
        Comparison::Greater => found > wanted,
        _ => found >= wanted,
    }
}

/// A message is its arguments joined, so one that lacks the wanted text cannot have such an argument.
fn could_hold(term: &Term, wanted: &Prepared, record: &Record) -> Answer {
    let message = record.message();
    let ruled_out = match wanted.as_text() {
        _ if term.field != Field::Argument => false,
        _ if term.comparison.is_numeric() => !message.bytes().any(|byte| byte.is_ascii_digit()),
        Some(text) if term.comparison == Comparison::Equal => ![message, &record.readable_message()]
            .iter()
            .any(|m| m.to_ascii_lowercase().as_bytes().contains_str(text.to_ascii_lowercase())),
        _ => false,
    };
    if ruled_out { Answer::No } else { Answer::Unknown }
}

/// The error for a record that only its missing fields keep from being judged.
pub fn undecidable<'a>(query: &Query<'a>, record: &Record, negative: bool) -> Problem<'a> {
    let term = query.terms.iter().find(|term| field_values(term, record).is_none());
    let (at, key) = term.map_or((query.text, "kind"), |term| (term.text, term.key));
    let doubt = if negative { "cannot rule out" } else { "cannot judge" };
    let format = record.dialect.describe();
    Problem::new(
        at,
        format!(
            "{doubt} the remark \"{record}\", because {format} does not carry its '{key}'; check YAML or bitstream remarks instead"
        ),
    )
}
