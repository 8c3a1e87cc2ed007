//! Finds the line of output that each check was written for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashSet;

use super::align::{Candidate, align};
use super::meaning::{EXACT, Meaning};
use super::output::{Output, RECORD_START};
use super::rows::{Row, runs};
use crate::check::Stepper;

/// How many lines are tried for each row, besides its share of a long output. It keeps the time linear.
const LINES_TRIED: usize = 96;
/// For a pair that FileCheck itself made, and for one that keeps a NEXT.
const AS_FOUND: f64 = 0.01;
const IN_CHAIN: f64 = 0.3;
/// A run that is this like some free lines, on average, has only changed its place.
const MOVED: f64 = 0.6;

/// Some rows, and whether their output has moved.
pub type PlacedRun = (Range<usize>, bool);

pub struct Pairer<'p, 'a> {
    pub output: &'p Output<'a>,
    pub stepper: &'p mut Stepper<'a>,
    /// By a check's line, the line that it matched before FileCheck stopped.
    pub found: &'p BTreeMap<usize, usize>,
}

impl<'a> Pairer<'_, 'a> {
    /// The lines in `range` that a row could be about. It is one of `rows` that share the range.
    pub fn scored(&mut self, row: &Row<'a>, (index, rows): (usize, usize), range: Range<usize>) -> Vec<Candidate> {
        let (middle, count) = (range.start + range.len() * index / rows, LINES_TRIED + 8 * range.len() / rows);
        let mut lines = self.output.likely_lines(row.head().pattern, range.clone(), middle, count);
        let found = self.found.get(&row.head().line).copied().filter(|line| range.contains(line));
        if let Some((line, Err(at))) = found.map(|line| (line, lines.binary_search(&line))) {
            lines.insert(at, line);
        }
        let candidate = |right: usize| {
            let bonus = if found == Some(right) { AS_FOUND } else { 0.0 };
            Candidate { left: index, right, score: row.score(&self.output.lines[right], self.stepper) + bonus }
        };
        lines.into_iter().map(candidate).filter(|pair| pair.score > 0.0).collect()
    }

    /// Pairs rows with the lines of `range` that are not `taken`, in order.
    pub fn in_order(&mut self, rows: &[Row<'a>], range: Range<usize>, taken: &BTreeSet<usize>) -> Vec<Option<usize>> {
        let mut candidates = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            candidates.extend(self.scored(row, (index, rows.len()), range.clone()));
        }
        candidates.retain(|pair| !taken.contains(&pair.right));
        let foreign = self.foreign_records(rows, &candidates);
        candidates.retain(|pair| !foreign.contains(&(pair.left, pair.right)));
        align(rows.len(), &candidates, |row| if rows[row].follows() { IN_CHAIN } else { 0.0 })
    }

    /// The pairs that would take a field of one YAML record for that of another call's or function's.
    fn foreign_records(&self, rows: &[Row], candidates: &[Candidate]) -> HashSet<(usize, usize)> {
        let (lines, mut foreign, mut meanings) = (&self.output.lines, HashSet::default(), BTreeMap::new());
        let starts: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].starts_record()).chain([rows.len()]).collect();
        let runs = runs(rows);
        for pair in starts.windows(2) {
            let own = pair[0]..pair[1].min(runs[runs.partition_point(|run| run.end <= pair[0])].end);
            let stated = Meaning::of(&bstr::join("\n", rows[own.clone()].iter().map(|row| row.head().pattern)));
            let first = candidates.partition_point(|pair| pair.left < own.start);
            for pair in candidates[first..].iter().take_while(|pair| pair.left < own.end) {
                let above =
                    (0..=pair.right).rev().take(LINES_TRIED).find(|&line| lines[line].text.starts_with(RECORD_START));
                let meaning = above.map(|start| {
                    let text = || bstr::join("\n", lines[self.output.record_from(start)].iter().map(|line| line.text));
                    &*meanings.entry(start).or_insert_with(|| Meaning::of(&text()))
                });
                foreign.extend(
                    meaning
                        .is_some_and(|meaning| stated.differs_in_subject(meaning))
                        .then_some((pair.left, pair.right)),
                );
            }
        }
        foreign
    }

    /// Pairs the rows of a block. If it has a label, that is its first row and matches the first line of `range`.
    /// Also returns the runs in the order that their lines now have.
    pub fn block(
        &mut self,
        rows: &[Row<'a>],
        range: Range<usize>,
        has_label: bool,
    ) -> (Vec<Option<usize>>, Vec<PlacedRun>) {
        let skipped = usize::from(has_label);
        let mut pairs = vec![Some(range.start); skipped];
        pairs.extend(self.in_order(&rows[skipped..], range.start + skipped..range.end, &BTreeSet::new()));
        let runs = runs(rows);
        let span =
            |pairs: &[Option<usize>]| Some(*pairs.iter().flatten().next()?..=*pairs.iter().flatten().next_back()?);
        let mut taken: BTreeSet<usize> = runs.iter().filter_map(|run| span(&pairs[run.clone()])).flatten().collect();
        let (mut order, mut place) = (Vec::new(), 0);
        for run in runs {
            let is_lost = pairs[run.clone()].iter().all(Option::is_none);
            if let Some(moved) = is_lost.then(|| self.elsewhere(&rows[run.clone()], range.clone(), &taken)).flatten() {
                taken.extend(span(&moved).into_iter().flatten());
                order.push((moved.iter().flatten().next().copied().unwrap_or(place), run.clone(), true));
                pairs[run].copy_from_slice(&moved);
                continue;
            }
            // In a chain, a check and a line that are both left over stand for each other. So does the line after it.
            let last = run.clone().rfind(|&row| pairs[row].is_some()).unwrap_or(run.start);
            for row in (run.start + 1..run.end.min(last + 2)).filter(|&row| rows[row].follows()) {
                let is_free = |line: &usize| match pairs[row..run.end].iter().flatten().next() {
                    Some(next) => line < next,
                    None => *line < range.end && taken.insert(*line),
                };
                pairs[row] = pairs[row].or_else(|| pairs[row - 1].map(|line| line + 1).filter(is_free));
            }
            place = pairs[run.clone()].iter().flatten().next().copied().unwrap_or(place);
            order.push((place, run, false));
        }
        order.sort_by_key(|(place, ..)| *place);
        (pairs, order.into_iter().map(|(_, run, has_moved)| (run, has_moved)).collect())
    }

    /// The pairs of a run whose output is in another place, among lines that no other run has.
    fn elsewhere(
        &mut self,
        rows: &[Row<'a>],
        range: Range<usize>,
        taken: &BTreeSet<usize>,
    ) -> Option<Vec<Option<usize>>> {
        let pairs = self.in_order(rows, range, taken);
        let (first, last) = (pairs[0]?, *pairs.iter().flatten().next_back()?);
        let scores = rows
            .iter()
            .zip(&pairs)
            .filter_map(|(row, pair)| Some(row.score(&self.output.lines[(*pair)?], self.stepper)));
        let least = if rows.len() == 1 { 0.8 * EXACT } else { MOVED * rows.len() as f64 };
        (scores.sum::<f64>() >= least && taken.range(first..last).next().is_none()).then_some(pairs)
    }
}
