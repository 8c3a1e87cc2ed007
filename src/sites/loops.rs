//! Says which loop of the source each loop of the optimized code is a copy of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Host, LoopCopy, UnitSites};
use super::region::Region;
use super::unit::HostView;
use super::unit_remarks::{LoopRemark, UnitRemarks};
use crate::code::{CodeLoop, FrameId, Instruction, Operation};
use crate::outline::SourceLoop;
use crate::remarks::decision::Width;
use crate::remarks::names::{Symbol, without_closure_numbers};
use crate::remarks::paths::file_name;

/// A loop of the source, and the call through which this copy of it was inlined.
type Origin = (Region, Option<FrameId>);

/// A vector loop, its narrower second part and its scalar remainder are one copy.
///
/// Also gives the blocks of the loops that the vectorizer made.
pub fn copies(view: &HostView) -> (Vec<LoopCopy>, BTreeSet<usize>) {
    let mut vector_blocks = BTreeSet::new();
    let mut groups: BTreeMap<Origin, Vec<&CodeLoop>> = BTreeMap::new();
    for found in view.flow.loops.iter().filter(|found| !found.own_blocks.iter().all(|&block| view.flow.is_cold[block]))
    {
        let origin = if view.host.unit.is_gimple { origin_by_vote(view, found) } else { origin(view, found) };
        origin.into_iter().for_each(|origin| groups.entry(origin).or_default().push(found));
    }
    let copy = |((site, caller), parts): (Origin, Vec<&CodeLoop>)| {
        let widest = parts.iter().filter_map(|part| width(view, part, &site)).max();
        if widest.is_some_and(|(is_by_vectorizer, _)| is_by_vectorizer) {
            vector_blocks.extend(parts.iter().flat_map(|part| &part.own_blocks));
        }
        let remark = remark(view, &parts, &site, widest.is_some());
        let callers = caller.into_iter().flat_map(|caller| view.own_frames(caller));
        let callers = callers.filter(|(frame, _)| view.code.frames[*frame].caller.is_some());
        let mut names: Vec<_> = callers.map(|(_, call)| call.function_name()).collect();
        names.push(without_closure_numbers(&Symbol::parse(&view.host.symbol).readable));
        LoopCopy {
            site,
            host: Arc::clone(&view.host),
            name: names.join(" in "),
            outermost_call: caller.and_then(|caller| view.own_frames(caller).last()).map(|(_, call)| call.clone()),
            width: widest.map(|(_, width)| width),
            is_by_vectorizer: widest.is_some_and(|(is_by_vectorizer, _)| is_by_vectorizer),
            reason: remark.filter(|remark| !remark.is_made).map(|remark| remark.reason.clone()),
            remark: remark.map(|remark| remark.record.clone()),
        }
    };
    (groups.into_iter().map(copy).collect(), vector_blocks)
}

fn instructions<'u>(view: &HostView<'u>, found: &CodeLoop) -> impl Iterator<Item = &'u Instruction> {
    found.own_blocks.iter().flat_map(|&block| &view.function.blocks[block].instructions)
}

fn loops_around(place: &Region) -> impl Iterator<Item = &SourceLoop> {
    place.file.loops_around(place.range.start).map(|index| &place.file.loops[index])
}

fn innermost_loop(place: &Region) -> Option<Region> {
    loops_around(place).next().map(|found| place.with(found.tokens.clone()))
}

fn origin(view: &HostView, found: &CodeLoop) -> Option<Origin> {
    let caller = |frame: FrameId| view.code.frames[frame].caller;
    let start = found.latches.iter().find_map(|&latch| view.function.blocks[latch].loop_start);
    let frames = start.map_or_else(|| deepest_common_frames(view, found), |start| vec![start]);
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
fn origin_by_vote(view: &HostView, found: &CodeLoop) -> Option<Origin> {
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

/// Whether the loop vectorizer made it, and its width. `None` for a scalar loop.
fn width(view: &HostView, found: &CodeLoop, site: &Region) -> Option<(bool, Width)> {
    let mut counts: BTreeMap<Width, usize> = BTreeMap::new();
    let working = instructions(view, found).filter(|instruction| instruction.operation != Operation::Shuffle);
    working.filter_map(|instruction| instruction.width).for_each(|width| *counts.entry(width).or_default() += 1);
    let (is_by_vectorizer, width) = if view.host.unit.is_gimple {
        // gcc fills each vector, so the narrowest type has the most lanes.
        (gcc_remarks(view, &[found], site).any(|remark| remark.is_made), *counts.keys().max()?)
    } else {
        // Strided loads and stores use wider vectors than the rest of the loop.
        let commonest = counts.iter().rev().max_by_key(|(_, count)| **count)?.0;
        let stated = loop_remarks(view, &[found])
            .filter_map(|remark| Width::parse(remark.record.argument("VectorizationFactor")?));
        let stated = stated.filter(|width| counts.contains_key(width)).max_by_key(|width| counts[width]);
        (found.latches.iter().any(|&latch| view.function.blocks[latch].is_vectorized), stated.unwrap_or(*commonest))
    };
    let arithmetic = || instructions(view, found).filter(|instruction| instruction.operation == Operation::Arithmetic);
    let is_mostly_packed =
        2 * arithmetic().filter(|instruction| instruction.width.is_some()).count() > arithmetic().count();
    (is_by_vectorizer || is_mostly_packed).then_some((is_by_vectorizer, width))
}

/// Those in the loop's own source, and those in a library file that these loops have code from.
fn gcc_remarks<'u>(view: &HostView<'u>, parts: &[&CodeLoop], site: &Region) -> impl Iterator<Item = &'u LoopRemark> {
    let frames = parts.iter().flat_map(|part| instructions(view, part)).filter_map(|instruction| instruction.frame);
    let code = view.code;
    let files: BTreeSet<_> = frames.map(|frame| file_name(&code.files[code.frames[frame].file])).collect();
    let is_algorithm = loops_around(site).any(|around| around.tokens == site.range && !around.has_keyword);
    view.remarks.loops.get("").into_iter().flatten().filter(move |remark| match &remark.site {
        Some(place) => innermost_loop(place).as_ref() == Some(site),
        None => is_algorithm && remark.spots.first().is_some_and(|(file, _)| files.contains(&**file)),
    })
}

/// The remarks on the host whose every place is in these loops, or just before them.
fn loop_remarks<'u>(view: &HostView<'u>, parts: &[&CodeLoop]) -> impl Iterator<Item = &'u LoopRemark> + use<'u> {
    let blocks = parts
        .iter()
        .flat_map(|part| part.own_blocks.iter().chain(&part.entries))
        .map(|&block| &view.function.blocks[block]);
    let frames = blocks.flat_map(|block| {
        block.instructions.iter().filter_map(|instruction| instruction.frame).chain(block.loop_start)
    });
    let code = view.code;
    let spots: BTreeSet<_> =
        frames.map(|frame| &code.frames[frame]).map(|frame| (file_name(&code.files[frame.file]), frame.at)).collect();
    let all = view.remarks.loops.get(&view.host.symbol).into_iter().flatten();
    let mut found: Vec<_> = all
        .map(|remark| (remark.spots.iter().map(|(file, at)| spots.contains(&(file, *at))).collect::<Vec<_>>(), remark))
        .collect();
    found.retain(|(inside, _)| inside.first() == Some(&true));
    found.sort_by_key(|(inside, _)| (inside.contains(&false), std::cmp::Reverse(inside.len())));
    found.into_iter().map(|(_, remark)| remark)
}

fn remark<'u>(view: &HostView<'u>, parts: &[&CodeLoop], site: &Region, is_made: bool) -> Option<&'u LoopRemark> {
    if view.host.unit.is_gimple {
        return gcc_remarks(view, parts, site).find(|remark| remark.is_made == is_made);
    }
    // A remark in the project's own source says for itself which loop it is about.
    let is_elsewhere = |remark: &&LoopRemark| {
        remark
            .site
            .as_ref()
            .and_then(innermost_loop)
            .is_some_and(|other| other != *site && other.function() == site.function())
    };
    loop_remarks(view, parts).filter(|remark| !is_elsewhere(remark)).find(|remark| remark.is_made == is_made)
}

/// In gcc's code, two copies in one function look like one. Its remarks count them.
pub fn add_from_gcc_remarks(remarks: &UnitRemarks, sites: &mut UnitSites) {
    let mut unclaimed: BTreeMap<(Region, bool), usize> = BTreeMap::new();
    sites.loops.iter().for_each(|copy| *unclaimed.entry((copy.site.clone(), copy.is_by_vectorizer)).or_default() += 1);
    let vectorized = sites.loops.iter().filter(|copy| copy.is_by_vectorizer);
    let vectorized: BTreeMap<_, _> = vectorized.map(|copy| (copy.site.clone(), copy.width)).collect();
    for remark in remarks.loops.get("").into_iter().flatten().filter(|_| sites.unit.is_gimple) {
        let site = remark.site.as_ref().and_then(innermost_loop);
        let Some((site, width)) = site.and_then(|site| vectorized.get_key_value(&site)) else { continue };
        if let Some(count) = unclaimed.get_mut(&(site.clone(), remark.is_made)).filter(|count| **count > 0) {
            *count -= 1;
            continue;
        }
        sites.loops.push(LoopCopy {
            site: site.clone(),
            host: Arc::new(Host { symbol: String::new(), unit: Arc::clone(&sites.unit) }),
            name: sites.unit.name.clone(),
            outermost_call: None,
            width: width.filter(|_| remark.is_made),
            is_by_vectorizer: remark.is_made,
            reason: (!remark.is_made).then(|| remark.reason.clone()),
            remark: Some(remark.record.clone()),
        });
    }
}
