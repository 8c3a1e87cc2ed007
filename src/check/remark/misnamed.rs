//! Refuses a negative remark check on a name that is nearly right, which would pass for ever.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::query::Term;
use crate::check::problem::Problem;
use crate::check::scan::first_remark_modifier;
use crate::check::template::{is_word_part, words};
use crate::remarks::Record;
use crate::remarks::names::demangle;
use crate::spelling;

/// The names of an input's remarks and functions.
#[derive(Default)]
pub struct Names<'r> {
    remarks: BTreeSet<&'r str>,
    /// By their last part, such as `f` for `n::f<int>(int)`.
    functions: BTreeMap<String, BTreeSet<String>>,
    /// The last parts of those that the compiler had a body for. A library's `calloc` is no slip for `malloc`.
    defined: BTreeSet<String>,
    /// The words of the check file outside its remark checks, since it is often the source too.
    in_source: BTreeSet<&'r [u8]>,
}

fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or_default()
}

impl<'r> Names<'r> {
    pub fn of(records: &'r [Record], check_text: &'r [u8]) -> Self {
        // A source that pastes tokens has names that it never spells.
        let check_text = if check_text.contains_str("##") { b"" } else { check_text };
        let source = check_text.lines().map(|line| &line[..first_remark_modifier(line).unwrap_or(line.len())]);
        let mut names = Self {
            remarks: records.iter().filter_map(Record::name).collect(),
            in_source: source.flat_map(words).collect(),
            ..Self::default()
        };
        let symbols = records.iter().flat_map(|record| {
            [(record.function(), true), (record.argument("Callee"), record.name() != Some("NoDefinition"))]
        });
        let symbols: BTreeSet<_> = symbols.filter_map(|(symbol, is_defined)| Some((symbol?, is_defined))).collect();
        for (symbol, is_defined) in symbols {
            let bare = demangle(symbol).map_or(symbol.into(), |demangled| demangled.bare.clone());
            names.defined.extend(is_defined.then(|| last_part(&bare).into()));
            names.functions.entry(last_part(&bare).into()).or_default().insert(bare);
        }
        names
    }

    pub fn admit<'a>(&self, term: &Term<'a>) -> Result<(), Problem<'a>> {
        let Some(wanted) = term.literal().map(ByteSlice::to_str_lossy) else { return Ok(()) };
        let near = match term.key {
            "name" if !self.remarks.contains(&*wanted) => spelling::nearest(&wanted, self.remarks.iter().copied()),
            "function" | "Callee" | "Caller" => self.with_namespace(&wanted).or_else(|| self.respelt(&wanted)),
            _ => None,
        };
        let complaint =
            |near| format!("no remark has {}={wanted}; did you mean '{near}'? If not, write it as a regex", term.key);
        near.map_or(Ok(()), |near| Err(Problem::new(term.text, complaint(near))))
    }

    fn with_namespace(&self, wanted: &str) -> Option<&str> {
        let mut alike = self.functions.get(last_part(wanted)).filter(|alike| !alike.contains(wanted))?.iter();
        alike.find(|name| name.strip_suffix(wanted).is_some_and(|scope| scope.ends_with("::"))).map(String::as_str)
    }

    /// A function may rightly have no remarks, so only a name that the source lacks, beside one that it has, is a slip.
    fn respelt(&self, wanted: &str) -> Option<&str> {
        let (name, is_in_source) = (last_part(wanted), |name: &str| self.in_source.contains(name.as_bytes()));
        let is_plain_word = name.len() > 3 && name.bytes().all(is_word_part);
        if !is_plain_word || self.functions.contains_key(name) || is_in_source(name) {
            return None;
        }
        let known = self.defined.iter().map(String::as_str);
        let near = spelling::nearest(name, known.filter(|near| is_in_source(near)))?;
        self.functions[near].first().filter(|_| spelling::have_same_digits(name, near)).map(String::as_str)
    }
}
