//! Runs a syntax tree over sets of positions: given where a node may start, where may it end?
//!
//! Every way through the regex is followed at once, so the longest match falls out and nothing backtracks.

use std::ops::Range;

use super::budget::{Budget, MatchError};
use super::node::{ByteSet, Node, Sequence};
use super::positions::Positions;
use crate::cancel::Cancel;

/// The cost of visiting a node, in the budget's unit of about one byte examined.
const NODE_COST: usize = 16;

/// Every end of a match that starts in `starts`; none if finding them is too much work.
pub fn ends(nodes: &Sequence, text: &[u8], starts: Range<usize>, fold_case: bool) -> Vec<usize> {
    let mut walk = Walk { text, fold_case, budget: &mut Budget::for_bytes(0, Cancel::default()) };
    let ends = walk.forward(&nodes.0, Positions::between(starts.start, starts.end - 1), text.len()).unwrap_or_default();
    ends.intervals().iter().flat_map(|&(first, last)| first..=last).collect()
}

pub struct Walk<'a> {
    pub text: &'a [u8],
    pub fold_case: bool,
    pub budget: &'a mut Budget,
}

impl Walk<'_> {
    /// The leftmost-longest match that starts in `first..=last`.
    pub fn leftmost_longest(
        &mut self,
        nodes: &[Node],
        first: usize,
        last: usize,
    ) -> Result<Option<Range<usize>>, MatchError> {
        let mut ends = self.forward(nodes, Positions::between(first, last), self.text.len())?;
        let mut start = first;
        if first < last && !ends.is_empty() {
            start = self.backward(nodes, &ends, first)?.intervals()[0].0;
            ends = self.forward(nodes, Positions::at(start), self.text.len())?;
        }
        Ok(ends.last().map(|end| start..end))
    }

    /// Fills `groups` for a known match by LLVM's rule: from left to right, each node takes the longest text that
    /// lets the rest match.
    pub fn capture(
        &mut self,
        nodes: &[Node],
        whole: Range<usize>,
        groups: &mut [Range<usize>],
    ) -> Result<(), MatchError> {
        let Some(last_mark) = nodes.iter().rposition(|node| matches!(node, Node::Close(_))) else { return Ok(()) };
        // For each node, last first, the ends from which the nodes after it can finish the match.
        let mut viable_ends = vec![self.backward(&nodes[last_mark..], &Positions::at(whole.end), whole.start)?];
        for index in (1..last_mark).rev() {
            let after = &viable_ends[viable_ends.len() - 1];
            viable_ends.push(self.backward(&nodes[index..=index], after, whole.start)?);
        }
        let mut at = whole.start;
        for index in 0..=last_mark {
            let viable = viable_ends.pop().unwrap_or_default();
            match nodes[index] {
                Node::Open(group) => groups[group].start = at,
                Node::Close(group) => groups[group].end = at,
                Node::Literal(ref text) => at += text.len(),
                _ => {
                    let ends = self.forward(&nodes[index..=index], Positions::at(at), whole.end)?;
                    at = ends.last_in_common(&viable).unwrap_or(at);
                }
            }
        }
        Ok(())
    }

    pub fn forward(&mut self, nodes: &[Node], starts: Positions, limit: usize) -> Result<Positions, MatchError> {
        Pass::<false> { text: self.text, limit, fold_case: self.fold_case, budget: self.budget }.sequence(nodes, starts)
    }

    fn backward(&mut self, nodes: &[Node], ends: &Positions, floor: usize) -> Result<Positions, MatchError> {
        let length = self.text.len();
        let mut pass =
            Pass::<true> { text: self.text, limit: length - floor, fold_case: self.fold_case, budget: self.budget };
        Ok(pass.sequence(nodes, ends.mirrored(length))?.mirrored(length))
    }
}

/// One direction of travel. A backward pass counts positions from the end, so sets always grow upwards.
struct Pass<'a, const BACKWARD: bool> {
    text: &'a [u8],
    limit: usize,
    fold_case: bool,
    budget: &'a mut Budget,
}

impl<const BACKWARD: bool> Pass<'_, BACKWARD> {
    fn sequence(&mut self, nodes: &[Node], mut positions: Positions) -> Result<Positions, MatchError> {
        for index in 0..nodes.len() {
            if positions.is_empty() {
                break;
            }
            positions = self.node(&nodes[if BACKWARD { nodes.len() - 1 - index } else { index }], positions)?;
        }
        Ok(positions)
    }

    fn node(&mut self, node: &Node, from: Positions) -> Result<Positions, MatchError> {
        self.budget.spend(NODE_COST + from.intervals().len())?;
        match *node {
            Node::Literal(ref literal) => self.literal(literal, &from),
            Node::Run { ref set, min, max } => self.run(set, min, max, &from),
            Node::Look(look) => {
                let text = self.text;
                self.step(&from, 0, 1, |at| look.holds(text, if BACKWARD { text.len() - at } else { at }))
            }
            Node::Open(_) | Node::Close(_) => Ok(from),
            Node::Backref(_) => unreachable!("back-references are loosened before a walk"),
            Node::Either(ref branches) => {
                let mut all = Positions::default();
                for branch in branches.iter() {
                    all.absorb(&self.sequence(&branch.0, from.clone())?);
                    self.budget.spend(all.intervals().len())?;
                }
                Ok(all)
            }
            Node::Repeat { ref body, min, max } => {
                let mut frontier = from;
                for _ in 0..min {
                    frontier = self.sequence(&body.0, frontier)?;
                    self.budget.spend(NODE_COST)?;
                }
                let mut all = frontier.clone();
                for _ in min..max {
                    let reached = self.sequence(&body.0, frontier)?;
                    frontier = all.absorb(&reached);
                    let Some(&(lowest, _)) = frontier.intervals().first() else { break };
                    let moved = all.intervals().len() - all.intervals().partition_point(|&(first, _)| first < lowest);
                    self.budget.spend(NODE_COST + moved)?;
                }
                Ok(all)
            }
        }
    }

    fn slice(text: &[u8], from: usize, to: usize) -> &[u8] {
        if BACKWARD { &text[text.len() - to..text.len() - from] } else { &text[from..to] }
    }

    /// Moves each position that passes `test` on by `width`.
    fn step(
        &mut self,
        from: &Positions,
        width: usize,
        cost: usize,
        test: impl Fn(usize) -> bool,
    ) -> Result<Positions, MatchError> {
        let mut reached = Positions::default();
        let Some(last_start) = self.limit.checked_sub(width) else { return Ok(reached) };
        for &(first, last) in from.intervals() {
            self.budget.spend((last - first + 1) * cost)?;
            for at in (first..last.min(last_start) + 1).filter(|&at| test(at)) {
                reached.push(at + width, at + width);
            }
        }
        Ok(reached)
    }

    fn literal(&mut self, literal: &[u8], from: &Positions) -> Result<Positions, MatchError> {
        let (text, width, fold_case) = (self.text, literal.len(), self.fold_case);
        self.step(from, width, 1 + width / 256, |at| {
            let here = Self::slice(text, at, at + width);
            if fold_case { here.eq_ignore_ascii_case(literal) } else { here[0] == literal[0] && here == literal }
        })
    }

    fn run(&mut self, set: &ByteSet, min: usize, max: usize, from: &Positions) -> Result<Positions, MatchError> {
        let mut reached = Positions::default();
        // Members stretch from the position in hand to here, so no byte is examined twice.
        let mut members_end = 0;
        for &(mut at, last) in from.intervals() {
            let scan_end = last.saturating_add(max).min(self.limit);
            while at <= last {
                members_end = members_end.max(at);
                let unseen = Self::slice(self.text, members_end, scan_end);
                let members = if BACKWARD { set.trailing(unseen) } else { set.leading(unseen) };
                self.budget.spend(1 + if *set == ByteSet::NOT_NEWLINE { members / 16 } else { members })?;
                members_end += members;
                if at + min <= members_end {
                    reached.push(at + min, members_end);
                }
                at = members_end + 1;
            }
        }
        Ok(reached)
    }
}
