//! Finds the leftmost-longest match of a regex: picks candidates cheaply, then verifies them.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use super::backtrack::{self, Program};
use super::budget::{Budget, MatchError};
use super::haystack::Haystack;
use super::node::{Node, Reach, Sequence, each_node};
use super::positions::Positions;
use super::translate::{compile, translate};
use super::walk::Walk;

/// Work wasted on wrong candidates after which compiling the regex is the cheaper way on.
const WASTE_BEFORE_COMPILING: u64 = 100_000;
/// The cost of finding one candidate, in the budget's unit.
const CANDIDATE_COST: usize = 48;
/// A regex with no literal is tried on this many starts at first, then on twice as many each time.
const FIRST_WINDOW: usize = 32;
const MAX_PIVOTS: usize = 3;

/// A regex ready to search with.
#[derive(Debug)]
pub struct Regex {
    /// With back-references loosened, if `exact` is there to decide.
    nodes: Vec<Node>,
    exact: Option<Program>,
    has_backref: bool,
    groups: usize,
    /// Literals that every match holds, longest first.
    pivots: Vec<Pivot>,
    translated: OnceCell<String>,
}

#[derive(Debug)]
struct Pivot {
    node: usize,
    before: Reach,
}

impl Regex {
    /// `groups` is the highest group number in `sequence`.
    pub fn new(sequence: Sequence, groups: usize, fold_case: bool) -> Result<Self, MatchError> {
        let (mut nodes, mut has_backref, mut has_odd_assertion) = (sequence.0, false, false);
        each_node(&nodes, &mut |node| match node {
            Node::Backref(_) => has_backref = true,
            Node::Look(look) => has_odd_assertion |= look.is_of_word(),
            Node::Repeat { body, min: 2.., .. } => has_odd_assertion |= backtrack::line_anchors(&body.0) != [0; 2],
            _ => {}
        });
        let exact = (has_backref || has_odd_assertion).then(|| Program::new(&nodes, groups)).transpose()?;
        if has_backref {
            nodes = backtrack::loosen(&nodes, &mut vec![Default::default(); groups + 1]).0;
        }
        let mut literals: Vec<usize> = (0..nodes.len()).filter(|&node| !literal(&nodes[node]).is_empty()).collect();
        literals.sort_by_key(|&node| std::cmp::Reverse(literal(&nodes[node]).len()));
        let pivot = |&node: &usize| Pivot { node, before: Reach::of(&nodes[..node], fold_case) };
        let pivots = literals.iter().take(MAX_PIVOTS).map(pivot).collect();
        Ok(Self { nodes, exact, has_backref, groups, pivots, translated: OnceCell::new() })
    }

    pub fn as_text(&self) -> Option<&[u8]> {
        if let ([Node::Literal(text)], None) = (&self.nodes[..], &self.exact) { Some(text) } else { None }
    }
}

fn literal(node: &Node) -> &[u8] {
    if let Node::Literal(text) = node { text } else { &[] }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    /// By group number; only groups outside any repetition or alternative are filled in.
    pub groups: Vec<Range<usize>>,
}

pub struct Searcher<'a> {
    haystack: Haystack<'a>,
    fold_case: bool,
    pub budget: Budget,
    compiled: HashMap<String, Option<regex::bytes::Regex>>,
}

impl<'a> Searcher<'a> {
    pub fn new(text: &'a [u8], fold_case: bool, budget: Budget) -> Self {
        Self { haystack: Haystack::new(text, fold_case), fold_case, budget, compiled: HashMap::default() }
    }

    pub fn find_literal(&mut self, needle: &[u8], range: Range<usize>) -> Result<Option<Found>, MatchError> {
        self.budget.spend(1)?;
        Ok(self.haystack.find(needle, range).map(|at| Found { range: at..at + needle.len(), groups: Vec::new() }))
    }

    /// Searches `range` of the input. Anchors see nothing outside it.
    pub fn find(&mut self, regex: &Regex, range: Range<usize>) -> Result<Option<Found>, MatchError> {
        let text = &self.haystack.text[range.clone()];
        let spent_before = self.budget.spent();
        // No match starts before `from`.
        let (mut from, mut misses) = (0, 0);
        while from <= text.len() {
            self.budget.spend(CANDIDATE_COST)?;
            // Each literal gets a turn first: one of them may be rare enough to end the search.
            let wasteful = misses >= MAX_PIVOTS && self.budget.spent() - spent_before > WASTE_BEFORE_COMPILING;
            let starts = if let Some(compiled) = wasteful.then(|| self.compiled(regex)).flatten() {
                let found = compiled.find_at(text, from);
                self.budget.spend(found.map_or(0, |found| found.len()))?;
                found.map(|found| (found.start(), found.start()))
            } else if regex.pivots.is_empty() {
                Some((from, text.len().min(from + (FIRST_WINDOW << misses.min(8)))))
            } else {
                self.starts_near(regex, &regex.pivots[misses % regex.pivots.len()], &range, from)
            };
            let Some((first, last)) = starts else { break };
            if let Some(mut found) = self.verify(regex, text, first, last)? {
                for span in found.groups.iter_mut().chain([&mut found.range]) {
                    *span = span.start + range.start..span.end + range.start;
                }
                return Ok(Some(found));
            }
            (from, misses) = (last + 1, misses + 1);
        }
        Ok(None)
    }

    /// The starts from which a match could reach the pivot's next occurrence. Nothing matches between `from` and them.
    fn starts_near(
        &mut self,
        regex: &Regex,
        pivot: &Pivot,
        range: &Range<usize>,
        from: usize,
    ) -> Option<(usize, usize)> {
        let Reach { min, max, bytes } = pivot.before;
        let from = range.start + from;
        let hit = self.haystack.find(literal(&regex.nodes[pivot.node]), from.saturating_add(min)..range.end)?;
        let lead = bytes.trailing(&self.haystack.text[from.max(hit.saturating_sub(max))..hit]).max(min);
        Some((hit - lead - range.start, hit - min - range.start))
    }

    fn compiled(&mut self, regex: &Regex) -> Option<&regex::bytes::Regex> {
        let translated = regex.translated.get_or_init(|| translate(&regex.nodes));
        if !self.compiled.contains_key(translated) {
            // Each compiled regex holds a cache, so keeping thousands would grow memory with the check file.
            if self.compiled.len() == 256 {
                self.compiled.clear();
            }
            self.compiled.insert(translated.clone(), compile(translated, self.fold_case));
        }
        self.compiled[translated].as_ref()
    }

    fn verify(&mut self, regex: &Regex, text: &[u8], first: usize, last: usize) -> Result<Option<Found>, MatchError> {
        let mut walk = Walk { text, fold_case: self.fold_case, budget: &mut self.budget };
        let (range, slots) = if let Some(program) = &regex.exact {
            let ends = walk.forward(&regex.nodes, Positions::between(first, last), text.len())?;
            let Some(furthest_end) = ends.last() else { return Ok(None) };
            let found = program.search(text, first..last + 1, furthest_end, self.fold_case, walk.budget)?;
            let Some((start, (end, slots))) = found else { return Ok(None) };
            (start..end, slots)
        } else {
            let Some(range) = walk.leftmost_longest(&regex.nodes, first, last)? else { return Ok(None) };
            (range, Vec::new())
        };
        let mut groups = vec![0..0; if regex.groups == 0 { 0 } else { regex.groups + 1 }];
        if regex.has_backref {
            groups
                .iter_mut()
                .zip(slots.as_chunks().0)
                .for_each(|(group, &[start, end])| *group = start.min(range.end)..end.min(range.end));
        } else {
            walk.capture(&regex.nodes, range.clone(), &mut groups)?;
        }
        Ok(Some(Found { range, groups }))
    }
}
