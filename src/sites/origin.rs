//! Says which loop of the source a loop of the optimized code came from.

use std::collections::{BTreeMap, BTreeSet};

use super::host_view::HostView;
use super::region::Region;
use crate::code::{CodeLoop, FrameId, Instruction, Operation};
use crate::outline::SourceLoop;

/// A loop of the source, and the call through which this copy of it was inlined.
pub type Origin = (Region, Option<FrameId>);

pub fn instructions<'u>(view: &HostView<'u>, found: &CodeLoop) -> impl Iterator<Item = &'u Instruction> {
    found.own_blocks.iter().flat_map(|&block| &view.function.blocks[block].instructions)
}

pub fn loops_around(place: &Region) -> impl Iterator<Item = &SourceLoop> {
    place.file.loops_around(place.range.start).map(|index| &place.file.loops[index])
}

pub fn innermost_loop(place: &Region) -> Option<Region> {
    loops_around(place).next().map(|found| place.with(found.tokens.clone()))
}

/// The loop that a remark at this place is about. One from a macro is known by its line.
pub fn remarked_loop(place: &Region) -> Region {
    innermost_loop(place).unwrap_or_else(|| place.line())
}

pub fn origin(view: &HostView, found: &CodeLoop) -> Option<Origin> {
    let caller = |frame: FrameId| view.code.frames[frame].caller;
    let start = found.latches.iter().find_map(|&latch| view.function.blocks[latch].loop_start);
    let frames = start.map_or_else(|| outside_macros(view, deepest_common_frames(view, found)), |start| vec![start]);
    let first = *frames.first()?;
    if let Some(place) = &view.places[first] {
        let tokens = || frames.iter().filter_map(|&frame| view.places[frame].as_ref()).map(|place| place.range.start);
        let fits = |around: &&SourceLoop| match start {
            Some(_) => around.tokens.start == place.range.start,
            None => tokens().all(|token| around.tokens.contains(&token)),
        };
        // A loop from a macro, a `goto` or a tail call is known by its line.
        let site =
            loops_around(place).find(fits).map_or_else(|| place.line(), |around| place.with(around.tokens.clone()));
        return Some((site, caller(first)));
    }
    // A library's loop counts where the user's statement is a loop, or where it runs that statement's closure.
    let by_header = view.own_frames(first).next().and_then(|(frame, place)| {
        let around = loops_around(place).next().filter(|around| around.header.contains(&place.range.start))?;
        Some((place.with(around.tokens.clone()), caller(frame)))
    });
    let outside: Vec<_> = view.code.chain(first).collect();
    by_header.or_else(|| {
        let frames = instructions(view, found).filter_map(|instruction| instruction.frame);
        let mut closures =
            frames.filter_map(|frame| view.own_frames(frame).filter(|(own, _)| !outside.contains(own)).last());
        closures.find_map(|(_, place)| {
            let around = loops_around(place).next().filter(|around| !around.has_keyword)?;
            Some((
                place.with(around.tokens.clone()),
                view.own_frames(first).next().and_then(|(frame, _)| caller(frame)),
            ))
        })
    })
}

/// rustc gives a macro's code the macro's own place. That counts only if the whole loop is from there.
fn outside_macros(view: &HostView, frames: Vec<FrameId>) -> Vec<FrameId> {
    let is_in_loop = |frame: &FrameId| view.places[*frame].as_ref().and_then(innermost_loop).is_some();
    let is_in_macro = |frame: &FrameId| view.places[*frame].as_ref().is_some_and(|at| at.written_function().is_none());
    let (in_macros, rest): (Vec<_>, Vec<_>) = frames.iter().copied().partition(is_in_macro);
    if rest.iter().any(is_in_loop) && !in_macros.iter().any(is_in_loop) { rest } else { frames }
}

/// The frames, all in one inlined copy of one function, that the loop's branches, stores and calls come from.
/// Other instructions are moved about too freely to tell.
fn deepest_common_frames(view: &HostView, found: &CodeLoop) -> Vec<FrameId> {
    let stays = |instruction: &&Instruction| {
        matches!(instruction.operation, Operation::Branch | Operation::Store | Operation::Call(_))
    };
    let frames = instructions(view, found).filter(stays).filter_map(|instruction| instruction.frame);
    let frames: BTreeSet<_> = frames.filter(|&frame| view.code.frames[frame].at.line > 0).collect();
    let outermost_first = |frame| view.code.chain(frame).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>();
    let chains: Vec<_> = frames.into_iter().map(outermost_first).collect();
    let is_shared =
        |level: &usize| chains.iter().all(|chain| chain.len() > level + 1 && chain[*level] == chains[0][*level]);
    let level = (0..chains.first().map_or(0, Vec::len)).take_while(is_shared).count();
    chains.iter().map(|chain| chain[level]).collect()
}

/// gcc has no chains. The loop whose header gave a branch wins, or else the one that gave most instructions.
pub fn origin_by_vote(view: &HostView, found: &CodeLoop) -> Option<Origin> {
    let mut votes: BTreeMap<Region, (bool, usize)> = BTreeMap::new();
    for &block in &found.own_blocks {
        let is_last = found
            .latches
            .iter()
            .any(|&latch| latch == block || view.function.blocks[block].edges.iter().any(|edge| edge.to == latch));
        for instruction in &view.function.blocks[block].instructions {
            let Some(place) = instruction.frame.and_then(|frame| view.places[frame].as_ref()) else { continue };
            let Some(around) = loops_around(place).next() else { continue };
            let vote = votes.entry(place.with(around.tokens.clone())).or_default();
            vote.0 |=
                is_last && instruction.operation == Operation::Branch && around.header.contains(&place.range.start);
            vote.1 += 1;
        }
    }
    votes.into_iter().max_by_key(|(_, vote)| *vote).map(|(site, _)| (site, None))
}
