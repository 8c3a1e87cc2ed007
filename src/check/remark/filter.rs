//! A query as a filter over a stream of records, for `--where`.

use super::query::Query;
use super::select::{Answer, Selector, undecidable};
use super::validate::Survey;
use crate::cancel::Cancel;
use crate::check::options::Options;
use crate::check::pattern_parser::PatternParser;
use crate::check::variables::Values;
use crate::remarks::Record;

/// Runs `read` with a test for records. Like a check, it is an error if the terms are mistyped, or if a record's
/// format leaves the answer open.
pub fn with_filter<R>(terms: &str, read: impl FnOnce(&mut dyn FnMut(&Record) -> bool) -> R) -> Result<R, String> {
    let options = Options::default();
    let query = Query::parse(terms.as_bytes(), None, &mut PatternParser::new(&options))
        .map_err(|problem| problem.message.to_string())?;
    let (selector, mut values) = (Selector::new(&options, &Cancel::default()), Values::default());
    let mut ready = selector.ready(&query, &values).map_err(|halt| halt.to_string())?;
    let (mut survey, mut error) = (Survey::default(), None);
    let result = read(&mut |record| {
        survey.add(record);
        let answer = selector.answer(&mut ready, record, &mut values);
        ready.undo_definitions(&mut values);
        if error.is_none() {
            error = match answer {
                Err(halt) => Some(halt.to_string()),
                Ok(Answer::Unknown) => Some(undecidable(&query, record, false).message.to_string()),
                Ok(_) => ready.problems.first().map(|problem| problem.message.to_string()),
            };
        }
        ready.problems.clear();
        answer == Ok(Answer::Yes)
    });
    survey.admit(&query).map_err(|problem| problem.message.to_string())?;
    error.map_or(Ok(result), Err)
}
