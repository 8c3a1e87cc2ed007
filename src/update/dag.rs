//! Edits a group of DAG checks. Those that match keep their text, and each other one takes the likest line that is left.

use std::collections::BTreeSet;
use std::ops::Range;

use super::edits::Change;
use super::restate::{Extent, NO_EDIT};
use super::rows::Row;
use super::walk::Walk;
use super::written::Written;

/// The score of a line that has most of a check's words.
const CLOSE: f64 = 0.6;

/// The text that a group has matched, as `(end, start)`.
type Taken = BTreeSet<(usize, usize)>;

fn overlap(taken: &Taken, range: &Range<usize>) -> Option<usize> {
    taken.range((range.start + 1, 0)..).next().filter(|&&(_, start)| start < range.end).map(|&(end, _)| end)
}

impl<'a> Walk<'a> {
    /// The group's matches come before the line `limit`.
    pub fn dag_group(&mut self, group: &'a [Written<'a>], limit: usize) {
        let output = self.restater.output;
        let (range, mut taken) = (self.cursor.unwrap_or(0)..output.start_of(limit), Taken::new());
        let lines = self.next_line().saturating_sub(1).min(limit)..limit;
        let failed: Vec<_> =
            group.iter().enumerate().filter(|(_, check)| !self.take(check, range.clone(), &mut taken)).collect();
        let (mut lost, mut restated) = (Vec::new(), Vec::new());
        for (index, directive) in failed {
            // It may only have lacked a variable that an edit has since defined.
            if directive.template.tokens.iter().any(|part| part.variable.is_some())
                && self.take(directive, range.clone(), &mut taken)
            {
                continue;
            }
            let (row, mut change) = (Row::new(vec![directive], &mut self.restater.stepper), Change::at(directive.line));
            let mut free = self.pairer().scored(&row, (index, group.len()), lines.clone());
            free.retain(|pair| overlap(&taken, &output.lines[pair.right].range).is_none());
            let Some(line) =
                free.iter().rev().max_by(|a, b| a.score.total_cmp(&b.score)).map(|pair| &output.lines[pair.right])
            else {
                lost.push(directive);
                continue;
            };
            match self.restater.restate(directive, (line, range.start), Extent::AsNeeded, &mut change) {
                Some((_, found)) => _ = taken.insert((found.end, found.start)),
                None => change.leave(NO_EDIT),
            }
            // No NOT can stand inside a group, so the line must be known to be the old one, changed.
            let is_same_line = directive.meaning.shares_subject(&line.wording().meaning)
                || matches!(free[..], [only] if only.score >= CLOSE);
            if change.hold.is_some() && group.len() > 1 && row.query.is_none() && !is_same_line {
                change.leave("several lines, or none, could be what this DAG check has become");
            }
            self.note_site(&change, &[directive], &directive.meaning, &line.wording().meaning);
            restated.push((self.changes.len(), (directive, output.line_at(line.range.start))));
            self.changes.push(change);
        }
        let (first, last) =
            (taken.first().map_or(range.end, |&(_, start)| start), taken.last().map_or(range.start, |&(end, _)| end));
        for (change, paired) in restated {
            self.fence(
                change,
                paired,
                [group[0].line, group[group.len() - 1].line],
                [range.start..first, last..range.end],
            );
        }
        for directive in &lost {
            let mut change = Change::at(directive.line);
            change.edit(directive.line).own = Some(Some(self.restater.negation(directive)));
            change.hold_back(Some(directive.meaning.absence()));
            if lost.len() < group.len() {
                change.leave("the output for this check is gone, and a DAG group cannot say so; delete the check");
            }
            self.changes.push(change);
        }
        self.cursor = taken.last().map(|&(end, _)| end).or(self.cursor);
    }

    /// Takes a directive's first match that overlaps no other.
    fn take(&mut self, directive: &Written<'a>, mut range: Range<usize>, taken: &mut Taken) -> bool {
        let known = self.found_line(directive).map(|line| self.restater.output.start_of(line));
        range.start = known.filter(|start| range.contains(start)).unwrap_or(range.start);
        while let Some(found) = self.restater.find(directive, directive.pattern, range.clone()) {
            let Some(end) = overlap(taken, &found) else { return taken.insert((found.end, found.start)) };
            range.start = end;
        }
        false
    }
}
