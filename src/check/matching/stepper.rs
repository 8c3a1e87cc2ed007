//! Matches one directive at a time, wherever it is told to, for `--update`. Variables carry over as in a whole check.

use std::ops::Range;

use typed_arena::Arena;

use super::matcher::{Matcher, Search};
use crate::cancel::Cancel;
use crate::check::file::{Body, CheckFile, Directive, Origin, directive};
use crate::check::input::Input;
use crate::check::pattern::compile::PatternParser;
use crate::check::pattern::defines::define_all;
use crate::check::pattern::variables::{LINE, Value};
use crate::check::regex::{Budget, Searcher};
use crate::check::remark::query::Query;
use crate::check::remark::select::Answer;
use crate::check::source::Source;
use crate::check::syntax::directives::Header;
use crate::remarks::Record;

/// Holds the directives that are made on the way, since variables borrow their names from them.
#[derive(Default)]
pub struct Storage<'a> {
    texts: Arena<Vec<u8>>,
    directives: Arena<Directive<'a>>,
}

pub struct Stepper<'a> {
    matcher: Matcher<'a>,
    parser: PatternParser<'a, 'a>,
    storage: &'a Storage<'a>,
}

impl<'a> Stepper<'a> {
    pub fn new(file: &'a CheckFile<'a>, input: &'a Input, storage: &'a Storage<'a>) -> Self {
        let mut parser = PatternParser::new(file.options);
        _ = define_all(file.sources, &mut parser.names);
        Self { matcher: Matcher::new(file, input, &Cancel::default()), parser, storage }
    }

    /// `None` if the pattern is malformed.
    pub fn compile(&mut self, header: Header<'a>, pattern: &[u8], line: usize) -> Option<&'a Directive<'a>> {
        let options = self.matcher.options;
        let text = self.storage.texts.alloc(Source::normalized("", pattern.into(), options).text);
        let (directive, result) = directive(&mut self.parser, options, header, text, Origin::Line(line));
        result.ok().map(|()| &*self.storage.directives.alloc(directive))
    }

    /// The first match in `range` of the input. It defines the directive's variables.
    pub fn find(&mut self, directive: &'a Directive<'a>, range: Range<usize>) -> Option<Range<usize>> {
        let mut search = Search { directive, range: range.start.min(range.end)..range.end, found: None, repetition: 1 };
        let result = self.matcher.search(&mut search, &mut None);
        self.matcher.trace.clear();
        search.found.filter(|_| result.is_ok()).map(|found| found.range)
    }

    /// Whether a directive would match in some other text. It defines nothing.
    pub fn accepts(&mut self, directive: &Directive<'a>, text: &[u8]) -> bool {
        let (Body::Text(pattern), fold_case) = (&directive.body, self.matcher.options.ignore_case) else {
            return false;
        };
        self.set_line(directive);
        let mut searcher = Searcher::new(text, fold_case, Budget::for_bytes(text.len(), Cancel::default()));
        let prepared = pattern.prepare(&self.matcher.values, fold_case);
        prepared.and_then(|prepared| prepared.find(&mut searcher, 0..text.len())).is_ok_and(|found| found.is_some())
    }

    /// The numbers of the terms that a record fails. One whose variable has no value yet is not among them.
    pub fn failing_terms(&mut self, directive: &Directive<'a>, query: &Query<'a>, record: &Record) -> Vec<usize> {
        self.set_line(directive);
        let Matcher { selector, values, .. } = &mut self.matcher;
        let Ok(mut ready) = selector.ready(query, values) else { return (0..query.terms.len()).collect() };
        let fails = |&term: &usize| {
            let has_values =
                query.terms[term].value.substitutions().all(|s| s.value(values, &mut Vec::new()).is_some());
            has_values && selector.term_answer(&mut ready, term, record, values) != Ok(Answer::Yes)
        };
        let failing = (0..query.terms.len()).filter(fails).collect();
        ready.undo_definitions(values);
        failing
    }

    /// A string variable's value.
    pub fn value(&self, name: &[u8]) -> Option<&[u8]> {
        if let Value::Text(text) = self.matcher.values.get(name)? { Some(text) } else { None }
    }

    /// Does what a label does to variables.
    pub fn enter_block(&mut self) {
        if self.matcher.options.var_scope {
            self.matcher.values.forget_locals();
        }
    }

    fn set_line(&mut self, directive: &Directive) {
        self.matcher.values.set(LINE, Value::Number(directive.line().unwrap_or(0).into()));
    }
}
