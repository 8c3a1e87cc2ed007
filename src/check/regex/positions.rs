//! Sets of offsets, kept as sorted intervals so that `.*` costs one entry.

use tinyvec::{TinyVec, tiny_vec};

/// Disjoint, non-adjacent, inclusive intervals in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Positions(TinyVec<[(usize, usize); 2]>);

impl Positions {
    pub fn between(first: usize, last: usize) -> Self {
        Self(tiny_vec![[_; 2] => (first, last)])
    }

    pub fn at(position: usize) -> Self {
        Self::between(position, position)
    }

    pub fn intervals(&self) -> &[(usize, usize)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last(&self) -> Option<usize> {
        self.0.last().map(|&(_, last)| last)
    }

    /// Adds an interval that starts no earlier than any added before.
    pub fn push(&mut self, first: usize, last: usize) {
        match self.0.last_mut() {
            Some(previous) if first <= previous.1 + 1 => previous.1 = previous.1.max(last),
            _ => self.0.push((first, last)),
        }
    }

    /// Adds `other`, and returns the positions that were new.
    pub fn absorb(&mut self, other: &Self) -> Self {
        let new = other.without(self);
        if let Some(&(lowest, _)) = new.0.first() {
            let kept = self.0.partition_point(|&(first, _)| first < lowest);
            let mut tail: TinyVec<[_; 4]> = self.0.drain(kept..).collect();
            tail.extend_from_slice(&new.0);
            tail.sort();
            tail.into_iter().for_each(|(first, last)| self.push(first, last));
        }
        new
    }

    fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for &(mut first, last) in &self.0 {
            let skip = other.0.partition_point(|&(_, end)| end < first);
            for &(start, end) in other.0[skip..].iter().take_while(|&&(start, _)| start <= last) {
                if first < start {
                    rest.push(first, start - 1);
                }
                first = end + 1;
            }
            if first <= last {
                rest.push(first, last);
            }
        }
        rest
    }

    pub fn last_in_common(&self, other: &Self) -> Option<usize> {
        self.without(&self.without(other)).last()
    }

    /// The same positions, counted from the other end of a text of `length` bytes.
    pub fn mirrored(&self, length: usize) -> Self {
        Self(self.0.iter().rev().map(|&(first, last)| (length - last, length - first)).collect())
    }
}
