//! Runs a check file's directives over an input, in order and label by label.

use std::ops::Range;

use bstr::ByteSlice;

use super::nearest;
use super::trace::{Attempt, Checked, MatchResult};
use crate::cancel::Cancel;
use crate::check::error::CheckError;
use crate::check::file::{Body, CheckFile, Directive};
use crate::check::input::Input;
use crate::check::options::{Detail, Options};
use crate::check::pattern::model::Prepared;
use crate::check::pattern::variables::{LINE, Value, Values};
use crate::check::regex::{Budget, Found, MatchError, Searcher};
use crate::check::remark::nearest::Hint;
use crate::check::remark::select::{Selected, Selector};
use crate::check::remark::validate::validate;
use crate::check::syntax::directives::DirectiveKind;
use crate::remarks::names::Declarations;
use crate::{limits, shortage};

/// The error is for a check that could not be carried out, as opposed to one that failed.
pub fn check<'a>(file: &'a CheckFile<'a>, input: &'a Input, cancel: &Cancel) -> Result<Checked<'a>, CheckError<'a>> {
    if file.has_remark_checks() {
        validate(file, input)?;
    }
    let mut matcher = Matcher::new(file, input, cancel);
    if let Err(error) = matcher.run() {
        shortage::note(error);
        return Err(CheckError {
            at: matcher.current.map(|directive| directive.text),
            ..CheckError::unplaced(error.to_string())
        });
    }
    Ok(Checked { file, options: file.options, sources: file.sources, input, trace: matcher.trace })
}

/// Why a block of directives ended early.
pub enum BlockEnd {
    /// A directive failed, and the trace says how.
    Failed,
    Aborted(MatchError),
}

impl From<MatchError> for BlockEnd {
    fn from(error: MatchError) -> Self {
        Self::Aborted(error)
    }
}

pub struct Matcher<'a> {
    pub file: &'a CheckFile<'a>,
    input: &'a Input,
    pub options: &'a Options,
    searcher: Searcher<'a>,
    pub selector: Selector<'a>,
    pub values: Values<'a>,
    /// The implicit NOTs that use no variable, which are prepared once for all their searches.
    constant_nots: Vec<Option<Prepared<'a>>>,
    pub trace: Vec<Attempt<'a>>,
    /// The directive in hand, to blame for a halt.
    pub current: Option<&'a Directive<'a>>,
}

/// One search for one directive.
pub struct Search<'a> {
    pub directive: &'a Directive<'a>,
    pub range: Range<usize>,
    pub found: Option<Found>,
    pub repetition: u32,
}

impl<'a> Matcher<'a> {
    pub fn new(file: &'a CheckFile<'a>, input: &'a Input, cancel: &Cancel) -> Self {
        let (options, check_text) = (file.options, &file.sources.file.text[..]);
        let budget = Budget::for_bytes(input.source.text.len() + check_text.len(), cancel.clone());
        let declarations = Declarations::of(&if input.records.is_empty() { b"" } else { check_text }.to_str_lossy());
        Self {
            file,
            input,
            options,
            searcher: Searcher::new(&input.source.text, options.ignore_case, budget),
            selector: Selector::new(options, cancel, declarations),
            values: file.predefined.clone(),
            constant_nots: file.implicit_nots.iter().map(|_| None).collect(),
            trace: Vec::new(),
            current: None,
        }
    }

    /// Labels cut the input into blocks first, so a failure in one block does not hide the next.
    fn run(&mut self) -> Result<(), MatchError> {
        let (mut start, length) = (0, self.input.source.text.len());
        let blocks = self.file.directives.split_inclusive(|directive| directive.header.kind == DirectiveKind::Label);
        for (index, block) in blocks.enumerate() {
            let label = block.last().filter(|last| last.header.kind == DirectiveKind::Label);
            let end = match label.map(|label| self.repeated(label, start..length)) {
                None => length,
                Some(Ok(found)) => found.end,
                Some(Err(BlockEnd::Failed)) => break,
                Some(Err(BlockEnd::Aborted(error))) => return Err(error),
            };
            if index > 0 && self.options.var_scope {
                self.values.forget_locals();
            }
            if let Err(BlockEnd::Aborted(error)) = self.block(block, start..end) {
                return Err(error);
            }
            start = end;
        }
        Ok(())
    }

    fn block(&mut self, directives: &'a [Directive<'a>], mut range: Range<usize>) -> Result<(), BlockEnd> {
        for step in directives.split_inclusive(|directive| !directive.is_unordered()) {
            let Some((positive, lead)) = step.split_last() else { continue };
            let (start, nots) = self.unordered(lead, range.clone())?;
            let found = self.repeated(positive, start..range.end)?;
            if !self.is_in_place(positive, start..found.start) {
                let search = Search { directive: positive, range: start..range.end, found: None, repetition: 1 };
                self.record_bare(&search, MatchResult::Misplaced(found))?;
                return Err(BlockEnd::Failed);
            }
            self.forbid(nots, start..found.start)?;
            range.start = found.end;
        }
        Ok(())
    }

    /// Matches a positive directive as many times as it asks, and returns the span of all the matches.
    fn repeated(&mut self, directive: &'a Directive<'a>, mut range: Range<usize>) -> Result<Range<usize>, BlockEnd> {
        let (mut first_start, mut prepared) = (None, None);
        for repetition in 1..=directive.header.count {
            let search = self.require(directive, range.clone(), repetition, &mut prepared)?;
            let found = self.report_match(&search, Detail::Matches)?;
            first_start.get_or_insert(found.start);
            let is_stuck =
                found.end == range.start && directive.patterns().all(|pattern| pattern.definitions().is_empty());
            if is_stuck && self.options.detail == Detail::Failures {
                break;
            }
            range.start = found.end;
        }
        Ok(first_start.unwrap_or(range.start)..range.start)
    }

    fn is_in_place(&self, directive: &Directive, gap: Range<usize>) -> bool {
        let breaks = || line_breaks(&self.input.source.text[gap.clone()]).take(2).count();
        match (directive.header.kind, &directive.body) {
            (DirectiveKind::Next, Body::Remark(_)) => self.input.records_in(&gap).is_empty(),
            (DirectiveKind::Next | DirectiveKind::Empty, _) => breaks() == 1,
            (DirectiveKind::Same, _) => breaks() == 0,
            _ => true,
        }
    }

    /// Searches for a directive that must match, and records the failure if it does not.
    pub fn require(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
        repetition: u32,
        prepared: &mut Option<Prepared<'a>>,
    ) -> Result<Search<'a>, BlockEnd> {
        let mut search = Search { directive, range, found: None, repetition };
        match self.search(&mut search, prepared) {
            Ok(()) if search.found.is_some() => return Ok(search),
            Ok(()) => {
                let hints = self.remark_hints(&search)?;
                self.record(&search, MatchResult::Missing(hints))?;
            }
            Err(BlockEnd::Failed) => {}
            Err(error) => return Err(error),
        }
        if let (Body::Text(pattern), Some(attempt)) = (&directive.body, self.trace.last_mut()) {
            let guess = nearest::intended_match(&pattern.example(), &self.input.source.text[search.range.clone()]);
            attempt.guess = guess.map(|offset| search.range.start + offset);
        }
        Err(BlockEnd::Failed)
    }

    fn remark_hints(&mut self, search: &Search<'a>) -> Result<Vec<Hint>, MatchError> {
        let Body::Remark(query) = &search.directive.body else { return Ok(Vec::new()) };
        let searched = self.input.records_in(&search.range);
        self.selector.nearest(query, &self.input.records, searched, &mut self.values)
    }

    /// Tries every NOT line, so that each failure shows.
    pub fn forbid(&mut self, nots: Nots<'a>, range: Range<usize>) -> Result<(), BlockEnd> {
        let implicit = if nots.with_implicit { &self.file.implicit_nots[..] } else { &[] };
        let mut result = Ok(());
        for (index, directive) in implicit.iter().chain(nots.written).enumerate() {
            let is_constant =
                index < implicit.len() && directive.patterns().all(|p| p.substitutions().next().is_none());
            let mut prepared = if is_constant { self.constant_nots[index].take() } else { None };
            let mut search = Search { directive, range: range.clone(), found: None, repetition: 1 };
            match (self.search(&mut search, &mut prepared), &search.found) {
                (Err(BlockEnd::Failed), _) => result = Err(BlockEnd::Failed),
                (Err(error), _) => return Err(error),
                (Ok(()), Some(found)) => {
                    self.record(&search, MatchResult::Forbidden(found.range.clone()))?;
                    result = Err(BlockEnd::Failed);
                }
                (Ok(()), None) if self.options.detail == Detail::Everything => {
                    self.record(&search, MatchResult::Absent)?
                }
                (Ok(()), None) => {}
            }
            if is_constant {
                self.constant_nots[index] = prepared;
            }
        }
        result
    }

    /// Fills in `search.found` and defines the pattern's variables. Fails only if the pattern cannot be used.
    /// `prepared` carries the pattern over to a further search for the same directive.
    pub fn search(&mut self, search: &mut Search<'a>, prepared: &mut Option<Prepared<'a>>) -> Result<(), BlockEnd> {
        let directive = search.directive;
        self.current = Some(directive);
        let uses_variables = directive.patterns().any(|pattern| pattern.substitutions().next().is_some());
        if let Some(line) = directive.line().filter(|_| uses_variables) {
            self.values.set(LINE, Value::Number(line.into()));
        }
        let pattern = match &directive.body {
            _ if directive.header.kind == DirectiveKind::End => {
                search.found = Some(Found { range: search.range.end..search.range.end, groups: Vec::new() });
                return Ok(());
            }
            Body::Remark(query) => {
                let records = self.input.records_in(&search.range);
                let negative = directive.header.kind == DirectiveKind::Not;
                return match self.selector.first(query, &self.input.records, records, negative, &mut self.values)? {
                    Selected::Invalid(errors) => self.reject(search, errors),
                    Selected::Found(index) => {
                        // A label can end the range inside a record.
                        let within = |span: &Range<usize>| span.start..span.end.min(search.range.end);
                        search.found =
                            index.map(|index| Found { range: within(&self.input.spans[index]), groups: Vec::new() });
                        Ok(())
                    }
                };
            }
            Body::Text(pattern) => pattern,
        };
        let ready = match prepared.take() {
            Some(ready) => ready,
            None => pattern.prepare(&self.values, self.options.ignore_case)?,
        };
        if let Prepared::Invalid(errors) = ready {
            return self.reject(search, errors);
        }
        search.found = ready.find(&mut self.searcher, search.range.clone())?;
        if !uses_variables || pattern.definitions().is_empty() {
            *prepared = Some(ready);
        }
        let Some(found) = &mut search.found else { return Ok(()) };
        // An EMPTY's pattern starts with the newline before the empty line.
        found.range.start += usize::from(directive.header.kind == DirectiveKind::Empty);
        for definition in pattern.definitions() {
            let text = self.input.source.text.get(found.groups[definition.group].clone()).unwrap_or_default();
            match definition.value(text.into()) {
                Ok(value) => self.values.set(definition.name, value),
                Err(error) => return self.reject(search, vec![error]),
            }
        }
        Ok(())
    }

    fn reject(&mut self, search: &mut Search<'a>, errors: Vec<CheckError<'a>>) -> Result<(), BlockEnd> {
        search.found = None;
        self.record(search, MatchResult::Invalid(errors))?;
        Err(BlockEnd::Failed)
    }

    /// Records a successful search if the trace is at least as detailed as `level`, and returns the match.
    pub fn report_match(&mut self, search: &Search<'a>, level: Detail) -> Result<Range<usize>, MatchError> {
        let found = search.found.as_ref().map_or(search.range.clone(), |found| found.range.clone());
        let level = if search.directive.header.kind == DirectiveKind::End { Detail::Everything } else { level };
        if self.options.detail >= level {
            self.record(search, MatchResult::Matched(found.clone()))?;
        }
        Ok(found)
    }

    fn record(&mut self, search: &Search<'a>, outcome: MatchResult<'a>) -> Result<(), MatchError> {
        let substitutions = search.directive.patterns().flat_map(|pattern| pattern.substitutions());
        let substituted =
            substitutions.filter_map(|s| Some((s.text, s.value(&self.values, &mut Vec::new())?))).collect();
        let mut captured = Vec::new();
        if let (Body::Text(pattern), Some(found)) = (&search.directive.body, &search.found) {
            let definitions = pattern.definitions();
            let is_last =
                |index: usize| definitions[index + 1..].iter().all(|later| later.name != definitions[index].name);
            let mut visible: Vec<_> =
                (0..definitions.len()).filter(|&index| is_last(index)).map(|index| &definitions[index]).collect();
            visible.sort_by_key(|definition| {
                (found.groups[definition.group].start, definition.format.is_some(), definition.name)
            });
            captured.extend(visible.iter().map(|definition| (definition.name, found.groups[definition.group].clone())));
        }
        let attempt = self.record_bare(search, outcome)?;
        (attempt.substituted, attempt.captured) = (substituted, captured);
        Ok(())
    }

    /// Records an outcome without notes on variables.
    pub fn record_bare(
        &mut self,
        search: &Search<'a>,
        outcome: MatchResult<'a>,
    ) -> Result<&mut Attempt<'a>, MatchError> {
        if self.trace.len() == limits::TRACE_ENTRIES {
            return Err(MatchError::TraceTooLong);
        }
        let Search { directive, repetition, .. } = *search;
        let searched = search.range.clone();
        Ok(self.trace.push_mut(Attempt {
            directive,
            searched,
            outcome,
            guess: None,
            repetition,
            substituted: Vec::new(),
            captured: Vec::new(),
        }))
    }
}

/// NOT lines that wait for the next match to bound their range.
#[derive(Clone, Copy)]
pub struct Nots<'a> {
    /// LLVM puts `--implicit-check-not` only ahead of a directive's first DAG group.
    pub with_implicit: bool,
    pub written: &'a [Directive<'a>],
}

/// The offset after each line break, counting CR LF and LF CR as one.
pub fn line_breaks(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += memchr::memchr2(b'\n', b'\r', &text[at..])?;
        at += if matches!(text[at..], [b'\r', b'\n', ..] | [b'\n', b'\r', ..]) { 2 } else { 1 };
        Some(at)
    })
}
