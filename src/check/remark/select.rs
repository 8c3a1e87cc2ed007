//! Decides whether a record satisfies a query.
//!
//! Text formats leave fields out, and people misspell values, so a term has more than two answers. A record that
//! might match never counts as a match, and never lets a negative check pass.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::query::{Field, Query, Term, number};
use super::values::Comparer;
use crate::cancel::Cancel;
use crate::check::error::CheckError;
use crate::check::options::Options;
use crate::check::pattern::model::Prepared;
use crate::check::pattern::variables::{Value, Values};
use crate::check::regex::MatchError;
use crate::check::syntax::terms::Comparison;
use crate::remarks::names::{Declarations, Symbol};
use crate::remarks::{Dialect, KNOWN_KEYS, Record};
use crate::spelling::Likeness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// Only a spelling stands in the way.
    Near,
    /// The record's format does not carry the field.
    Unknown,
    Yes,
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub enum Selected<'a> {
    Found(Option<usize>),
    Invalid(Vec<CheckError<'a>>),
}

/// A query in use. Terms that use no variable of an earlier term are prepared once.
pub struct Ready<'q, 'a> {
    pub query: &'q Query<'a>,
    prepared: Vec<Option<Prepared<'a>>>,
    /// What the variables were before the record in hand defined them.
    shadowed: Vec<(&'a [u8], Option<Value<'a>>)>,
    pub errors: Vec<CheckError<'a>>,
    is_negative: bool,
    /// The terms that some record of the input matches exactly. A value near such a one is simply another value.
    well_spelt: Vec<usize>,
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
    comparer: Comparer<'o>,
}

/// The values that a record has for a term's key, or `None` if its format cannot say.
pub fn field_values<'r>(term: &'r Term, record: &'r Record) -> Option<impl Iterator<Item = Cow<'r, str>>> {
    let count = |value: Option<u64>| value.map(|value| Cow::Owned(value.to_string()));
    let is_complete = record.dialect.is_complete();
    let (own, is_carried) = match term.field {
        Field::Pass => (record.pass().map(Cow::from), record.dialect == Dialect::Mlir),
        Field::Name => (record.name().map(Cow::from), is_complete),
        Field::Function => (record.function().map(Cow::from), is_complete),
        Field::File => (record.location().map(|at| at.file.into()), true),
        Field::Line => (count(record.location().map(|at| at.line.into())), true),
        Field::Column => (count(record.location().map(|at| at.column.into())), true),
        Field::Hotness => (count(record.hotness), true),
        Field::Message => (Some(record.message().into()), true),
        // Decoding recovers the named arguments, but not how the rest was cut into `String`s.
        Field::Argument => {
            (None, is_complete || (record.decoded && term.key != "String") || record.argument(term.key).is_some())
        }
    };
    let arguments = record.arguments().filter(|(key, _)| term.field == Field::Argument && *key == term.key);
    (own.is_some() || is_carried).then(|| own.into_iter().chain(arguments.map(|(_, value)| value.into())))
}

/// How to write a term so that it matches a record.
pub fn spelling_of(term: &Term, record: &Record) -> String {
    let value = field_values(term, record).and_then(|mut found| found.next()).unwrap_or_default();
    match term.field {
        _ if !term.names_a_function() => value.split_whitespace().collect::<Vec<_>>().join(" "),
        _ if term.text.contains(&b'(') || term.text.contains(&b'<') => Symbol::parse(&value).readable.clone(),
        _ => Symbol::parse(&value).name.bare(),
    }
}

impl<'o> Selector<'o> {
    pub fn new(options: &'o Options, cancel: &Cancel, declarations: Declarations) -> Self {
        Self { comparer: Comparer { options, cancel: cancel.clone(), declarations } }
    }

    pub fn ready<'q, 'a>(&self, query: &'q Query<'a>, values: &Values<'a>) -> Result<Ready<'q, 'a>, MatchError> {
        let mut ready = Ready {
            query,
            prepared: Vec::new(),
            shadowed: Vec::new(),
            errors: Vec::new(),
            is_negative: false,
            well_spelt: Vec::new(),
        };
        let mut after_definition = false;
        for term in &query.terms {
            let late = after_definition && term.value.substitutions().next().is_some();
            let prepared = (!late).then(|| self.prepare(term, values)).transpose()?;
            if let Some(Prepared::Invalid(errors)) = &prepared {
                ready.errors.extend_from_slice(errors);
            }
            ready.prepared.push(prepared);
            after_definition |= !term.value.definitions().is_empty();
        }
        Ok(ready)
    }

    fn prepare<'a>(&self, term: &Term<'a>, values: &Values<'a>) -> Result<Prepared<'a>, MatchError> {
        let prepared = term.value.prepare(values, self.comparer.options.ignore_case)?;
        Ok(match prepared.as_text() {
            Some(text) if term.comparison.is_numeric() && number(text).is_none() => {
                Prepared::Invalid(vec![CheckError::new(term.text, format!("'{}' is not a number", text.as_bstr()))])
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
    ) -> Result<Selected<'a>, MatchError> {
        let mut ready = self.ready(query, values)?;
        ready.is_negative = negative;
        let mut doubt = None;
        for index in range {
            if !ready.errors.is_empty() {
                break;
            }
            if index % 1024 == 0 && self.comparer.cancel.is_requested() {
                return Err(MatchError::Cancelled);
            }
            let record = &records[index];
            let mut answer = self.answer(&mut ready, record, values)?;
            // A near name settles a positive check only through `!=`.
            let may_matter = negative || query.terms.iter().any(|term| term.comparison == Comparison::NotEqual);
            if answer == Answer::Near && doubt.is_none() && may_matter {
                doubt = self.misspelling(&mut ready, record, records, values)?;
                answer = self.answer(&mut ready, record, values)?;
            }
            if answer == Answer::Yes {
                return Ok(Selected::Found(Some(index)));
            }
            ready.undo_definitions(values);
            if answer == Answer::Unknown && doubt.is_none() {
                doubt = Some(undecidable(query, record, negative));
            }
        }
        ready.errors.extend(doubt);
        Ok(if ready.errors.is_empty() { Selected::Found(None) } else { Selected::Invalid(ready.errors) })
    }

    /// Looks into the terms that nearly match `record`. It is a slip if no record of the input matches any exactly.
    fn misspelling<'a>(
        &self,
        ready: &mut Ready<'_, 'a>,
        record: &Record,
        records: &[Record],
        values: &mut Values<'a>,
    ) -> Result<Option<CheckError<'a>>, MatchError> {
        let mut slip = None;
        for (index, term) in ready.query.terms.iter().enumerate() {
            if self.term_answer(ready, index, record, values)? != Answer::Near {
                continue;
            }
            let exact = if term.comparison == Comparison::Equal { Answer::Yes } else { Answer::No };
            let has_key = |other: &&Record| field_values(term, other).is_some_and(|mut found| found.next().is_some());
            let mut others = records.iter().filter(has_key);
            if others.any(|other| self.term_answer(ready, index, other, values) == Ok(exact)) {
                ready.well_spelt.push(index);
            } else if slip.is_none() {
                let (written, meant) = (ready.with_value(index), spelling_of(term, record));
                let advice = "If not, write the value as a regex between ^ and $";
                slip = Some(CheckError::new(
                    term.text,
                    format!("no remark has {written}; did you mean '{meant}'? {advice}"),
                ));
            }
        }
        ready.undo_definitions(values);
        let is_still_near = self.answer(ready, record, values)? == Answer::Near;
        ready.undo_definitions(values);
        Ok(slip.filter(|_| is_still_near))
    }

    /// The weakest answer of any term. Variables stay defined until [`Ready::undo_definitions`].
    pub fn answer<'a>(
        &self,
        ready: &mut Ready<'_, 'a>,
        record: &Record,
        values: &mut Values<'a>,
    ) -> Result<Answer, MatchError> {
        let mut answer = kind_answer(ready.query, record);
        for index in 0..ready.query.terms.len() {
            if answer == Answer::No {
                break;
            }
            answer = answer.min(self.term_answer(ready, index, record, values)?);
        }
        Ok(answer)
    }

    pub fn term_answer<'a>(
        &self,
        ready: &mut Ready<'_, 'a>,
        index: usize,
        record: &Record,
        values: &mut Values<'a>,
    ) -> Result<Answer, MatchError> {
        let term = &ready.query.terms[index];
        let late;
        let wanted = match &ready.prepared[index] {
            Some(prepared) => prepared,
            None => {
                late = self.prepare(term, values)?;
                &late
            }
        };
        if let Prepared::Invalid(errors) = wanted {
            ready.errors.extend_from_slice(errors);
            return Ok(Answer::No);
        }
        let Some(found) = field_values(term, record) else { return Ok(could_hold(term, wanted, record)) };
        if term.comparison.is_numeric() {
            let bound = wanted.as_text().and_then(number);
            let holds = |value: Cow<str>| {
                number(value.as_bytes()).zip(bound).is_some_and(|(a, b)| compare(term.comparison, a, b))
            };
            return Ok(found.into_iter().any(holds).into());
        }
        let (is_equality, is_well_spelt) = (term.comparison == Comparison::Equal, ready.well_spelt.contains(&index));
        let mut closest = None;
        for value in found {
            let finds_near_text = ready.is_negative && is_equality && !is_well_spelt;
            let (likeness, captured) = self.comparer.compare(term, wanted, &value, finds_near_text)?;
            closest = closest.max(Some(likeness));
            if likeness == Likeness::Same {
                for (definition, text) in term.value.definitions().iter().zip(captured) {
                    match definition.value(text.into()) {
                        Ok(value) => {
                            ready.shadowed.push((definition.name, values.replace(definition.name, Some(value))))
                        }
                        Err(error) => ready.errors.push(error),
                    }
                }
                break;
            }
        }
        Ok(match closest {
            None => Answer::No,
            Some(Likeness::Same) => is_equality.into(),
            Some(Likeness::Unknown) => Answer::Unknown,
            Some(Likeness::Near) if !is_well_spelt => Answer::Near,
            Some(Likeness::Near | Likeness::Different) => (!is_equality).into(),
        })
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

/// A message is its arguments joined, so one that lacks the wanted text cannot have such an argument. Some passes add
/// arguments that they do not print, but none with a known key.
fn could_hold(term: &Term, wanted: &Prepared, record: &Record) -> Answer {
    let message = record.message();
    let is_printed = KNOWN_KEYS.contains(&term.key) && record.dialect != Dialect::Gcc;
    let is_ruled_out = match wanted.as_text().map(ByteSlice::to_str_lossy) {
        Some(name)
            if term.field == Field::Argument && term.names_a_function() && term.comparison == Comparison::Equal =>
        {
            let symbol = Symbol::parse(&name);
            let is_mentioned = |text: &str| text.to_lowercase().contains(&symbol.name.last_word().to_lowercase());
            !is_mentioned(message) && !is_mentioned(&record.readable_message())
        }
        _ if term.field != Field::Argument || !is_printed => false,
        _ if term.comparison.is_numeric() => !message.bytes().any(|byte| byte.is_ascii_digit()),
        Some(text) if term.comparison == Comparison::Equal => !message.to_lowercase().contains(&text.to_lowercase()),
        _ => false,
    };
    if is_ruled_out { Answer::No } else { Answer::Unknown }
}

/// The error for a record that only what it leaves out keeps from being judged.
pub fn undecidable<'a>(query: &Query<'a>, record: &Record, negative: bool) -> CheckError<'a> {
    let doubt = if negative { "cannot rule out" } else { "cannot judge" };
    let format = record.dialect.describe();
    let lacks = |key: &str| format!("{format} does not carry its '{key}'; check YAML or bitstream remarks instead");
    let is_on_clone = |term: &&Term| {
        term.names_a_function()
            && field_values(term, record).into_iter().flatten().any(|name| !Symbol::parse(&name).clone.is_empty())
    };
    let unknown = query.terms.iter().find(|term| field_values(term, record).is_none());
    let (at, cause) = match (unknown, query.terms.iter().find(is_on_clone)) {
        (Some(term), _) => (term.text, lacks(term.key)),
        (None, Some(term)) if record.kind.is_some() => (
            term.text,
            format!("a clone's name has no scope or parameters; write {}={}", term.key, spelling_of(term, record)),
        ),
        _ => (query.text, lacks("kind")),
    };
    CheckError::new(at, format!("{doubt} the remark \"{record}\", because {cause}"))
}
