//! Finds the sites in one compiled unit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::model::{Host, LineCopy, UnitSites};
use super::region::{Region, Sources};
use super::unit_remarks::UnitRemarks;
use super::{calls, loops};
use crate::code::{self, Code, Flow, FrameId, Function, Operation};
use crate::project::Compiled;

/// One function of a unit's optimized code, with all that is known around it.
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

    fn lines(&self, vector_blocks: &BTreeSet<usize>) -> impl Iterator<Item = LineCopy> {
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

pub fn find_sites(unit: &Compiled, sources: &Sources) -> Result<UnitSites> {
    let text = std::fs::read(&unit.code).with_context(|| format!("the compiler wrote no code for {}", unit.name))?;
    let text = String::from_utf8_lossy(&text);
    let code = if unit.is_gimple { code::read_gimple(&text) } else { code::read_llvm_ir(&text) };
    let files: Vec<_> = code.files.iter().map(|file| sources.own(&unit.folder.join(file))).collect();
    let places: Vec<_> = code.frames.iter().map(|frame| Region::at(files[frame.file].as_ref()?, frame.at)).collect();
    let remarks = UnitRemarks::read(unit, &code, sources)?;
    let mut sites = UnitSites { unit: Arc::new(unit.clone()), ..UnitSites::default() };
    for function in &code.functions {
        let host = Arc::new(Host { symbol: function.symbol.clone(), unit: Arc::clone(&sites.unit) });
        let view =
            HostView { code: &code, places: &places, remarks: &remarks, function, flow: Flow::of(function), host };
        let (loops, vector_blocks) = loops::copies(&view);
        sites.loops.extend(loops);
        sites.lines.extend(view.lines(&vector_blocks));
        calls::add_from_code(&view, &mut sites);
        sites.hosts.push(view.host);
    }
    calls::add_from_remarks(&remarks, &mut sites);
    loops::add_from_gcc_remarks(&remarks, &mut sites);
    Ok(sites)
}
