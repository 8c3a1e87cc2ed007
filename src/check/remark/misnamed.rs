//! Refuses a negative remark check on a name that is nearly right, which would pass for ever.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::query::Term;
use crate::check::error::CheckError;
use crate::check::pattern::template::{is_word_part, words};
use crate::check::syntax::directives::first_remark_modifier;
use crate::remarks::Record;
use crate::remarks::names::{Declarations, Symbol, likeness};
use crate::spelling::{self, Likeness};

/// The names of an input's remarks and functions.
#[derive(Default)]
pub struct KnownNames<'r> {
    remarks: BTreeSet<&'r str>,
    /// By their last part, such as `f` for `n::f<int>(int)`.
    functions: BTreeMap<String, BTreeSet<&'r str>>,
    declarations: Declarations,
    /// The last parts of those that the compiler had a body for. A library's `calloc` is no slip for `malloc`.
    defined: BTreeSet<String>,
    /// The words of the check file outside its remark checks, since it is often the source too.
    in_source: BTreeSet<&'r [u8]>,
}

impl<'r> KnownNames<'r> {
    pub fn of(records: &'r [Record], check_text: &'r [u8]) -> Self {
        let declarations = Declarations::of(&check_text.to_str_lossy());
        // A source that pastes tokens has names that it never spells.
        let check_text = if check_text.contains_str("##") { b"" } else { check_text };
        let source = check_text.lines().map(|line| &line[..first_remark_modifier(line).unwrap_or(line.len())]);
        let mut names = Self {
            remarks: records.iter().filter_map(Record::name).collect(),
            in_source: source.flat_map(words).collect(),
            declarations,
            ..Self::default()
        };
        let symbols = records.iter().flat_map(|record| {
            [(record.function(), true), (record.argument("Callee"), record.name() != Some("NoDefinition"))]
        });
        let symbols: BTreeSet<_> = symbols.filter_map(|(symbol, is_defined)| Some((symbol?, is_defined))).collect();
        for (symbol, is_defined) in symbols {
            let last = Symbol::parse(symbol).name.last_word().to_owned();
            names.defined.extend(is_defined.then(|| last.clone()));
            names.functions.entry(last).or_default().insert(symbol);
        }
        names
    }

    pub fn admit<'a>(&self, term: &Term<'a>) -> Result<(), CheckError<'a>> {
        let Some(wanted) = term.literal().map(ByteSlice::to_str_lossy) else { return Ok(()) };
        let near = match term.key {
            "name" if !self.remarks.contains(&*wanted) => {
                spelling::nearest(&wanted, self.remarks.iter().copied()).map(String::from)
            }
            _ if term.names_a_function() => {
                let wanted = Symbol::parse(&wanted);
                self.with_namespace(&wanted)
                    .or_else(|| self.respelt(&wanted))
                    .map(|near| Symbol::parse(near).name.bare())
            }
            _ => None,
        };
        let complaint =
            |near| format!("no remark has {}={wanted}; did you mean '{near}'? If not, write it as a regex", term.key);
        near.map_or(Ok(()), |near| Err(CheckError::new(term.text, complaint(near))))
    }

    /// A function of the input that `wanted` names but for its scopes, unless it names another in full.
    fn with_namespace(&self, wanted: &Symbol) -> Option<&str> {
        let alike = self.functions.get(wanted.name.last_word()).filter(|_| !wanted.base.contains(['(', '<']))?;
        let compared = alike.iter().map(|found| (likeness(wanted, &Symbol::parse(found), &self.declarations), *found));
        compared
            .rev()
            .max_by_key(|(likeness, _)| *likeness)
            .filter(|(best, _)| *best == Likeness::Near)
            .map(|(_, found)| found)
    }

    /// A function may rightly have no remarks, so only a name that the source lacks, beside one that it has, is a slip.
    fn respelt(&self, wanted: &Symbol) -> Option<&str> {
        let (name, is_in_source) = (wanted.name.last_word(), |name: &str| self.in_source.contains(name.as_bytes()));
        let is_plain_word = name.len() > 3 && name.bytes().all(is_word_part);
        if !is_plain_word || self.functions.contains_key(name) || is_in_source(name) {
            return None;
        }
        let known = self.defined.iter().map(String::as_str);
        let near = spelling::nearest(name, known.filter(|near| is_in_source(near)))?;
        self.functions[near].first().filter(|_| spelling::have_same_digits(name, near)).copied()
    }
}
