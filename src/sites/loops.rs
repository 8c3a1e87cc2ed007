//! The copies of the source's loops, each with its width or the reason that it is scalar.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::host_view::HostView;
use super::model::{LoopCopy, Work};
use super::origin::{Origin, innermost_loop, instructions, loops_around, origin, origin_by_vote, remarked_loop};
use super::region::Region;
use super::unit_remarks::LoopRemark;
use crate::code::{CodeLoop, Operation};
use crate::remarks::decision::{Decision, Width};
use crate::remarks::paths::file_name;

type Groups<'f> = BTreeMap<Origin, Vec<&'f CodeLoop>>;

/// A vector loop, its narrower second part and its scalar remainder are one copy.
///
/// Also gives the blocks of the loops that the vectorizer made.
pub fn copies(view: &HostView) -> (Vec<LoopCopy>, BTreeSet<usize>) {
    let mut vector_blocks = BTreeSet::new();
    let mut groups = Groups::new();
    for found in view.flow.loops.iter().filter(|found| !is_cold(view, found)) {
        let origin = if view.host.unit.is_gimple { origin_by_vote(view, found) } else { origin(view, found) };
        origin.into_iter().for_each(|origin| groups.entry(origin).or_default().push(found));
    }
    let copy = |((site, caller), parts): (Origin, Vec<&CodeLoop>)| {
        let widest = parts.iter().filter_map(|part| width(view, part, &site)).max();
        if widest.is_some_and(|(is_by_vectorizer, _)| is_by_vectorizer) {
            vector_blocks.extend(parts.iter().flat_map(|part| &part.own_blocks));
        }
        let remark = remark(view, &parts, &site, widest.is_some());
        LoopCopy {
            width: widest.map(|(_, width)| width),
            is_by_vectorizer: widest.is_some_and(|(is_by_vectorizer, _)| is_by_vectorizer),
            has_vectors: parts.iter().any(|part| work(view, part).any(|width| width.is_some())),
            packed_width: parts.iter().filter_map(|part| packed_width(view, part)).max(),
            ..scalar_copy(view, (site, caller), remark)
        }
    };
    // The scalar remainder can outlive a vector loop that was unrolled.
    let is_remainder = |(site, _): &Origin, parts: &mut Vec<&CodeLoop>| {
        parts.iter().any(|part| is_marked(view, part)) && parts.iter().all(|part| width(view, part, site).is_none())
    };
    let mut remainders: BTreeMap<_, _> = groups.extract_if(.., is_remainder).collect();
    let mut unrolled = if view.host.unit.lacks_remarks {
        unrolled_copies_by_remainder(view, &groups, &remainders)
    } else {
        unrolled_copies(view, &groups)
    };
    unrolled.retain(|(origin, copy)| copy.is_by_vectorizer || !remainders.contains_key(origin));
    unrolled.iter().for_each(|(origin, _)| _ = remainders.remove(origin));
    let copies = groups.into_iter().chain(remainders).map(copy).chain(unrolled.into_iter().map(|(_, copy)| copy));
    (copies.collect(), vector_blocks)
}

/// The width of each loop of a library's function, in LLVM's code.
pub fn widths_in_library(view: &HostView) -> impl Iterator<Item = Option<Width>> {
    let loops =
        view.flow.loops.iter().filter(|found| !view.host.is_own && !view.host.unit.is_gimple && !is_cold(view, found));
    loops.map(|found| commonest(&width_counts(view, found)).filter(|_| is_marked(view, found)))
}

fn is_cold(view: &HostView, found: &CodeLoop) -> bool {
    found.own_blocks.iter().all(|&block| view.flow.is_cold[block])
}

fn scalar_copy(view: &HostView, (site, caller): Origin, remark: Option<&LoopRemark>) -> LoopCopy {
    let calls = || caller.into_iter().flat_map(|caller| view.own_frames(caller));
    let inner_calls = calls().filter(|(frame, _)| view.code.frames[*frame].caller.is_some());
    let mut names: Vec<_> = inner_calls.map(|(_, call)| call.function_name()).collect();
    names.push(view.host.name());
    LoopCopy {
        site,
        host: Arc::clone(&view.host),
        name: names.join(" in "),
        outermost_call: calls().last().map(|(_, call)| call.clone()),
        width: None,
        is_by_vectorizer: false,
        has_vectors: false,
        packed_width: None,
        is_unrolled: false,
        reason: remark.filter(|remark| !remark.is_made).map(|remark| remark.reason.clone()),
        remark: remark.map(|remark| remark.record.clone()),
    }
}

/// What is left of a loop that was unrolled.
#[derive(Default)]
struct Remains<'u> {
    /// How many of its instructions have each width.
    widths: BTreeMap<Width, usize>,
    /// The files that they come through.
    files: BTreeSet<&'u str>,
}

fn remains<'u>(view: &HostView<'u>, looping: &Groups) -> BTreeMap<Origin, Remains<'u>> {
    let (code, mut found) = (view.code, BTreeMap::<_, Remains>::new());
    let remarks = view.remarks.loops.get(&view.host.symbol).into_iter().flatten();
    let remarked: BTreeSet<_> = remarks.filter_map(|remark| remark.site.as_ref().map(remarked_loop)).collect();
    let loop_at = |place: &Region| innermost_loop(place).or_else(|| remarked.get(&place.line()).cloned());
    let blocks = view.function.blocks.iter().zip(&view.flow.is_cold).filter(|(_, is_cold)| !**is_cold);
    for instruction in blocks.flat_map(|(block, _)| &block.instructions) {
        let Some(frame) = instruction.frame else { continue };
        let origin = view.own_frames(frame).find_map(|(own, place)| Some((loop_at(place)?, code.frames[own].caller)));
        let Some(origin) = origin.filter(|origin| !looping.contains_key(origin)) else { continue };
        let Remains { widths, files } = found.entry(origin).or_default();
        instruction.width.into_iter().for_each(|width| *widths.entry(width).or_default() += 1);
        files.extend(code.chain(frame).map(|frame| file_name(&code.files[code.frames[frame].file])));
    }
    found
}

fn commonest(widths: &BTreeMap<Width, usize>) -> Option<Width> {
    widths.iter().rev().max_by_key(|(_, count)| **count).map(|(width, _)| *width)
}

/// With no remark, only its scalar remainder shows that an unrolled loop's vectors are the vectorizer's.
fn unrolled_copies_by_remainder(view: &HostView, looping: &Groups, remainders: &Groups) -> Vec<(Origin, LoopCopy)> {
    if remainders.is_empty() {
        return Vec::new();
    }
    let copy = |(origin, Remains { widths, .. }): (Origin, Remains)| {
        let width = Some(commonest(&widths).filter(|_| remainders.contains_key(&origin))?);
        let scalar = scalar_copy(view, origin.clone(), None);
        Some((origin, LoopCopy { width, is_by_vectorizer: true, is_unrolled: true, ..scalar }))
    };
    remains(view, looping).into_iter().filter_map(copy).collect()
}

/// A short loop may be unrolled after the vectorizer has judged it. Its remark and its instructions remain.
fn unrolled_copies(view: &HostView, looping: &Groups) -> Vec<(Origin, LoopCopy)> {
    let Some(remarks) = view.remarks.loops.get(&view.host.symbol) else { return Vec::new() };
    let has_spare_remark = remarks.iter().filter(|remark| remark.is_made).count()
        > looping.values().filter(|parts| parts.iter().any(|part| is_marked(view, part))).count();
    let copy = |(origin, Remains { widths, files }): (Origin, Remains)| {
        let width_of =
            |remark: &LoopRemark| Decision::of(&remark.record)?.width.filter(|width| widths.contains_key(width));
        let is_own = |remark: &&LoopRemark| match &remark.site {
            Some(place) => remarked_loop(place) == origin.0 && (!remark.is_made || width_of(remark).is_some()),
            None => {
                has_spare_remark
                    && width_of(remark).is_some()
                    && remark.spots.first().is_some_and(|(file, _)| files.contains(&**file))
            }
        };
        let remark = remarks.iter().filter(is_own).max_by_key(|remark| remark.is_made)?;
        let has_looping_copy = looping.keys().any(|(site, _)| *site == origin.0);
        let is_packed = !remark.is_made && !widths.is_empty();
        (!is_packed && (remark.is_made || !has_looping_copy))
            .then(|| LoopCopy {
                width: width_of(remark),
                is_by_vectorizer: remark.is_made,
                is_unrolled: true,
                ..scalar_copy(view, origin.clone(), Some(remark))
            })
            .map(|copy| (origin.clone(), copy))
    };
    remains(view, looping).into_iter().filter_map(copy).collect()
}

/// The width of each of its operations and stores, in the loops inside it too.
fn work(view: &HostView, found: &CodeLoop) -> impl Iterator<Item = Option<Width>> {
    let all = found.blocks.iter().flat_map(|&block| &view.function.blocks[block].instructions);
    all.filter(|found| matches!(found.operation, Operation::Arithmetic | Operation::Store)).map(|found| found.width)
}

fn packed_width(view: &HostView, found: &CodeLoop) -> Option<Width> {
    let is_packed =
        found.blocks == found.own_blocks && work(view, found).fold(Work::default(), Work::with).is_mostly_packed();
    work(view, found).max().flatten().filter(|_| is_packed)
}

/// Whether the vectorizer made it, as a vector loop or as the remainder of one.
fn is_marked(view: &HostView, found: &CodeLoop) -> bool {
    found.latches.iter().any(|&latch| view.function.blocks[latch].is_vectorized)
}

/// How many of its instructions have each width.
fn width_counts(view: &HostView, found: &CodeLoop) -> BTreeMap<Width, usize> {
    let mut counts = BTreeMap::new();
    let working = instructions(view, found).filter(|instruction| instruction.operation != Operation::Shuffle);
    working.filter_map(|instruction| instruction.width).for_each(|width| *counts.entry(width).or_default() += 1);
    counts
}

/// Whether the loop vectorizer made it, and its width. `None` for a scalar loop.
fn width(view: &HostView, found: &CodeLoop, site: &Region) -> Option<(bool, Width)> {
    let counts = width_counts(view, found);
    let (is_by_vectorizer, width) = if view.host.unit.is_gimple {
        // gcc fills each vector, so the narrowest type has the most lanes.
        (gcc_remarks(view, &[found], site).any(|remark| remark.is_made), *counts.keys().max()?)
    } else {
        // Strided loads and stores use wider vectors than the rest of the loop.
        let commonest = commonest(&counts)?;
        let stated = loop_remarks(view, &[found])
            .filter_map(|remark| Width::parse(remark.record.argument("VectorizationFactor")?));
        let stated = stated.filter(|width| counts.contains_key(width)).max_by_key(|width| counts[width]);
        (is_marked(view, found), stated.unwrap_or(commonest))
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
