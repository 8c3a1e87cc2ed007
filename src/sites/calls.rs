//! Finds the calls that the project's source makes: those that are still calls, and those that were inlined.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::host_view::HostView;
use super::model::{CallCopy, CallEdge, Host, INDIRECT, UnitSites};
use super::region::Region;
use super::unit_remarks::UnitRemarks;
use crate::code::{Callee, Code, FrameId, Operation};
use crate::remarks::Record;
use crate::remarks::decision::{Decision, is_cold_call, reason};
use crate::remarks::names::Symbol;

/// A library function that costs less than this to inline always will be.
const TRIVIAL_COST: i64 = 50;

/// A callee's own name, which moving it or changing its parameters leaves alone.
pub fn callee_word(callee: &str) -> String {
    if callee == INDIRECT { callee.into() } else { Symbol::parse(callee).name.last_word().into() }
}

fn is_destructor(callee: &str) -> bool {
    let word = callee_word(callee);
    word.starts_with('~') || ["drop", "drop_in_place", "drop_glue", "__dt_base", "__dt_comp"].contains(&word.trim())
}

pub fn add_from_code(view: &HostView, sites: &mut UnitSites) {
    let mut inlined = HashSet::default();
    for (number, block) in view.function.blocks.iter().enumerate() {
        let (is_in_loop, is_cold) = (view.flow.depth[number] > 0, view.flow.is_cold[number]);
        for instruction in &block.instructions {
            for frame in instruction.frame.into_iter().flat_map(|frame| view.code.chain(frame)) {
                let is_new = view.code.frames[frame].caller.is_some_and(|call| inlined.insert(call));
                sites.calls.extend(is_new.then(|| inlined_call(view, frame)).flatten());
            }
            let Operation::Call(callee) = &instruction.operation else { continue };
            let callee = match callee {
                Callee::Direct(symbol) => symbol,
                Callee::Indirect => INDIRECT,
            };
            let call = instruction.frame.and_then(|frame| real_call(view, frame, callee, is_in_loop, is_cold));
            if !is_cold && !is_destructor(callee) && call.as_ref().is_none_or(|call| call.is_followed) {
                sites.edges.push(CallEdge { caller: view.host.symbol.clone(), callee: callee.into(), is_in_loop });
            }
            sites.calls.extend(call);
        }
    }
}

/// `frame` is inside the callee.
fn inlined_call(view: &HostView, frame: FrameId) -> Option<CallCopy> {
    let inside = Some(&view.code.frames[frame]).filter(|inside| !inside.function.is_empty())?;
    Some(CallCopy {
        site: view.places[inside.caller?].clone()?,
        host: Arc::clone(&view.host),
        callee: inside.function.to_string(),
        is_inlined: true,
        is_followed: view.places[frame].is_some() && !is_destructor(&inside.function),
        is_implicit: is_destructor(&inside.function),
        is_in_loop: false,
        is_to_library: view.places[frame].is_none(),
        is_by_library: false,
        reason: None,
        remark: None,
    })
}

fn real_call(view: &HostView, frame: FrameId, callee: &str, is_in_loop: bool, is_cold: bool) -> Option<CallCopy> {
    let (own, site) = view.own_frames(frame).next()?;
    let remark = refusal(view, site, callee);
    Some(CallCopy {
        site: site.clone(),
        host: Arc::clone(&view.host),
        callee: callee.into(),
        is_inlined: false,
        is_followed: !is_cold && !is_destructor(callee) && !remark.is_some_and(is_cold_call),
        is_implicit: is_destructor(callee)
            || (is_cold && (Symbol::parse(callee).is_library() || callee.starts_with("__"))),
        is_in_loop,
        is_to_library: Symbol::parse(callee).is_library(),
        is_by_library: own != frame,
        reason: remark.map(|remark| reason(remark, &[])),
        remark: remark.cloned(),
    })
}

/// The inliner's last word on this copy of a call, or else on another copy.
fn refusal<'u>(view: &HostView<'u>, site: &Region, callee: &str) -> Option<&'u Record> {
    let is_refusal = |record: &&Record| {
        Decision::of(record)
            .is_some_and(|decision| !decision.is_made && decision.callee.map(callee_word) == Some(callee_word(callee)))
    };
    view.remarks
        .calls
        .get(site)?
        .iter()
        .filter(is_refusal)
        .max_by_key(|record| record.function() == Some(&view.host.symbol))
}

/// Wherever they are called, since two calls that were merged into one have no place.
fn called_words(code: &Code) -> HashSet<String> {
    let blocks = code.functions.iter().flat_map(|function| &function.blocks);
    let callees = blocks.flat_map(|block| &block.instructions).filter_map(|instruction| match &instruction.operation {
        Operation::Call(Callee::Direct(symbol)) => Some(symbol),
        _ => None,
    });
    HashSet::from_iter(callees).into_iter().map(|symbol| callee_word(symbol)).collect()
}

/// Remarks add the inlined calls that left no instruction behind, and for gcc all of them.
pub fn add_from_remarks(remarks: &UnitRemarks, code: &Code, sites: &mut UnitSites) {
    let (mut hosts, mut seen) = (HashMap::default(), BTreeSet::new());
    let still_called = if sites.unit.lacks_remarks { called_words(code) } else { HashSet::default() };
    for (site, record) in
        remarks.calls.iter().flat_map(|(site, records)| records.iter().map(move |record| (site, record)))
    {
        let Some(Decision { is_made, callee: Some(callee), .. }) = Decision::of(record) else { continue };
        // A call to another codegen unit is refused at first, and inlined later with no remark.
        if !(is_made || (sites.unit.lacks_remarks && record.name() == Some("NoDefinition"))) {
            continue;
        }
        let is_library =
            Symbol::parse(callee).is_library() || remarks.library_callees.contains(callee) || callee.starts_with("_mm");
        let is_inlined_later = || !is_library && !still_called.contains(&callee_word(callee));
        let function = record.function().unwrap_or_default();
        if !(is_made || is_inlined_later()) || !seen.insert((site, callee, function)) {
            continue;
        }
        let host = hosts.entry(function).or_insert_with(|| {
            Arc::new(Host { symbol: function.into(), unit: Arc::clone(&sites.unit), is_exported: false })
        });
        let is_costly =
            record.argument("Cost").and_then(|cost| cost.parse::<i64>().ok()).is_some_and(|cost| cost >= TRIVIAL_COST);
        sites.calls.push(CallCopy {
            site: site.clone(),
            host: Arc::clone(host),
            callee: callee.into(),
            is_inlined: true,
            is_followed: (is_costly || !is_library) && !is_destructor(callee),
            is_implicit: is_destructor(callee),
            is_in_loop: false,
            is_to_library: is_library,
            is_by_library: false,
            reason: None,
            remark: is_made.then(|| record.clone()),
        });
    }
}
