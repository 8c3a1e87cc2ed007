//! One function of a unit's optimized code, with all that is known around it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Host, LineCopy, Work};
use super::region::Region;
use super::unit_remarks::UnitRemarks;
use crate::code::{Callee, Code, Flow, FrameId, Function, Operation};
use crate::outline::last_word;
use crate::remarks::Record;
use crate::remarks::names::Symbol;

/// An operator or an intrinsic has at most so many library functions around its instruction. Deeper work is the library's.
const WRAPPERS: usize = 3;

pub struct HostView<'u> {
    pub code: &'u Code,
    /// For each frame, its place if that is in the project's own source.
    pub places: &'u [Option<Region>],
    pub remarks: &'u UnitRemarks,
    pub function: &'u Function,
    pub flow: Flow,
    pub host: Arc<Host>,
}

impl HostView<'_> {
    /// The frames of a chain that are in the project's own source, innermost first.
    pub fn own_frames(&self, innermost: FrameId) -> impl Iterator<Item = (FrameId, &Region)> {
        self.code.chain(innermost).filter_map(|frame| Some((frame, self.places[frame].as_ref()?)))
    }

    /// The same for all frames in one inlined copy of the project's function.
    pub fn copy_number(&self, frame: FrameId) -> Option<usize> {
        let (own, _) = self.own_frames(frame).next()?;
        Some(self.code.frames[own].caller.map_or(0, |caller| caller + 1))
    }

    /// Where the project makes the call at `index` of a block, and whether a library's code makes it for that place.
    pub fn calling_place(&self, frame: FrameId, block: usize, index: usize) -> Option<(&Region, bool)> {
        match self.own_frames(frame).next() {
            Some((own, place)) => Some((place, own != frame)),
            None if self.host.unit.is_gimple && self.host.is_own => {
                Some((self.nearest_library_call(block, index)?, true))
            }
            None => None,
        }
    }

    /// gcc does not say what a statement was inlined through. The project's statements beside it give a guess.
    fn nearest_library_call(&self, block: usize, index: usize) -> Option<&Region> {
        let blocks = &self.function.blocks;
        let (before, after) = blocks[block].instructions.split_at(index);
        let earlier = blocks[..block].iter().flat_map(|block| &block.instructions).rev();
        let later = blocks[block + 1..].iter().flat_map(|block| &block.instructions);
        let nearest_first = before.iter().rev().chain(after).chain(earlier).chain(later);
        // The nearest may be of a callback that the library has inlined.
        let is_indirect = matches!(after[0].operation, Operation::Call(Callee::Indirect { .. }));
        let word = Symbol::parse(&self.host.symbol).name.last_word().to_owned();
        let is_in_host = |place: &&Region| is_indirect || last_word(&place.function_name()) == word;
        let mut places = nearest_first.filter_map(|instruction| self.places[instruction.frame?].as_ref());
        let near = places.clone().find(is_in_host).or_else(|| places.next())?;
        let function = near.function();
        let calls = self.remarks.calls.range(function.with(function.range.start..0)..=function.last_token());
        let is_to_library =
            |remark: &Record| remark.argument("Callee").is_some_and(|callee| Symbol::parse(callee).is_library());
        let sites = calls.filter(|(_, remarks)| remarks.iter().any(is_to_library)).map(|(site, _)| site);
        Some(sites.min_by_key(|site| site.start().line.abs_diff(near.start().line)).unwrap_or(near))
    }

    pub fn lines(&self, vector_blocks: &BTreeSet<usize>) -> impl Iterator<Item = LineCopy> {
        let mut copies = BTreeMap::new();
        for (number, block) in self.function.blocks.iter().enumerate().filter(|(number, _)| !self.flow.is_cold[*number])
        {
            for instruction in &block.instructions {
                let frames = instruction.frame.into_iter().flat_map(|frame| self.own_frames(frame));
                let is_near_own_code = instruction.frame.is_some_and(|frame| {
                    self.code.chain(frame).take(WRAPPERS + 1).any(|frame| self.places[frame].is_some())
                });
                let is_work = instruction.operation == Operation::Arithmetic
                    && !vector_blocks.contains(&number)
                    && is_near_own_code;
                for (level, (frame, place)) in frames.enumerate() {
                    let frame = &self.code.frames[frame];
                    let copy = copies.entry((frame.file, frame.at.line, frame.caller)).or_insert_with(|| LineCopy {
                        site: place.line(),
                        host: Arc::clone(&self.host),
                        is_in_loop: false,
                        is_in_vector_loop: false,
                        has_arithmetic: false,
                        width: None,
                        work: Work::default(),
                        stores: Work::default(),
                    });
                    copy.is_in_loop |= self.flow.depth[number] > 0;
                    copy.is_in_vector_loop |= vector_blocks.contains(&number);
                    if is_work {
                        copy.work = copy.work.with(instruction.width);
                    }
                    if level == 0 && instruction.operation == Operation::Store && is_near_own_code {
                        copy.stores = copy.stores.with(instruction.width);
                    }
                    if level == 0 && instruction.operation == Operation::Arithmetic {
                        copy.has_arithmetic = true;
                        copy.width = copy.width.max(instruction.width);
                    }
                }
            }
        }
        copies.into_values()
    }
}
