//! Finds the work that a loop has handed to a library, whether it makes the real call or inlines the code that does.
//!
//! A library's source is not read, so only the caller's own change can tell.

use std::collections::BTreeSet;

use super::added_call::{POSSIBLE_WORK, SMALL_BODY, SMALLEST_WORK, is_in_edited_loop, is_in_old_loop};
use super::call_history::{CallHistory, Totals};
use super::findings::Findings;
use super::guarded::{GuardedFunction, hot_size};
use super::guarded_call::CallState;
use super::pairing::{Calls, NewFunction};
use super::sketch::Mark;
use crate::code::{is_math_function, math_functions};
use crate::sites::{CallCopy, INDIRECT, Region, Rules, callee_word, innermost_loop, manages_memory};

/// A real call, with the place in the function's own code that leads to it.
type Placed<'b> = (&'b Region, &'b CallCopy);

pub fn compare(history: &CallHistory, function: &NewFunction, calls: &Calls, findings: &mut Findings) {
    let inlined = function.sites.library_work.iter().filter(|_| history.old.rules > Rules::V0_7);
    let Some(was) = function.old.map(|was| &history.old.functions[was]) else {
        let mut work = inlined.filter(|(word, copies)| {
            history.was_leaf(function) && history.is_work_of_leaf(word, &copies[0].site, function)
        });
        work.next().into_iter().for_each(|(_, copies)| findings.lose_call(copies[0], Some(POSSIBLE_WORK)));
        return;
    };
    let inlined = inlined.filter(|(word, _)| !was.library_work.contains(&Mark::of(word)));
    let inlined = inlined.flat_map(|(_, copies)| copies).map(|&call| (&call.site, call));
    let is_new = |word: &str| word != INDIRECT && !history.by_word.contains_key(word) && !was.calls.contains_key(word);
    let direct = calls.iter().filter(|(word, _)| is_new(word)).flat_map(|(_, calls)| calls);
    let direct = direct.flat_map(|&(place, site, _)| {
        site.real.iter().filter(|(_, is_hot)| *is_hot).map(move |&(call, _)| (place, call))
    });
    // A function that had no loop does new work in one.
    let is_in_first_loop = |place: &Region| was.loop_count() == 0 && innermost_loop(place).is_some();
    let direct =
        direct.filter(|(place, call)| !manages_memory(call) && (only_computes(call) || !is_in_first_loop(place)));
    let is_unedited = was.size == hot_size(function.sites) && was.sketch == function.hot_features.sketch();
    let (in_old_code, added): (Vec<_>, Vec<_>) =
        direct.chain(inlined).partition(|(place, _)| is_unedited || is_in_old_loop(place, was));
    // Old code gains such a call when its processor loses a feature.
    let lowered = in_old_code.iter().filter(|(_, call)| call.is_lowered);
    let have_replaced_code = have_replaced_code(&added, was, function, calls);
    let replacing = added.iter().filter(|(place, call)| match only_computes(call) {
        // It may stand for as little as one operator.
        true => have_replaced_code || is_in_edited_loop(place, was),
        // A whole loop that a library now runs is most often a gain.
        false => have_replaced_code && function.sites.loops.len() >= was.loop_count(),
    });
    if let Some((_, call)) = lowered.chain(replacing).find(|&&call| !follows_dropped_call(call, was, function, calls)) {
        findings.lose_call(call, Some(POSSIBLE_WORK));
    }
}

/// Such a call takes a few numbers and gives one, so it runs none of its caller's loops over data.
fn only_computes(call: &CallCopy) -> bool {
    is_math_function(&callee_word(&call.callee))
}

/// Whether their lines stand where other code stood.
fn have_replaced_code(added: &[Placed], was: &GuardedFunction, function: &NewFunction, calls: &Calls) -> bool {
    let lines: BTreeSet<_> = added.iter().map(|(place, _)| place.line()).collect();
    let size_of_rest = hot_size(function.sites).saturating_sub(lines.iter().map(|line| line.range.len()).sum());
    let inlined_before = was.calls.values().flatten().filter(|call| call.state == CallState::Inlined).count();
    let inlined_now = calls.values().flatten().filter(|call| call.2 == CallState::Inlined).count();
    // An inlined call that is gone has taken its callee's work with it.
    let size_of_callees = inlined_before.saturating_sub(inlined_now) * SMALL_BODY;
    was.size + size_of_callees >= size_of_rest + SMALLEST_WORK
}

/// Whether its work may have been a real call's before. Not just any call did a math function's work.
fn follows_dropped_call((place, call): Placed, was: &GuardedFunction, function: &NewFunction, calls: &Calls) -> bool {
    let word = callee_word(&call.callee);
    let may_have_computed = |callee: &str| {
        is_math_function(callee)
            || callee.to_lowercase().trim_end_matches('f').ends_with(word.trim_end_matches('f'))
            || was.calls[callee].iter().any(|old| old.differs_only_in_callee(callee, place, &word))
    };
    let real_before = |callee: &str| Totals::before(was, callee).real;
    let real_now = |callee: &str| Totals::after(calls, callee).real;
    let total = |count: &dyn Fn(&str) -> usize| was.calls.keys().map(|callee| count(callee)).sum::<usize>();
    // Another old callee may have taken its place.
    let has_fewer = total(&real_now) < total(&real_before);
    let mut dropped = was.real_callees().filter(|callee| has_fewer && real_now(callee) < real_before(callee));
    let work: BTreeSet<_> = function.sites.library_work.keys().map(|word| Mark::of(word)).collect();
    let dropped_work = &was.library_work - &work;
    if only_computes(call) {
        let mut math = math_functions().flat_map(|name| [Mark::of(name), Mark::of(&format!("{name}f"))]);
        dropped.any(may_have_computed) || math.any(|mark| dropped_work.contains(&mark))
    } else {
        dropped.next().is_some() || !dropped_work.is_empty()
    }
}
