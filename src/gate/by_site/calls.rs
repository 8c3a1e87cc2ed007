//! Finds the calls in loops that now do what was once done in place.

use std::collections::BTreeMap;
use std::iter::repeat;

use super::added_call::{AddedCall, POSSIBLE_WORK, Replaced, SMALL_BODY, bodies, body_size, is_in_old_loop};
use super::call_history::{CallHistory, Totals};
use super::cold_calls;
use super::findings::Findings;
use super::guarded::{Guarded, GuardedFunction};
use super::guarded_call::{CallState, GuardedCall, line_mark};
use super::library_calls;
use super::pairing::{ByWord, Call, Calls, NewFunction, pair_calls};
use super::sketch::{Features, Mark};
use crate::outline::last_word;
use crate::sites::{CallCopy, INDIRECT, MEMORY_BUILTINS, Rules};

/// The calls that a function no longer makes.
struct Dropped<'w> {
    replaced: Vec<Replaced<'w>>,
    /// How many of its added callees may be old real calls, under other names.
    excuses: usize,
    /// The callees of the real calls that its wrappers made, where those are gone.
    unwrapped: Vec<&'w str>,
    /// Whether one was to a library's function that was inlined.
    has_library_call: bool,
}

pub fn compare_calls<'b>(
    old: &'b Guarded,
    functions: &'b [NewFunction],
    by_word: &'b ByWord<'b>,
    findings: &mut Findings,
) {
    let calls: Vec<_> = functions.iter().map(|function| function.guarded_calls(old.has_all_calls)).collect();
    let history = CallHistory::new(old, functions, &calls, by_word);
    for (function, calls) in functions.iter().zip(&calls) {
        let was = function.old.map(|was| &old.functions[was]);
        let wrapped = was.map(|was| with_new_wrappers(was, function, calls, by_word));
        let calls = wrapped.as_ref().unwrap_or(calls);
        match was {
            Some(was) if old.has_all_calls => history.compare(was, function, calls, findings),
            Some(was) => history.compare(was, function, &with_new_helpers(was, function, calls, by_word), findings),
            None if !old.has_all_calls => history.compare_new(function, calls, findings),
            None => {}
        }
        library_calls::compare(&history, function, calls, findings);
        was.into_iter().for_each(|was| cold_calls::compare(was, function, calls, by_word, findings));
    }
}

/// A small helper that is new and inlined hides nothing: its real calls count as made where it is called.
fn with_new_wrappers<'b>(
    was: &GuardedFunction,
    function: &NewFunction<'b>,
    calls: &Calls<'b>,
    by_word: &ByWord<'b>,
) -> Calls<'b> {
    let is_new = |word: &str| !was.calls.contains_key(word);
    let is_wrapper = |callee: &&NewFunction| {
        let word = last_word(&callee.name);
        callee.old.is_none() && is_new(word) && !callee.sites.has_loop() && body_size(word, by_word) <= SMALL_BODY
    };
    let mut all = calls.clone();
    for wrapper in function.callees(by_word).filter(is_wrapper) {
        let places = calls.get(last_word(&wrapper.name)).into_iter().flatten().filter(|call| !call.2.is_real());
        for (word, inner) in wrapper.guarded_calls(false).into_iter().filter(|(word, _)| is_new(word)) {
            for &(_, site, state) in real(&inner) {
                all.entry(word).or_default().extend(places.clone().map(|call| (call.0, site, state)));
            }
        }
    }
    all
}

/// A loop takes its calls to a new helper. A real call to a further callee may be a new algorithm's. It is left out, unless
/// the callee is small or has code that the loop had.
fn with_new_helpers<'b>(
    was: &GuardedFunction,
    function: &NewFunction<'b>,
    calls: &Calls<'b>,
    by_word: &ByWord<'b>,
) -> Calls<'b> {
    let mut all = calls.clone();
    let helpers = function.callees(by_word).filter(|callee| callee.old.is_none() && callee.sites.has_loop());
    let has_given_up_loop = function.region.loops().len() < was.loop_count();
    for (helper, (word, more)) in helpers.flat_map(|helper| repeat(helper).zip(helper.guarded_calls(false))) {
        let may_do_former_work = || {
            let callee = Features::of(bodies(word, by_word));
            let left =
                was.sketch.0.iter().filter(|mark| [function, helper].iter().all(|is| !is.features().contains(mark)));
            (1..=SMALL_BODY).contains(&body_size(word, by_word)) || callee.has_most_of(left, 2)
        };
        let is_followed = match word {
            INDIRECT => has_given_up_loop,
            _ => was.calls.contains_key(word) || (has_given_up_loop && may_do_former_work()),
        };
        all.entry(word).or_default().extend(more.into_iter().filter(|call| is_followed || !call.2.is_real()));
    }
    all
}

fn real<'c, 'b>(calls: &'c [Call<'b>]) -> impl Iterator<Item = &'c Call<'b>> {
    calls.iter().filter(|call| call.2.is_real())
}

impl CallHistory<'_> {
    fn compare(&self, was: &GuardedFunction, function: &NewFunction, calls: &Calls, findings: &mut Findings) {
        let mut added = Vec::new();
        for (&word, now) in calls {
            added.extend(self.compare_callee(was, word, now, findings).into_iter().map(|call| (word, call)));
        }
        if !added.is_empty() {
            self.judge_added(was, function, &added, &self.dropped(was, calls, &added), findings);
        }
    }

    /// Returns the real calls that no earlier call to this callee accounts for.
    fn compare_callee<'b>(
        &self,
        was: &GuardedFunction,
        word: &str,
        now: &[Call<'b>],
        findings: &mut Findings,
    ) -> Vec<Call<'b>> {
        let then = was.calls.get(word).map_or(&[][..], Vec::as_slice);
        let paired = pair_calls(then, now);
        for (old, call) in &paired.pairs {
            if old.is_lost(call.1, call.2, self.old.has_all_calls) && !self.has_absorbed_its_call(word) {
                lose(call, None, findings);
            } else if old.state.is_real() && !call.2.is_real() {
                findings.gain_call(call.0, word);
            }
        }
        let before = Totals::default().with(paired.old.iter().map(|call| call.state));
        let after = Totals::default().with(paired.new.iter().map(|call| call.2));
        // The further calls are likeliest to be in the loops that were edited.
        let mut further: Vec<_> = real(&paired.new).copied().collect();
        further.sort_by_cached_key(|call| is_in_old_loop(call.0, was));
        further.truncate(after.real.saturating_sub(before.real));
        let added = further.split_off(before.inlined.saturating_sub(after.inlined).min(further.len()));
        further.iter().for_each(|call| lose(call, None, findings));
        if word == INDIRECT || !then.iter().any(|call| call.state.is_real()) { added } else { Vec::new() }
    }

    fn dropped<'w>(&'w self, was: &'w GuardedFunction, calls: &Calls, added: &[(&str, Call)]) -> Dropped<'w> {
        let before = |word: &str| Totals::before(was, word);
        let after = |word: &str| Totals::after(calls, word);
        // Another call to the same function may have come with the edit.
        let is_swapped = |word: &str| {
            let is_kept = |old: &GuardedCall| {
                calls.get(word).into_iter().flatten().any(|call| old.line == Some(line_mark(call.0)))
            };
            let mut gone = was.calls[word].iter().filter(|old| old.state == CallState::Inlined && !is_kept(old));
            gone.any(|old| added.iter().any(|(new, call)| old.differs_only_in_callee(word, call.0, new)))
        };
        let vanished =
            |word: &&String| after(word).inlined + after(word).real < was.calls[*word].len() || is_swapped(word);
        let vanished: Vec<_> = was.calls.keys().filter(vanished).collect();
        let is_added_mixed = added.iter().any(|(_, call)| call.1.copies.iter().any(|copy| copy.is_inlined));
        let has_lost_inlined_copies = |word: &str| {
            !is_added_mixed && after(word).real == 0 && was.calls[word].iter().any(GuardedCall::is_partly_inlined)
        };
        // A callee that was never inlined may have a new name, or have been merged with its wrapper.
        let functions = vanished.iter().filter(|word| !MEMORY_BUILTINS.contains(&word.as_str()));
        let own_real =
            functions.filter(|word| before(word).real > after(word).real && !has_lost_inlined_copies(word)).count();
        let wrappers: Vec<_> = vanished.iter().filter(|word| self.was_wrapper(word, added)).collect();
        let real_callees = |word: &str| Vec::from_iter(self.old_named(word).flat_map(|(_, was)| was.real_callees()));
        let is_replaced = |word: &&String| {
            let is_own = |call: &GuardedCall| matches!(call.state, CallState::Inlined | CallState::InlinedInLoops);
            let has_fewer_inlined = was.calls[*word].iter().any(is_own) && before(word).inlined > after(word).inlined;
            (has_fewer_inlined || has_lost_inlined_copies(word) || is_swapped(word)) && !wrappers.contains(&word)
        };
        let replaced = vanished.iter().copied().filter(is_replaced);
        let describe = |word: &'w String| Replaced {
            word,
            real_callees: real_callees(word),
            is_still_called: calls.contains_key(word.as_str()),
        };
        let mut vanished_calls = vanished.iter().flat_map(|word| &was.calls[*word]);
        Dropped {
            replaced: replaced.map(describe).collect(),
            excuses: own_real + wrappers.len(),
            unwrapped: wrappers.iter().flat_map(|word| real_callees(word)).collect(),
            has_library_call: vanished_calls.any(|call| call.state == CallState::LibraryInlined),
        }
    }

    fn judge_added(
        &self,
        was: &GuardedFunction,
        function: &NewFunction,
        added: &[(&str, Call)],
        dropped: &Dropped,
        findings: &mut Findings,
    ) {
        let is_alone = added.iter().all(|(word, _)| *word == added[0].0);
        let mut excuses = dropped.excuses;
        let mut verdicts: BTreeMap<&str, Option<String>> = BTreeMap::new();
        for &(word, ref call) in added {
            // An intrinsic becomes a call where the function lacks its processor feature.
            let was_packed = was.packed_lines.contains(&Mark::of_shape(call.0.line().tokens()));
            let is_intrinsic =
                |copy: &CallCopy| copy.is_to_library && (was_packed || copy.callee.contains("core_arch"));
            if call.1.real.iter().any(|(copy, _)| is_intrinsic(copy)) {
                lose(call, None, findings);
                continue;
            }
            let verdict = verdicts.entry(word).or_insert_with(|| {
                // A callee that loops called before is no other's new name.
                if excuses > 0
                    && (word == INDIRECT || !self.was_called_in_loop(word) || dropped.unwrapped.contains(&word))
                {
                    excuses -= 1;
                    return None;
                }
                let was_real = was.calls.get(word).into_iter().flatten().any(|call| call.state.is_real());
                AddedCall {
                    word,
                    place: call.0,
                    was,
                    caller: function,
                    by_word: self.by_word,
                    is_new_to_loops: self.is_new_to_loops(word),
                    may_be_old: was_real || self.may_be_old(word, call),
                    is_alone,
                    has_library_call_gone: dropped.has_library_call,
                }
                .verdict(&dropped.replaced)
            });
            verdict.iter().for_each(|why| lose(call, Some(why), findings));
        }
    }

    /// For a function that the baseline lacks.
    fn compare_new(&self, function: &NewFunction, calls: &Calls, findings: &mut Findings) {
        let was_leaf = self.was_leaf(function);
        let is_its_work = |word: &str, call: &Call| {
            self.is_work_of_leaf(word, call.0, function)
                && !MEMORY_BUILTINS.contains(&word)
                && self.has_more_real_calls(word)
        };
        for (word, now) in calls {
            // A call can move to a new function in the same step that stops it being inlined.
            if self.is_inlined_less(word, function) {
                real(now).for_each(|call| lose(call, None, findings));
            } else if was_leaf {
                real(now)
                    .filter(|call| !is_by_library(call) && (self.is_new_to_loops(word) || is_its_work(word, call)))
                    .for_each(|call| lose(call, Some(POSSIBLE_WORK), findings));
            }
        }
    }

    /// A baseline leaves out the calls that were cold, and those to a library's small functions.
    fn may_be_old(&self, word: &str, call: &Call) -> bool {
        self.old_named(word).next().is_some()
            || call.1.real.iter().all(|(copy, _)| copy.is_to_library)
            || (is_by_library(call) && self.old.rules == Rules::V0_5)
    }
}

fn is_by_library((_, site, _): &Call) -> bool {
    site.real.iter().all(|(copy, _)| copy.is_by_library)
}

fn lose((_, site, _): &Call, why: Option<&str>, findings: &mut Findings) {
    let hottest = site.real.iter().max_by_key(|(copy, is_hot)| (*is_hot, copy.reason.is_some()));
    hottest.into_iter().for_each(|(copy, _)| findings.lose_call(copy, why));
}
