//! Finds the calls that the project's source makes: those that are still calls, and those that were inlined.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::host_view::HostView;
use super::model::{CallCopy, CallEdge, Host, INDIRECT, LibraryCall, PointerCall, Target, UnitSites};
use super::region::Region;
use super::unit_remarks::{UnitRemarks, refusal_key};
use crate::code::{Callee, Code, FrameId, Instruction, Operation};
use crate::remarks::Record;
use crate::remarks::decision::{Decision, is_cold_call, reason};
use crate::remarks::names::{CLOSURE, Symbol};

/// A library function that costs less than this to inline always will be.
const TRIVIAL_COST: i64 = 50;

/// gcc's code has these as calls, even where they become a few instructions.
pub const MEMORY_BUILTINS: [&str; 3] = ["memcpy", "memmove", "memset"];

/// Library functions of these names only pass their arguments on to a callback.
const FORWARDERS: [&str; 8] =
    [CLOSURE, "call", "call_mut", "call_once", "operator()", "__invoke", "__invoke_impl", "_M_invoke"];

pub fn is_forwarder(symbol: &str) -> bool {
    FORWARDERS.contains(&&*callee_word(symbol))
}

/// A callee's own name, which moving it or changing its parameters leaves alone.
pub fn callee_word(callee: &str) -> String {
    if callee == INDIRECT { callee.into() } else { Symbol::parse(callee).name.last_word().into() }
}

fn is_destructor(callee: &str) -> bool {
    let word = callee_word(callee);
    word.starts_with('~') || ["drop", "drop_in_place", "drop_glue", "__dt_base", "__dt_comp"].contains(&word.trim())
}

/// Whether a call only finds room for data, or moves it. Any container that grows makes those.
pub fn manages_memory(call: &CallCopy) -> bool {
    const CONTAINER_WORDS: [&str; 4] = ["alloc", "grow", "reserve", "free"];
    let word = callee_word(&call.callee);
    let is_containers = call.is_by_library || call.is_to_library;
    MEMORY_BUILTINS.iter().chain(&["operator new", "operator delete"]).any(|name| word.contains(name))
        || word == "free"
        || word.ends_with("alloc")
        || (is_containers && CONTAINER_WORDS.iter().any(|part| word.contains(part)))
}

pub fn add_from_code(view: &HostView, sites: &mut UnitSites) {
    let mut inlined = HashSet::default();
    for (number, block) in view.function.blocks.iter().enumerate() {
        let (is_in_loop, is_cold) = (view.flow.depth[number] > 0, view.flow.is_cold[number]);
        for (index, instruction) in block.instructions.iter().enumerate() {
            for frame in instruction.frame.into_iter().flat_map(|frame| view.code.chain(frame)) {
                let Some(call) = view.code.frames[frame].caller else { continue };
                // The project's own lines say whether their calls are in a loop. A library's lines do not.
                let is_in_loop = is_in_loop && !is_cold && view.places[call].is_none();
                if inlined.insert((call, is_in_loop)) {
                    add_inlined_call(view, frame, call, is_in_loop, sites);
                }
            }
            sites.calls.extend(lowered_call(view, instruction, is_in_loop, is_cold));
            let Operation::Call(callee) = &instruction.operation else { continue };
            let caller = instruction.frame.and_then(|frame| view.calling_place(frame, number, index));
            let (name, target) = match *callee {
                Callee::Direct(ref symbol) => (&**symbol, Target::Direct(symbol.clone())),
                Callee::Indirect { argument_count } => {
                    let line = caller.filter(|(_, is_by_library)| !is_by_library).map(|(site, _)| site.line());
                    (INDIRECT, Target::Pointer(PointerCall { line, argument_count }))
                }
            };
            let mut in_library = instruction
                .frame
                .into_iter()
                .flat_map(|frame| view.code.chain(frame))
                .take_while(|&frame| view.places[frame].is_none());
            let is_cold = is_cold || in_library.any(|frame| is_destructor(&view.code.frames[frame].function));
            // gcc does not say what a call was inlined through.
            let copy = if view.host.unit.is_gimple {
                Some(number)
            } else {
                instruction.frame.and_then(|frame| view.copy_number(frame))
            };
            let call =
                caller.map(|caller| CallCopy { number: copy, ..real_call(view, caller, name, is_in_loop, is_cold) });
            if !is_cold
                && !is_destructor(name)
                && call.as_ref().is_none_or(|call| call.is_followed && !call.is_guessed_cold)
            {
                let is_recursive = name == view.host.called_as;
                sites.edges.push(CallEdge { caller: view.host.symbol.clone(), target, is_in_loop, is_recursive });
                sites.library_calls.extend(call.is_none().then(|| library_call(view, name, is_in_loop)).flatten());
            }
            sites.calls.extend(call);
        }
    }
}

/// `frame` is inside the callee.
fn add_inlined_call(view: &HostView, frame: FrameId, call: FrameId, is_in_loop: bool, sites: &mut UnitSites) {
    let (callee, is_to_library) = (&*view.code.frames[frame].function, view.places[frame].is_none());
    let is_by_library = view.places[call].is_none();
    if callee.is_empty() || (is_by_library && (is_to_library || is_destructor(callee))) {
        return;
    }
    let Some((_, site)) = view.own_frames(call).next() else {
        let (caller, callee) = (view.host.symbol.clone(), callee.into());
        return sites.library_calls.push(LibraryCall { caller, callee, is_inlined: true, is_in_loop, reason: None });
    };
    sites.calls.push(CallCopy {
        site: site.clone(),
        host: Arc::clone(&view.host),
        number: view.copy_number(call),
        callee: callee.into(),
        callee_place: view.places[frame].clone(),
        is_inlined: true,
        is_followed: !is_to_library && !is_destructor(callee),
        is_guessed_cold: false,
        is_implicit: is_destructor(callee),
        is_in_loop,
        is_to_library,
        is_by_library,
        is_lowered: false,
        reason: None,
        remark: None,
    });
}

fn real_call(
    view: &HostView,
    (site, is_by_library): (&Region, bool),
    callee: &str,
    is_in_loop: bool,
    is_cold: bool,
) -> CallCopy {
    let remark = refusal(view, site, callee).or_else(|| library_refusal(view, callee).filter(|_| is_by_library));
    let is_rated_cold = remark.is_some_and(is_cold_call);
    let is_guessed_cold = is_rated_cold && view.host.unit.is_gimple && !view.function.is_cold;
    CallCopy {
        site: site.clone(),
        host: Arc::clone(&view.host),
        number: None,
        callee: callee.into(),
        callee_place: None,
        is_inlined: false,
        is_followed: !is_cold && !is_destructor(callee) && (is_guessed_cold || !is_rated_cold),
        is_guessed_cold,
        is_implicit: is_destructor(callee)
            || (is_cold && (Symbol::parse(callee).is_library() || callee.starts_with("__"))),
        is_in_loop,
        is_to_library: Symbol::parse(callee).is_library(),
        is_by_library,
        is_lowered: false,
        reason: remark.map(|remark| reason(remark, &[])),
        remark: remark.cloned(),
    }
}

fn lowered_call(view: &HostView, instruction: &Instruction, is_in_loop: bool, is_cold: bool) -> Option<CallCopy> {
    let function = instruction.math_function?;
    let (_, site) = view.own_frames(instruction.frame?).next()?;
    Some(CallCopy {
        is_lowered: true,
        is_implicit: true,
        reason: Some("the processor has no instruction for it".into()),
        ..real_call(view, (site, true), function, is_in_loop, is_cold)
    })
}

/// `None` in the project's own function, where a call lacks a place only because two were merged.
fn library_call(view: &HostView, callee: &str, is_in_loop: bool) -> Option<LibraryCall> {
    (!view.host.is_own).then(|| LibraryCall {
        caller: view.host.called_as.clone(),
        callee: callee.into(),
        is_inlined: false,
        is_in_loop,
        reason: library_refusal(view, callee).map(|remark| reason(remark, &[])),
    })
}

/// Other callers may have had other remarks, so one that rates the call cold says nothing of this one.
fn library_refusal<'u>(view: &HostView<'u>, callee: &str) -> Option<&'u Record> {
    view.remarks.library_refusals.get(&refusal_key(callee, &view.host.unit)).filter(|remark| !is_cold_call(remark))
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

/// gcc does not say whether the call was in a loop. A functor's or a comparison's is taken to be.
fn gcc_library_call((caller, callee): &(String, String)) -> Option<LibraryCall> {
    let is_library = Symbol::parse(callee).is_library();
    let is_callback =
        !is_library && (is_forwarder(callee) || ["operator<", "operator=="].contains(&&*callee_word(callee)));
    let (caller, callee) = (caller.clone(), callee.clone());
    (is_library || is_callback).then_some(LibraryCall {
        caller,
        callee,
        is_inlined: true,
        is_in_loop: is_callback,
        reason: None,
    })
}

/// Remarks add the inlined calls that left no instruction behind, and for gcc all of them.
pub fn add_from_remarks(remarks: &UnitRemarks, code: &Code, sites: &mut UnitSites) {
    sites.library_calls.extend(remarks.library_inlinings.iter().filter_map(gcc_library_call));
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
        let host = hosts.entry(function).or_insert_with(|| Host::remarked(function, &sites.unit));
        let is_costly =
            record.argument("Cost").and_then(|cost| cost.parse::<i64>().ok()).is_some_and(|cost| cost >= TRIVIAL_COST);
        sites.calls.push(CallCopy {
            site: site.clone(),
            host: Arc::clone(host),
            number: None,
            callee: callee.into(),
            callee_place: None,
            is_inlined: true,
            is_followed: (is_costly || !is_library) && !is_destructor(callee),
            is_guessed_cold: false,
            is_implicit: is_destructor(callee),
            is_in_loop: false,
            is_to_library: is_library,
            is_by_library: false,
            is_lowered: false,
            reason: None,
            remark: is_made.then(|| record.clone()),
        });
    }
}
