//! One function of a unit's optimized code, with all that is known around it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Host, LineCopy};
use super::region::Region;
use super::unit_remarks::UnitRemarks;
use crate::code::{Code, Flow, FrameId, Function, Operation};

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

    pub fn lines(&self, vector_blocks: &BTreeSet<usize>) -> impl Iterator<Item = LineCopy> {
        let mut copies = BTreeMap::new();
        for (number, block) in self.function.blocks.iter().enumerate().filter(|(number, _)| !self.flow.is_cold[*number])
        {
            for instruction in &block.instructions {
                let frames = instruction.frame.into_iter().flat_map(|frame| self.own_frames(frame));
                for (level, (frame, place)) in frames.enumerate() {
                    let frame = &self.code.frames[frame];
                    let copy = copies.entry((frame.file, frame.at.line, frame.caller)).or_insert_with(|| LineCopy {
                        site: place.line(),
                        host: Arc::clone(&self.host),
                        is_in_loop: false,
                        is_in_vector_loop: false,
                        has_arithmetic: false,
                        width: None,
                    });
                    copy.is_in_loop |= self.flow.depth[number] > 0;
                    copy.is_in_vector_loop |= vector_blocks.contains(&number);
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
