//! What a baseline holds of one vector loop, and whether the loop has fared worse in a new build.

use super::callee_loops::CalleeLoops;
use super::fast_path::GeneralLoop;
use super::sketch::{Mark, Sketch, loop_features, take};
use super::tail::tail_of;
use crate::remarks::decision::Width;
use crate::sites::{FunctionSites, LoopCopy, Region};

#[derive(Debug, Default)]
pub struct GuardedLoop {
    /// How it starts, for people.
    pub text: String,
    /// Whether its vectors come from intrinsics or from packed statements, and not from the loop vectorizer.
    pub is_packed: bool,
    /// Each copy's name and width.
    pub copies: Vec<(Mark, Option<Width>)>,
    pub shape: Mark,
    pub sketch: Sketch,
    /// The shape of the scalar loop that does what it leaves over.
    pub tail: Option<Mark>,
    /// Set if it is a fast path.
    pub general: Option<GeneralLoop>,
}

impl GuardedLoop {
    /// `None` for a scalar one.
    pub fn of<'b>(
        site: &Region,
        function: &'b FunctionSites,
        callees: &CalleeLoops<'b>,
        general: Option<GeneralLoop>,
    ) -> Option<Self> {
        let copies = &function.loops[site];
        let mut widths: Vec<_> =
            copies.iter().map(|copy| (Mark::of(&copy.name), guarded_width(copy, copies))).collect();
        widths.sort();
        if copies.is_empty() {
            widths.push((Mark::default(), function.widest_in(site)));
        }
        widths.iter().find(|(_, width)| width.is_some())?;
        let tail = tail_of(site, function, callees).map(|tail| Mark::of_shape(tail.tokens()));
        // An unrolled loop's lines are guarded, but only a loop can leave its work to another.
        (!copies.is_empty() || tail.is_some() || general.is_some()).then(|| Self {
            text: site.excerpt(),
            is_packed: !is_vectorized(copies),
            copies: widths,
            shape: Mark::of_shape(site.tokens()),
            sketch: loop_features(site).sketch(),
            tail,
            general,
        })
    }
}

pub fn is_vectorized(copies: &[&LoopCopy]) -> bool {
    copies.iter().any(|copy| copy.is_by_vectorizer)
}

/// Where the vectorizer has taken some copies of a loop, only those are guarded.
fn guarded_width(copy: &LoopCopy, all: &[&LoopCopy]) -> Option<Width> {
    if is_vectorized(all) { copy.width.filter(|_| copy.is_by_vectorizer) } else { copy.packed_width }
}

/// The loop, with only the vectorized copies whose names it no longer has.
pub fn departed_copies(was: &GuardedLoop, copies: &[&LoopCopy]) -> GuardedLoop {
    let mut names: Vec<_> = copies.iter().map(|copy| Mark::of(&copy.name)).collect();
    // Two calls in one function make two copies of one name.
    let mut departed = was.copies.clone();
    departed.retain(|(name, width)| width.is_some() && !take(&mut names, *name));
    // gcc names one copy for each function that holds any, so the one that has gone may have been in any of them.
    if !departed.is_empty() && copies.iter().any(|copy| copy.host.unit.is_gimple) {
        departed = was.copies.iter().copied().filter(|(_, width)| width.is_some()).collect();
    }
    GuardedLoop { copies: departed, is_packed: was.is_packed, sketch: was.sketch.clone(), ..GuardedLoop::default() }
}

/// A copy that is scalar or narrower than it was, with its old width.
///
/// Copies are matched by name. Those left over are matched with each other, since a caller may have been renamed.
pub fn worse_copy<'c>(was: &GuardedLoop, copies: &[&'c LoopCopy], is_rewritten: bool) -> Option<(&'c LoopCopy, Width)> {
    let mut old = was.copies.clone();
    let mut new: Vec<_> = copies.iter().map(|copy| (Mark::of(&copy.name), *copy)).collect();
    old.sort_by_key(|(_, width)| std::cmp::Reverse(*width));
    new.sort_by_key(|(_, copy)| copy.width);
    for by_name in [true, false] {
        // The narrowest copy that is as good as before takes each old one, widest first.
        old.retain(|(name, width)| {
            let is_as_good = |(other, copy): &(Mark, &LoopCopy)| {
                // How much of a loop is packed, and how widely, shifts with any edit.
                let is_kept = (was.is_packed && copy.has_vectors && !is_rewritten)
                    || !Width::is_narrower(copy.vector_width(), *width);
                (!by_name || other == name) && is_kept
            };
            new.iter().position(is_as_good).map(|index| new.remove(index)).is_none()
        });
        let worse = old
            .iter()
            .find_map(|(name, width)| Some((new.iter().rfind(|(other, _)| !by_name || other == name)?.1, (*width)?)));
        if worse.is_some() {
            return worse;
        }
    }
    None
}
