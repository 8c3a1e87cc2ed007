//! A call to a function that is marked cold is not guarded. This finds the marks that are plainly wrong.

use super::added_call::{SMALL_BODY, body_size};
use super::call_history::BRANCHES;
use super::findings::Findings;
use super::guarded::GuardedFunction;
use super::guarded_call::{CallState, GuardedCall, line_mark};
use super::pairing::{ByWord, Calls, NewFunction};
use crate::outline::SourceToken;
use crate::sites::{CallCopy, Region, innermost_loop};

pub fn compare(
    was: &GuardedFunction,
    function: &NewFunction,
    calls: &Calls,
    by_word: &ByWord,
    findings: &mut Findings,
) {
    for ((place, word), site) in function.sites.calls.iter().filter(|(_, site)| site.real.is_empty()) {
        // gcc's code does not say whether a cold path leads back into its loop.
        let is_in_loop = |copy: &CallCopy| copy.is_in_loop || (copy.host.unit.is_gimple && stays_in_loop(place));
        let Some(call) = site.copies.iter().find(|copy| !copy.is_inlined && is_in_loop(copy)) else { continue };
        let Some(callee) = by_word.get(&**word).into_iter().flatten().find(|callee| callee.sites.is_marked_cold) else {
            continue;
        };
        let is_trivial = body_size(word, by_word) <= 2 * SMALL_BODY && has_no_slow_work(callee);
        if (is_trivial || runs_each_time(place)) && was_inlined(place, word, was, calls) {
            findings.lose_call(call, None);
        }
    }
}

/// That is a loop or a real call.
fn has_no_slow_work(function: &NewFunction) -> bool {
    let mut calls = function.sites.calls.values().flat_map(|site| &site.copies);
    !function.sites.has_loop()
        && function.sites.library_work.is_empty()
        && calls.all(|call| call.is_inlined || call.is_implicit)
}

/// Whether a call is written in a loop, and no statement from its own to the end of its block jumps away.
fn stays_in_loop(call: &Region) -> bool {
    let Some(around) = innermost_loop(call) else { return false };
    let is_jump = |token: &SourceToken| ["return", "break", "goto", "throw"].contains(&&*token.text);
    let (before, after) = around.tokens().split_at(call.range.start - around.range.start);
    let mut own = before.iter().rev().take_while(|token| !matches!(&*token.text, ";" | "{" | "}"));
    let mut depth = 0;
    for [last, token] in after.array_windows() {
        depth += i32::from(&*last.text == "{") - i32::from(&*last.text == "}");
        match depth {
            ..0 => break,
            0 if matches!(&*last.text, ";" | "}") && is_jump(token) => return false,
            _ => {}
        }
    }
    !own.any(is_jump)
}

/// Whether no branch comes before it in its loop.
fn runs_each_time(call: &Region) -> bool {
    innermost_loop(call).is_some_and(|around| {
        !call.file.tokens[around.range.start..call.range.start].iter().any(|token| BRANCHES.contains(&&*token.text))
    })
}

/// Whether the function has lost an inlined call that had this line, by this name or another.
fn was_inlined(place: &Region, word: &str, was: &GuardedFunction, calls: &Calls) -> bool {
    was.calls.iter().any(|(callee, before)| {
        let had_line = |old: &GuardedCall| {
            (callee == word && old.line == Some(line_mark(place))) || old.differs_only_in_callee(callee, place, word)
        };
        calls.get(&**callee).map_or(0, Vec::len) < before.len()
            && before.iter().any(|old| old.state == CallState::Inlined && had_line(old))
    })
}
