//! A failure in brief, for the runner's report: the check, beside the output nearest to it.

use bstr::ByteSlice;

use super::block_diff::{block_diff, excerpt};
use super::messages::{headline, line_between};
use crate::check::error::CheckError;
use crate::check::file::Body;
use crate::check::matching::nearest::closest_line;
use crate::check::matching::trace::{Attempt, Checked, MatchResult};
use crate::check::source::Sources;

#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    /// The check file and line, if the fault has one.
    pub place: Option<(String, usize)>,
    pub headline: String,
    /// Labelled lines, such as `check` and `nearest`.
    pub rows: Vec<(&'static str, String)>,
}

impl Diagnostic {
    pub fn of_error(sources: &Sources, error: &CheckError) -> Self {
        let headline = error.message.to_string().trim_start_matches("error: ").to_owned();
        Self { headline, ..error.at.map(|at| Self::at(sources, at)).unwrap_or_default() }
    }

    fn at(sources: &Sources, text: &[u8]) -> Self {
        let Some((source, offset)) = sources.locate(text) else { return Self::default() };
        let place = std::ptr::eq(source, &sources.file).then(|| (source.name.to_string(), source.line(offset)));
        Self { place, headline: String::new(), rows: vec![("check", excerpt(source, offset))] }
    }

    /// One finding for each failure in the trace.
    pub fn all<'a>(checked: &'a Checked) -> impl Iterator<Item = Self> + 'a {
        checked.trace.iter().filter(|attempt| attempt.failed()).map(|attempt| Self::of_attempt(checked, attempt))
    }

    fn of_attempt(checked: &Checked, attempt: &Attempt) -> Self {
        let input = &checked.input.source;
        let mut diagnostic = Self::at(checked.sources, attempt.directive.text);
        diagnostic.headline = headline(attempt, input).unwrap_or_default();
        let notes = attempt.substitution_notes().filter(|note| !note.starts_with("with \"@LINE"));
        diagnostic.rows.extend(notes.map(|note| ("", note)));
        let shown = |at: usize| match checked.input.spans.binary_search_by_key(&at, |span| span.start) {
            Ok(index) => checked.input.records[index].with_short_path(),
            Err(_) => format!("{}  (line {})", excerpt(input, at), input.line(at)),
        };
        let searched = attempt.searched.clone();
        match (&attempt.outcome, &attempt.directive.body) {
            (MatchResult::Missing(_) | MatchResult::Misplaced(_), Body::Text(_))
                if let Some(rows) = block_diff(checked, attempt) =>
            {
                diagnostic.rows.splice(..1.min(diagnostic.rows.len()), rows);
            }
            (MatchResult::Forbidden(found), _) => diagnostic.rows.push(("found", shown(found.start))),
            (MatchResult::Misplaced(found), _) => {
                let between = line_between(attempt, input, searched.start..found.start);
                diagnostic.rows.extend(between.map(|at| ("next", shown(at))));
                diagnostic.rows.push(("found", shown(found.start)));
            }
            (MatchResult::Missing(hints), Body::Remark(_)) => {
                for hint in hints {
                    let records = &checked.input.records;
                    diagnostic.rows.extend([
                        ("nearest", records[hint.record].with_short_path()),
                        ("differs", hint.differences.clone()),
                    ]);
                    diagnostic
                        .rows
                        .extend(hint.reasons.iter().map(|&reason| ("reason", records[reason].readable_message())));
                }
            }
            (MatchResult::Missing(_), Body::Text(pattern)) => {
                let wanted = pattern.plain_text();
                let ahead = closest_line(&wanted, &input.text, searched.clone()).or(attempt.guess);
                let first_text =
                    input.text[searched.clone()].find_not_byteset(b" \n").map(|offset| searched.start + offset);
                diagnostic.rows.push(match (ahead, first_text) {
                    (Some(at), _) => ("nearest", shown(at)),
                    (None, Some(at)) => ("output", shown(at)),
                    (None, None) => ("output", "nothing is left after the previous match".into()),
                });
                // The text may be there, but out of order.
                let anywhere = closest_line(&wanted, &input.text, 0..input.text.len());
                diagnostic.rows.extend(
                    anywhere.filter(|&at| input.line(at) < input.line(searched.start)).map(|at| ("earlier", shown(at))),
                );
            }
            (MatchResult::Invalid(errors), _) => {
                diagnostic.headline =
                    errors.iter().map(|error| error.message.to_string()).collect::<Vec<_>>().join("; ");
            }
            _ => {}
        }
        diagnostic
    }
}
