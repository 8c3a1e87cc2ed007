//! Finds the calls in loops that now do what was once done in place.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::added_call::{AddedCall, MEMORY_BUILTINS, POSSIBLE_WORK, is_in_old_loop};
use super::findings::Findings;
use super::guarded::{CallState, Guarded, GuardedFunction};
use super::pairing::{ByWord, Call, Calls, NewFunction, last_word};
use super::sketch::{Mark, take};
use crate::gate::Change;
use crate::remarks::names::{Symbol, split_clone};
use crate::remarks::passes::INLINE;
use crate::sites::{CallCopy, CallSite, INDIRECT, Region};

/// How many calls of one callee are inlined, and how many are real.
#[derive(Clone, Copy, Default)]
struct Totals {
    inlined: usize,
    real: usize,
}

impl Totals {
    fn with(mut self, states: impl IntoIterator<Item = CallState>) -> Self {
        states.into_iter().for_each(|state| if state.is_real() { self.real += 1 } else { self.inlined += 1 });
        self
    }
}

struct CallComparison<'b> {
    old: &'b Guarded,
    /// The old functions that the new build still has.
    paired: BTreeSet<usize>,
    /// By callee, over the whole project.
    old_totals: HashMap<&'b str, Totals>,
    new_totals: HashMap<&'b str, Totals>,
    by_word: &'b ByWord<'b>,
}

pub fn compare_calls<'b>(
    old: &'b Guarded,
    functions: &'b [NewFunction],
    by_word: &'b ByWord<'b>,
    findings: &mut Findings,
) {
    let calls: Vec<_> = functions.iter().map(|function| function.guarded_calls(old.has_all_calls)).collect();
    let (old_totals, new_totals) = Default::default();
    let paired = functions.iter().filter_map(|function| function.old).collect();
    let mut comparison = CallComparison { old, paired, old_totals, new_totals, by_word };
    for (word, states) in old.functions.iter().flat_map(|function| &function.calls) {
        let totals = comparison.old_totals.entry(word).or_default();
        *totals = totals.with(states.iter().copied());
    }
    for (word, calls) in calls.iter().flatten() {
        let totals = comparison.new_totals.entry(word).or_default();
        *totals = totals.with(calls.iter().map(|call| call.2));
    }
    for (function, calls) in functions.iter().zip(&calls) {
        match function.old {
            Some(was) if old.has_all_calls => comparison.compare(&old.functions[was], function, calls, findings),
            Some(was) => comparison.compare(
                &old.functions[was],
                function,
                &with_new_helpers(&old.functions[was], function, calls, by_word),
                findings,
            ),
            None if !old.has_all_calls => comparison.compare_new(function, calls, findings),
            None => {}
        }
    }
}

/// A loop takes its calls to a new helper. A real call to a further callee may be a new algorithm's, and is left out.
fn with_new_helpers<'b>(
    was: &GuardedFunction,
    function: &NewFunction<'b>,
    calls: &Calls<'b>,
    by_word: &ByWord<'b>,
) -> Calls<'b> {
    let mut all = calls.clone();
    let helpers = function.callees(by_word).filter(|callee| callee.old.is_none() && callee.sites.has_loop());
    for (word, more) in helpers.flat_map(|helper| helper.guarded_calls(false)) {
        let is_followed = word == INDIRECT || was.calls.contains_key(word);
        all.entry(word).or_default().extend(more.into_iter().filter(|call| is_followed || !call.2.is_real()));
    }
    all
}

fn real<'c, 'b>(calls: &'c [Call<'b>]) -> impl Iterator<Item = &'c Call<'b>> {
    calls.iter().filter(|call| call.2.is_real())
}

/// Whether a site calls more than one instance of a template.
fn has_several_callees(site: &CallSite) -> bool {
    site.real.iter().map(|(copy, _)| split_clone(&copy.callee).0).collect::<BTreeSet<_>>().len() > 1
}

impl CallComparison<'_> {
    fn compare(&self, was: &GuardedFunction, function: &NewFunction, calls: &Calls, findings: &mut Findings) {
        let before = |word: &str| Totals::default().with(was.calls.get(word).into_iter().flatten().copied());
        let after = |word: &str| Totals::default().with(calls.get(word).into_iter().flatten().map(|call| call.2));
        let mut added = Vec::new();
        for (&word, now) in calls {
            let then = was.calls.get(word).map_or(&[][..], Vec::as_slice);
            if then.len() == now.len() {
                for (state, call) in then.iter().zip(now).filter(|(state, call)| **state != call.2) {
                    match (state.is_real(), call.2.is_real()) {
                        (false, true) if self.wrapped_its_overload(word) => {}
                        // A loop may only have come to reach a copy that was always real.
                        (false, true) if (*state, call.2) == (CallState::InlinedInLoops, CallState::Mixed) => {}
                        (false, true) => lose(call, None, findings),
                        // The inlined copy may only have gone with its caller, unless a further callee has come.
                        (true, true) if *state == CallState::Mixed && has_several_callees(call.1) => {
                            lose(call, None, findings)
                        }
                        (true, false) => findings.gained.push(change(call.0, word)),
                        _ => {}
                    }
                }
                continue;
            }
            let more_real = after(word).real.saturating_sub(before(word).real);
            let fewer_inlined = before(word).inlined.saturating_sub(after(word).inlined);
            // The further calls are likeliest to be in the loops that were edited.
            let mut likeliest: Vec<_> = real(now).collect();
            if word == INDIRECT {
                let mut known = was.indirect_lines.clone();
                likeliest.retain(|call| !take(&mut known, Mark::of_tokens(call.0.line().tokens())));
            }
            likeliest.sort_by_cached_key(|call| is_in_old_loop(call.0, was));
            for (number, call) in likeliest.into_iter().take(more_real).enumerate() {
                if number < fewer_inlined {
                    lose(call, None, findings);
                } else if before(word).real == 0 || word == INDIRECT {
                    added.push((word, call));
                }
            }
        }
        let vanished = |word: &&String| {
            !calls.contains_key(word.as_str()) || after(word).inlined + after(word).real < was.calls[*word].len()
        };
        let vanished: Vec<_> = was.calls.keys().filter(vanished).collect();
        // A callee that was never inlined may have a new name, or have been merged with its wrapper.
        let functions = vanished.iter().filter(|word| !MEMORY_BUILTINS.contains(&word.as_str()));
        let own_real = functions.filter(|word| before(word).real > after(word).real).count();
        let wrappers = vanished.iter().filter(|word| self.was_wrapper(word, &added)).count();
        let mut replaced: Vec<_> = vanished
            .iter()
            .copied()
            .filter(|word| {
                was.calls[*word].iter().any(|state| matches!(state, CallState::Inlined | CallState::InlinedInLoops))
            })
            .collect();
        replaced.retain(|word| before(word).inlined > after(word).inlined && !self.was_wrapper(word, &added));
        let is_alone = added.iter().all(|(word, _)| *word == added[0].0);
        let has_library_call_gone = vanished.iter().any(|word| was.calls[*word].contains(&CallState::LibraryInlined));
        let mut excuses = own_real + wrappers;
        let mut verdicts: BTreeMap<&str, Option<String>> = BTreeMap::new();
        for (word, call) in added {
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
                if excuses > 0 && (word == INDIRECT || !self.was_called_in_loop(word)) {
                    excuses -= 1;
                    return None;
                }
                let (is_new_to_loops, may_be_old) =
                    (self.is_new_to_loops(word), before(word).real > 0 || self.may_be_old(word, call));
                AddedCall {
                    word,
                    place: call.0,
                    was,
                    caller: function,
                    by_word: self.by_word,
                    is_new_to_loops,
                    may_be_old,
                    is_alone,
                    has_library_call_gone,
                }
                .verdict(&replaced)
            });
            verdict.iter().for_each(|why| lose(call, Some(why), findings));
        }
    }

    /// For a function that the baseline lacks.
    fn compare_new(&self, function: &NewFunction, calls: &Calls, findings: &mut Findings) {
        // A baseline leaves out a function that a loop calls only if it has no loop and no call of its own.
        let name = last_word(&function.name);
        let was_leaf = self.old.has_callbacks
            && self.old_totals.contains_key(name)
            && self.by_word[name].len() == 1
            && self.old_named(name).next().is_none();
        for (word, now) in calls {
            let (then, totals) = (self.old_totals.get(word).copied().unwrap_or_default(), self.new_totals[word]);
            // A call can move to a new function in the same step that stops it being inlined.
            if (then.real == 0 && totals.inlined < then.inlined) || self.was_inlined_by_this_name(word, name) {
                real(now).for_each(|call| lose(call, None, findings));
            } else if was_leaf && self.is_new_to_loops(word) {
                real(now)
                    .filter(|call| !is_by_library(call))
                    .for_each(|call| lose(call, Some(POSSIBLE_WORK), findings));
            }
        }
    }

    /// A baseline leaves out the calls that were cold, and those to a library's small functions.
    fn may_be_old(&self, word: &str, call: &Call) -> bool {
        self.old_named(word).next().is_some()
            || call.1.real.iter().all(|(copy, _)| copy.is_to_library)
            || (is_by_library(call) && !self.old.has_callbacks)
    }

    /// Whether a callee is the function that loops inlined as `name`, which now only passes on to it.
    fn was_inlined_by_this_name(&self, callee: &str, name: &str) -> bool {
        let mut earlier = self.by_word.get(callee).into_iter().flatten().filter_map(|function| function.old);
        callee != name
            && earlier.any(|was| last_word(&self.old.functions[was].name) == name)
            && self.old_totals.get(name).is_some_and(|old| old.real == 0)
    }

    fn was_called_in_loop(&self, word: &str) -> bool {
        self.old_totals.get(word).is_some_and(|old| old.real > 0)
    }

    fn is_new_to_loops(&self, word: &str) -> bool {
        word == INDIRECT || (self.by_word.contains_key(word) && !self.was_called_in_loop(word))
    }

    /// Whether an inlined function made a real call of its own, and is gone. One that seems only renamed is gone if that
    /// call is among those `added` to its caller.
    fn was_wrapper(&self, word: &str, added: &[(&str, &Call)]) -> bool {
        let is_gone = |(index, was): (usize, &GuardedFunction)| {
            let mut real = was.calls.iter().filter(|(_, states)| states.iter().any(|state| state.is_real()));
            real.any(|(callee, _)| !self.paired.contains(&index) || added.iter().any(|(new, _)| new == callee))
        };
        !self.by_word.contains_key(word) && self.old_named(word).any(is_gone)
    }

    /// Whether a function made a real call to another of its own name, and none does now.
    fn wrapped_its_overload(&self, word: &str) -> bool {
        let did = |(_, was): (usize, &GuardedFunction)| {
            was.calls.get(word).is_some_and(|states| states == &[CallState::Real])
        };
        let does = |is: &&NewFunction| is.sites.calls.keys().any(|(_, callee)| callee == word);
        self.old_named(word).any(did) && !self.by_word.get(word).into_iter().flatten().any(does)
    }

    fn old_named(&self, word: &str) -> impl Iterator<Item = (usize, &GuardedFunction)> {
        self.old.functions.iter().enumerate().filter(move |(_, function)| last_word(&function.name) == word)
    }
}

fn is_by_library((_, site, _): &Call) -> bool {
    site.real.iter().all(|(copy, _)| copy.is_by_library)
}

fn change(place: &Region, callee: &str) -> Change {
    Change {
        pass: INLINE.into(),
        function: Some(place.function_name()),
        callee: Some(Symbol::parse(callee).shown()),
        location: Some(place.location().to_string()),
        ..Change::default()
    }
}

fn lose((place, site, _): &Call, why: Option<&str>, findings: &mut Findings) {
    let Some((copy, _)) = site.real.iter().max_by_key(|(copy, is_hot)| (*is_hot, copy.reason.is_some())) else {
        return;
    };
    let reasons: Vec<_> = why.into_iter().chain(copy.reason.as_deref()).collect();
    let lost = Change {
        is_new_call: why.is_some(),
        reason: (!reasons.is_empty()).then(|| reasons.join("; ")),
        ..change(place, &copy.callee)
    };
    findings.lose(lost, &copy.host.unit);
}
