//! Finds the sites in one compiled unit.

use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::host_view::HostView;
use super::model::{Host, UnitSites};
use super::region::{Region, Sources};
use super::unit_remarks::UnitRemarks;
use super::{calls, gcc_intrinsics, gcc_loops, loops};
use crate::code::{self, Flow};
use crate::outline::Language;
use crate::project::Compiled;
use crate::remarks::names::Symbol;

pub fn find_sites(unit: &Compiled, sources: &Sources) -> Result<UnitSites> {
    let text = std::fs::read(&unit.code).with_context(|| format!("the compiler wrote no code for {}", unit.name))?;
    let text = text.to_str_lossy();
    let code = if unit.is_gimple { code::read_gimple(&text) } else { code::read_llvm_ir(&text) };
    let files: Vec<_> = code.files.iter().map(|file| sources.own(&unit.folder.join(file))).collect();
    let places: Vec<_> = code.frames.iter().map(|frame| Region::at(files[frame.file].as_ref()?, frame.at)).collect();
    // A codegen unit may hold nothing but a library's generic code, with most of a crate's remarks.
    let is_foreign = unit.lacks_remarks && files.iter().all(Option::is_none);
    let remarks = if is_foreign { UnitRemarks::default() } else { UnitRemarks::read(unit, &code, sources)? };
    let rust_files = unit.dependencies.iter().filter(|file| Language::of(file) == Some(Language::Rust));
    let rust_files = rust_files.filter_map(|file| sources.own(file)).collect();
    let mut sites = UnitSites {
        unit: Arc::new(unit.clone()),
        rust_files,
        addressed: code.addressed.clone(),
        ..UnitSites::default()
    };
    for function in &code.functions {
        let mut frames = function.blocks.iter().flat_map(|block| &block.instructions).filter_map(|found| found.frame);
        let is_outermost_own = |frame| code.chain(frame).last().is_some_and(|outermost| places[outermost].is_some());
        let host = Arc::new(Host {
            symbol: function.symbol.clone(),
            called_as: function.called_as.clone(),
            unit: Arc::clone(&sites.unit),
            is_exported: function.is_exported,
            is_own: frames.any(is_outermost_own) && !(unit.is_gimple && Symbol::parse(&function.symbol).is_library()),
            is_in_code: true,
            is_marked_cold: function.is_marked_cold,
            parameter_count: function.parameter_count,
        });
        let view =
            HostView { code: &code, places: &places, remarks: &remarks, function, flow: Flow::of(function), host };
        let (loops, vector_blocks) = loops::copies(&view);
        sites.loops.extend(loops);
        sites.library_loops.extend(loops::widths_in_library(&view).map(|width| (function.symbol.clone(), width)));
        sites.lines.extend(view.lines(&vector_blocks));
        calls::add_from_code(&view, &mut sites);
        sites.hosts.push(view.host);
    }
    calls::add_from_remarks(&remarks, &code, &mut sites);
    if unit.is_gimple {
        gcc_intrinsics::add_lines(&mut sites, &code);
        gcc_loops::add_from_remarks(&remarks, &mut sites);
    }
    Ok(sites)
}
