//! CHECK-DAG groups, and the CHECK-NOT lines between them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::matcher::{BlockEnd, Matcher, Nots};
use super::trace::MatchResult;
use crate::check::file::Directive;
use crate::check::options::Detail;
use crate::check::syntax::directives::{DirectiveKind, Modifier};

/// Two directives with the same key match the same text.
type Key<'a> = (&'a [u8], Option<Modifier>, Vec<Cow<'a, [u8]>>);

#[derive(Default)]
struct DagGroup<'a> {
    /// The text taken so far, as `(end, start)`.
    taken: BTreeSet<(usize, usize)>,
    /// For a repeated pattern, how far its matches are known to be taken. Without it, n copies cost n² searches.
    exhausted: HashMap<Key<'a>, usize>,
}

impl<'a> Matcher<'a> {
    /// Matches the DAG and NOT lines before a positive directive. Returns where its search starts, and the NOT
    /// lines that its match will bound.
    pub fn unordered(
        &mut self,
        lines: &'a [Directive<'a>],
        mut range: Range<usize>,
    ) -> Result<(usize, Nots<'a>), BlockEnd> {
        let mut nots = Nots { with_implicit: true, written: &[] };
        for run in lines.chunk_by(|a, b| a.header.kind == b.header.kind) {
            if run[0].header.kind == DirectiveKind::Not {
                nots.written = run;
                continue;
            }
            let mut group = DagGroup::default();
            let (mut first, mut last) = (range.end, range.start);
            for directive in run {
                let found = self.take_free_match(directive, &mut group, range.clone())?;
                (first, last) = (first.min(found.start), last.max(found.end));
            }
            self.forbid(nots, range.start..first)?;
            (nots, range.start) = (Nots { with_implicit: false, written: &[] }, last);
        }
        Ok((range.start, nots))
    }

    /// Finds the first match that overlaps none of the group's earlier ones.
    fn take_free_match(
        &mut self,
        directive: &'a Directive<'a>,
        group: &mut DagGroup<'a>,
        mut range: Range<usize>,
    ) -> Result<Range<usize>, BlockEnd> {
        let traces_all = self.options.detail == Detail::Everything;
        let mut key = if traces_all { None } else { self.key(directive) };
        let (mut prepared, start) = (None, range.start);
        range.start = key.as_ref().and_then(|key| group.exhausted.get(key)).copied().unwrap_or(start);
        loop {
            let search = self.require(directive, range.clone(), 1, &mut prepared)?;
            let found = self.report_match(&search, Detail::Everything)?;
            let overlapped = group.taken.range((found.start + 1, 0)..).next().filter(|&&(_, start)| start < found.end);
            let Some(&(end, start)) = overlapped.filter(|_| !self.options.allow_dag_overlap) else {
                if !traces_all {
                    self.report_match(&search, Detail::Matches)?;
                }
                group.taken.insert((found.end, found.start));
                return Ok(found);
            };
            if traces_all {
                self.record_bare(&search, MatchResult::Overlapped(start..end))?;
            }
            range.start = end;
            // A match that starts in free text could later be blocked there instead, and resume earlier.
            key = key.filter(|_| found.start >= start);
            if let Some(key) = &key {
                group.exhausted.insert(key.clone(), end);
            }
        }
    }

    /// Returns `None` if the pattern's meaning can change between searches.
    fn key(&self, directive: &'a Directive<'a>) -> Option<Key<'a>> {
        let mut values = Vec::new();
        let defines = directive.patterns().any(|pattern| !pattern.definitions().is_empty());
        for substitution in directive.patterns().flat_map(|pattern| pattern.substitutions()) {
            if defines || substitution.number.is_some() {
                return None;
            }
            values.push(substitution.value(&self.values, &mut Vec::new())?);
        }
        Some((directive.text, directive.header.modifier, values))
    }
}
