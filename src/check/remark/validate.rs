//! Refuses a remark check that could not fail on this input, such as one with a mistyped key.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::misnamed::KnownNames;
use super::query::{Field, OWN_FIELDS, Query, Term};
use crate::check::error::CheckError;
use crate::check::file::{Body, CheckFile};
use crate::check::input::Input;
use crate::check::syntax::directives::DirectiveKind;
use crate::check::syntax::terms::Comparison;
use crate::remarks::{Dialect, GCC_PASSES, KNOWN_KEYS, Record};
use crate::spelling;

/// Passes whose names are worth suggesting even when the input has none of their remarks.
const WELL_KNOWN_PASSES: [&str; 4] = ["inline", "loop-vectorize", "slp-vectorizer", "loop-unroll"];

/// A key that repeats does so early in a record.
const KEYS_COMPARED: usize = 32;

/// What some records carry.
#[derive(Default)]
struct Carried {
    keys: BTreeSet<String>,
    dialect: Dialect,
}

/// What the records of an input carry, in all and for each pass.
#[derive(Default)]
pub struct Survey {
    all: Carried,
    by_pass: BTreeMap<String, Carried>,
    pub records: usize,
    /// The keys that one record has had twice.
    repeated: BTreeSet<String>,
}

impl Survey {
    pub fn add(&mut self, record: &Record) {
        self.records += 1;
        for (index, (key, _)) in record.arguments().enumerate().take(KEYS_COMPARED) {
            if !self.repeated.contains(key) && record.arguments().take(index).any(|(earlier, _)| earlier == key) {
                self.repeated.insert(key.to_owned());
            }
        }
        let located = record.location().is_some();
        let present = [
            record.pass().is_some(),
            record.name().is_some(),
            record.function().is_some(),
            located,
            located,
            located,
            record.hotness.is_some(),
            true,
        ];
        let own = OWN_FIELDS.iter().zip(present).filter(|(_, present)| *present).map(|((key, _), _)| *key);
        let pass = record.pass().unwrap_or_default();
        if !self.by_pass.contains_key(pass) {
            self.by_pass.insert(pass.to_owned(), Carried::default());
        }
        let Some(of_pass) = self.by_pass.get_mut(pass) else { return };
        (of_pass.dialect, self.all.dialect) = (record.dialect, record.dialect);
        for key in own.chain(record.arguments().map(|(key, _)| key)) {
            if !of_pass.keys.contains(key) {
                of_pass.keys.insert(key.to_owned());
                self.all.keys.insert(key.to_owned());
            }
        }
    }

    pub fn admit<'a>(&self, query: &Query<'a>) -> Result<(), CheckError<'a>> {
        let mut carried = &self.all;
        if let Some(term) = query.pass() {
            let pass = term.literal().unwrap_or_default().to_str_lossy();
            let candidates = || self.by_pass.keys().map(String::as_str).chain(WELL_KNOWN_PASSES);
            let longer = || {
                candidates().find(|other| {
                    other.split('-').any(|part| part == pass || (pass.len() > 3 && part.starts_with(&*pass)))
                })
            };
            if let Some(of_pass) = self.by_pass.get(&*pass) {
                carried = of_pass;
            } else if self.all.dialect == Dialect::Gcc && !GCC_PASSES.contains(&&*pass) {
                return Err(CheckError::new(
                    term.text,
                    format!("gcc's remarks have only the passes {}", GCC_PASSES.join(", ")),
                ));
            } else if let Some(near) =
                spelling::nearest(&pass, candidates()).or_else(longer).filter(|_| !WELL_KNOWN_PASSES.contains(&&*pass))
            {
                return Err(CheckError::new(
                    term.text,
                    format!("no remark is from pass '{pass}'; did you mean '{near}'?"),
                ));
            }
        }
        for term in query.terms.iter().filter(|term| !carried.keys.contains(term.key)) {
            if let Some(complaint) = self.complaint(term, carried, query) {
                return Err(CheckError::new(term.text, complaint));
            }
        }
        Ok(())
    }

    /// Refuses the terms that no remark could satisfy, in a query that is to rule remarks out or to select them.
    pub fn admit_as_exclusion<'a>(&self, query: &Query<'a>) -> Result<(), CheckError<'a>> {
        let is_demand = |term: &&Term| term.comparison == Comparison::Equal && term.value.definitions().is_empty();
        let demands: Vec<_> = query.terms.iter().filter(is_demand).collect();
        for (index, term) in demands.iter().enumerate() {
            let key = term.key;
            let value = |term: &Term| {
                term.text[key.len()..]
                    .trim_start_with(|mark| "=\"'".contains(mark))
                    .trim_end_with(|mark| "\"'".contains(mark))
                    .to_str_lossy()
                    .into_owned()
            };
            let plain = term.value.plain_text();
            let is_prose = matches!(term.field, Field::Argument | Field::Message) && !term.names_a_function();
            let is_quoted = term.text.ends_with(b"\"") || term.text.ends_with(b"'");
            if plain.contains(&b'|') && !plain.contains_str("operator|") && !(is_prose && is_quoted) {
                let message = format!("'|' is plain text outside a regex; write {key}={{{{{}}}}}", value(term));
                return Err(CheckError::new(term.text, message));
            }
            let before_parameters = plain.split(|byte| b"(<".contains(byte)).next().unwrap_or_default();
            if !is_prose
                && before_parameters.contains(&b'*')
                && !plain.contains_str("operator")
                && !plain.contains(&b'(')
            {
                let regex = value(term).replace(".*", "*").replace('*', "{{.*}}");
                return Err(CheckError::new(
                    term.text,
                    format!("'*' is plain text outside a regex; write {key}={regex}"),
                ));
            }
            if let Some(earlier) =
                demands[..index].iter().find(|earlier| earlier.key == key && !self.repeated.contains(key))
            {
                let either = format!("{key}={{{{{}|{}}}}}", value(earlier), value(term));
                let message = format!(
                    "a remark has one '{key}', and it would have to match both terms; for either, write {either}"
                );
                return Err(CheckError::new(term.text, message));
            }
        }
        Ok(())
    }

    /// What is wrong with a term whose key none of the relevant records has.
    fn complaint(&self, term: &Term, carried: &Carried, query: &Query) -> Option<String> {
        let key = term.key;
        let cannot_carry = || {
            format!(
                "{} does not carry '{key}' for these remarks; check YAML or bitstream remarks instead",
                carried.dialect.describe()
            )
        };
        match term.field {
            Field::Argument => {
                let in_input = spelling::nearest(key, carried.keys.iter().map(String::as_str));
                let is_known = KNOWN_KEYS.contains(&key);
                // A known key that only resembles an own field, as `Line` does, may simply be absent.
                let in_input = in_input.filter(|near| {
                    !is_known || !OWN_FIELDS.iter().any(|(own, _)| own == near) || !carried.keys.contains("Callee")
                });
                let in_general = || {
                    spelling::nearest(key, OWN_FIELDS.map(|(own, _)| own).into_iter().chain(KNOWN_KEYS))
                        .or(["fn", "fun", "func"].contains(&&*key.to_ascii_lowercase()).then_some("function"))
                        .filter(|_| !is_known)
                };
                match in_input.or_else(in_general) {
                    Some(near) => Some(format!(
                        "no remark {}has the key '{key}'; did you mean '{near}'?",
                        query.pass().map_or("", |_| "of this pass ")
                    )),
                    None => (self.records > 0 && !is_known && !carried.dialect.is_complete()).then(cannot_carry),
                }
            }
            _ if self.records == 0 => None,
            Field::File | Field::Line | Field::Column => (!self.all.keys.contains(key))
                .then(|| "no remark has a source location; compile with debug information".into()),
            Field::Hotness => (!self.all.keys.contains(key))
                .then(|| "no remark has a hotness; compile with a profile and ask for hotness".into()),
            _ if carried.dialect.is_complete() => Some(format!("none of these remarks has a '{key}'")),
            _ => Some(cannot_carry()),
        }
    }
}

pub fn validate<'a>(file: &CheckFile<'a>, input: &Input) -> Result<(), CheckError<'a>> {
    let (options, check_text) = (file.options, &file.sources.file.text);
    let (mut survey, names) = (Survey::default(), LazyCell::new(|| KnownNames::of(&input.records, check_text)));
    input.records.iter().for_each(|record| survey.add(record));
    for directive in &file.directives {
        let Body::Remark(query) = &directive.body else { continue };
        if survey.records == 0 && !options.allow_empty {
            let other_way = if directive.header.kind == DirectiveKind::Not { ", or pass --allow-empty" } else { "" };
            let message = format!("'{}' holds no remarks; ask the compiler for them{other_way}", input.source.name);
            return Err(CheckError::new(directive.text, message));
        }
        survey.admit(query)?;
        if directive.header.kind == DirectiveKind::Not {
            survey.admit_as_exclusion(query)?;
            query.terms.iter().try_for_each(|term| names.admit(term))?;
        }
    }
    Ok(())
}
