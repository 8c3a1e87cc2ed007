//! Queries as a filter over a stream of records, for `--where`.

use super::query::{Field, Query};
use super::select::{Answer, Ready, Selector, spelling_of, undecidable};
use super::validate::Survey;
use crate::cancel::Cancel;
use crate::check::options::Options;
use crate::check::pattern::compile::PatternParser;
use crate::check::pattern::variables::Values;
use crate::check::syntax::terms::Comparison;
use crate::remarks::Record;
use crate::remarks::names::Declarations;

/// A query, with what the records so far have shown of each term that names something.
struct Alternative<'q, 'a> {
    ready: Ready<'q, 'a>,
    /// The terms that no record has satisfied, each with any near spelling.
    unmet: Vec<(usize, Option<String>)>,
}

/// Runs `read` with a test for the records that any of the queries selects. Like a check, it is an error if terms are
/// mistyped, or if a record's format leaves the answer open. So is naming a function, file or pass that is absent.
pub fn with_filter<R>(
    queries: &[String],
    read: impl FnOnce(&mut dyn FnMut(&Record) -> bool) -> R,
) -> Result<R, String> {
    let options = Options::default();
    let queries = queries.iter().map(|terms| {
        let query = Query::parse(terms.as_bytes(), None, &mut PatternParser::new(&options));
        query.map_err(|error| error.message.to_string())
    });
    let queries = queries.collect::<Result<Vec<_>, _>>()?;
    let (selector, mut values) =
        (Selector::new(&options, &Cancel::default(), Declarations::default()), Values::default());
    let choices = queries.iter().map(|query| Alternative::new(query, &selector, &values));
    let mut choices = choices.collect::<Result<Vec<_>, _>>()?;
    let (mut survey, mut error) = (Survey::default(), None);
    let result = read(&mut |record| {
        survey.add(record);
        let mut is_selected = false;
        for choice in &mut choices {
            match choice.selects(record, &selector, &mut values) {
                Ok(selects) => is_selected |= selects,
                Err(cause) => _ = error.get_or_insert(cause),
            }
        }
        is_selected
    });
    if survey.records == 0 {
        return Ok(result);
    }
    for query in &queries {
        survey
            .admit(query)
            .and_then(|()| survey.admit_as_exclusion(query))
            .map_err(|error| error.message.to_string())?;
    }
    error.or_else(|| choices.iter().find_map(Alternative::absence)).map_or(Ok(result), Err)
}

impl<'q, 'a> Alternative<'q, 'a> {
    fn new(query: &'q Query<'a>, selector: &Selector, values: &Values<'a>) -> Result<Self, String> {
        let names_something = |&index: &usize| {
            let term = &query.terms[index];
            let is_named = term.names_a_function() || matches!(term.field, Field::File | Field::Pass | Field::Name);
            is_named && term.comparison == Comparison::Equal && term.value.substitutions().next().is_none()
        };
        let unmet = (0..query.terms.len()).filter(names_something).map(|index| (index, None)).collect();
        Ok(Self { ready: selector.ready(query, values).map_err(|error| error.to_string())?, unmet })
    }

    fn selects(&mut self, record: &Record, selector: &Selector, values: &mut Values<'a>) -> Result<bool, String> {
        let ready = &mut self.ready;
        self.unmet.retain_mut(|(index, near)| {
            let answer = selector.term_answer(ready, *index, record, values);
            if answer == Ok(Answer::Near) {
                near.get_or_insert_with(|| spelling_of(&ready.query.terms[*index], record));
            }
            answer != Ok(Answer::Yes)
        });
        let answer = selector.answer(ready, record, values);
        ready.undo_definitions(values);
        let error = ready.errors.drain(..).next();
        match answer.map_err(|error| error.to_string())? {
            Answer::Unknown => Err(undecidable(ready.query, record, false).message.to_string()),
            answer => error.map_or(Ok(answer == Answer::Yes), |error| Err(error.message.to_string())),
        }
    }

    fn absence(&self) -> Option<String> {
        let (index, near) = self.unmet.first()?;
        let advice = near.as_ref().map(|near| format!("; did you mean '{near}'?")).unwrap_or_default();
        Some(format!("no remark has {}{advice}", self.ready.with_value(*index)))
    }
}
