//! Compares the value in a term with one of a record's: as a function's name, as a path, or as text.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::query::{Field, Term, number};
use crate::cancel::Cancel;
use crate::check::options::Options;
use crate::check::pattern::model::Prepared;
use crate::check::regex::{Budget, MatchError, Searcher};
use crate::remarks::names::{self, Declarations, Symbol};
use crate::remarks::paths;
use crate::spelling::{self, Likeness};

/// How a value compares, and if it is the same, the text of each variable that the term defines.
pub type Compared = (Likeness, Vec<Vec<u8>>);

pub struct Comparer<'o> {
    pub options: &'o Options,
    pub cancel: Cancel,
    pub declarations: Declarations,
}

impl Comparer<'_> {
    /// Looking for near text is slow, so it is done only with `finds_near_text`.
    pub fn compare(
        &self,
        term: &Term,
        wanted: &Prepared,
        value: &str,
        finds_near_text: bool,
    ) -> Result<Compared, MatchError> {
        let is_name = term.names_a_function() || (term.field == Field::Argument && names::looks_mangled(value));
        let is_prose = finds_near_text && !is_name && matches!(term.field, Field::Argument | Field::Message);
        let Some(written) = wanted.as_text() else {
            return self.compare_regex(term, wanted, value, is_name, is_prose);
        };
        let written = written.to_str_lossy();
        let is_spelt = |spelling: &str| {
            let spelling = self.comparable(spelling);
            spelling == written || (self.options.ignore_case && spelling.eq_ignore_ascii_case(&written))
        };
        let likeness = if is_spelt(value) {
            Likeness::Same
        } else if is_name || term.field == Field::File {
            self.compare_structure(term, &written, value, is_name)
        } else {
            let readable = (term.field == Field::Message).then(|| names::demangle_all(value));
            let is_near = |value: &str| is_prose && written.split('|').any(|choice| is_near_text(choice, value));
            match readable {
                Some(readable) if is_spelt(&readable) => Likeness::Same,
                _ if is_near(value) || readable.is_some_and(|readable| is_near(&readable)) => Likeness::Near,
                _ => Likeness::Different,
            }
        };
        Ok((likeness, Vec::new()))
    }

    fn compare_structure(&self, term: &Term, written: &str, value: &str, is_name: bool) -> Likeness {
        let likeness = match is_name {
            true => names::likeness(&Symbol::parse(written), &Symbol::parse(value), &self.declarations),
            false => paths::likeness(written, value),
        };
        match likeness {
            Likeness::Near if self.options.ignore_case && is_name => {
                let is_same = Symbol::parse(value).spellings().iter().any(|name| name.eq_ignore_ascii_case(written));
                if is_same { Likeness::Same } else { Likeness::Near }
            }
            // A regex is how a check says that it means just this spelling.
            Likeness::Near if term.value.has_regex() => Likeness::Different,
            _ => likeness,
        }
    }

    /// A regex must match the whole of some spelling. One that matches only a part is near.
    fn compare_regex(
        &self,
        term: &Term,
        wanted: &Prepared,
        value: &str,
        is_name: bool,
        is_prose: bool,
    ) -> Result<Compared, MatchError> {
        let mut spellings = vec![value.to_owned()];
        match term.field {
            _ if is_name => spellings.extend(Symbol::parse(value).spellings()),
            Field::Message => spellings.push(names::demangle_all(value)),
            Field::File => {
                let parts = paths::components(value);
                spellings.extend((0..parts.len()).map(|first| parts[first..].join("/")));
            }
            _ => {}
        }
        let mut likeness = Likeness::Different;
        for spelling in &spellings {
            let text = self.comparable(spelling);
            let text = text.as_bytes();
            let mut searcher =
                Searcher::new(text, self.options.ignore_case, Budget::for_bytes(text.len(), self.cancel.clone()));
            let Some(found) = wanted.find(&mut searcher, 0..text.len())? else { continue };
            if found.range.len() == text.len() {
                let definitions = term.value.definitions().iter();
                let captured = definitions.map(|definition| text.get(found.groups[definition.group].clone()));
                return Ok((Likeness::Same, captured.map(|text| text.unwrap_or_default().to_vec()).collect()));
            }
            let lacks_scope = is_name && found.range.end == text.len() && text[..found.range.start].ends_with(b"::");
            if lacks_scope || (is_prose && !found.range.is_empty() && number(text).is_none()) {
                likeness = Likeness::Near;
            }
        }
        Ok((likeness, Vec::new()))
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

/// Whether `written` is the same number, some of the value's words in any case, or a slip away from it.
fn is_near_text(written: &str, value: &str) -> bool {
    if let (Some(wanted), Some(found)) = (number(written.as_bytes()), number(value.as_bytes())) {
        return wanted == found;
    }
    let words = |text: &str| -> Vec<String> {
        text.split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let (wanted, found) = (words(written), words(value));
    (!wanted.is_empty() && found.windows(wanted.len()).any(|run| run == wanted))
        || (written.len() > 3
            && spelling::nearest(written, [value]).is_some()
            && spelling::have_same_digits(written, value))
}
