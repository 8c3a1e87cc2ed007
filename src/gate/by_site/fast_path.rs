//! Finds the scalar loop that serves all cases but the one that a vector loop is for. If that fast path goes, the
//! general loop does its work.

use std::collections::BTreeMap;

use super::callee_loops::CalleeLoops;
use super::sketch::{Mark, loop_features};
use crate::sites::{Build, FunctionSites, Region};

/// Each loop on one side is compared with each on the other, so only so many are taken.
const MOST_LOOPS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct GeneralLoop {
    pub shape: Mark,
    /// The text of the condition that chooses between the two.
    pub condition: Mark,
}

pub struct Branches<'b> {
    build: &'b Build<'b>,
    pub callees: CalleeLoops<'b>,
}

impl<'b> Branches<'b> {
    pub fn of(build: &'b Build) -> Self {
        Self { build, callees: CalleeLoops::new(build) }
    }

    /// Each one's condition, its two sides and its function.
    fn all(&self) -> impl Iterator<Item = (Mark, [Region; 2], &'b FunctionSites<'b>)> {
        self.build.functions.iter().flat_map(|(region, sites)| {
            let branches = region.written_function().into_iter().flat_map(|function| region.file.branches_of(function));
            branches.map(move |branch| {
                let sides = [branch.taken, branch.otherwise].map(|side| region.with(side));
                (Mark::of_tokens(region.with(branch.condition).tokens()), sides, sites)
            })
        })
    }

    /// The innermost loops of one side and of the functions that it calls, each with whether it is scalar.
    fn loops_of(&self, side: &Region, function: &'b FunctionSites) -> impl Iterator<Item = (&'b Region, bool)> {
        let called = function.calls_in(side).flat_map(|(call, _)| self.callees.of(call));
        function.innermost_loops(side).chain(called)
    }

    /// For each vector loop that is a fast path, the likest scalar loop on the other side of a branch.
    pub fn general_loops(&self) -> BTreeMap<&'b Region, GeneralLoop> {
        let mut likest = BTreeMap::<_, (f32, GeneralLoop)>::new();
        for (condition, [taken, otherwise], function) in self.all() {
            let loops_of = |side: &Region| Vec::from_iter(self.loops_of(side, function).take(MOST_LOOPS));
            let Some(taken) = Some(loops_of(&taken)).filter(|loops| !loops.is_empty()) else { continue };
            let otherwise = loops_of(&otherwise);
            let pairs =
                taken.iter().flat_map(|first| otherwise.iter().flat_map(move |other| [(first, other), (other, first)]));
            for ((fast, _), (general, _)) in
                pairs.filter(|((_, is_scalar), (_, is_other_scalar))| !is_scalar && *is_other_scalar)
            {
                let similarity = loop_features(fast).sketch().similarity(&loop_features(general));
                if likest.get(fast).is_none_or(|(known, _)| similarity > *known) {
                    likest.insert(
                        *fast,
                        (similarity, GeneralLoop { shape: Mark::of_shape(general.tokens()), condition }),
                    );
                }
            }
        }
        likest.into_iter().map(|(site, (_, general))| (site, general)).collect()
    }

    /// Whether a loop is still spared the case that the fast path was for. That may now be a `memcpy`.
    pub fn spare(&self, site: &Region, condition: Mark) -> bool {
        self.all().filter(|(other, ..)| *other == condition).any(|(_, sides, function)| {
            sides.iter().flat_map(|side| self.loops_of(side, function)).any(|(other, _)| other == site)
        })
    }
}
