//! What has become of each callee, over the whole project.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::added_call::SMALL_BODY;
use super::callee_loops::visible_from;
use super::guarded::{Guarded, GuardedFunction, hot_size};
use super::guarded_call::{CallState, line_mark};
use super::pairing::{ByWord, Call, Calls, NewFunction};
use crate::code::is_math_function;
use crate::outline::last_word;
use crate::sites::{INDIRECT, Region, Rules};

pub const BRANCHES: [&str; 7] = ["if", "else", "match", "switch", "?", "&&", "||"];

/// How many calls of one callee are inlined, and how many are real.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub inlined: usize,
    pub real: usize,
}

impl Totals {
    pub fn before(was: &GuardedFunction, callee: &str) -> Self {
        Self::default().with(was.calls.get(callee).into_iter().flatten().map(|call| call.state))
    }

    pub fn after(calls: &Calls, callee: &str) -> Self {
        Self::default().with(calls.get(callee).into_iter().flatten().map(|call| call.2))
    }

    pub fn with(mut self, states: impl IntoIterator<Item = CallState>) -> Self {
        states.into_iter().for_each(|state| if state.is_real() { self.real += 1 } else { self.inlined += 1 });
        self
    }
}

pub struct CallHistory<'b> {
    pub old: &'b Guarded,
    pub by_word: &'b ByWord<'b>,
    /// The old functions that the new build still has.
    paired: BTreeSet<usize>,
    /// The old functions, by their own names.
    old_by_word: HashMap<&'b str, Vec<usize>>,
    /// The functions that an unedited line inlines, as it did.
    still_inlined: BTreeSet<Region>,
    old_totals: HashMap<&'b str, Totals>,
    new_totals: HashMap<&'b str, Totals>,
}

fn inlined_as_before(was: &GuardedFunction, calls: &Calls) -> Vec<Region> {
    let mut callees = Vec::new();
    for (&word, now) in calls {
        let lines = was.calls.get(word).into_iter().flatten().filter(|old| old.state == CallState::Inlined);
        let lines: HashSet<_> = lines.filter_map(|old| old.line).collect();
        let copies = now.iter().filter(|call| lines.contains(&line_mark(call.0))).flat_map(|call| &call.1.copies);
        let functions = copies.filter_map(|copy| copy.callee_place.as_ref()).map(Region::function);
        // A closure's place is in the function that passes it.
        callees.extend(functions.filter(|function| last_word(&function.function_name()) == word));
    }
    callees
}

impl<'b> CallHistory<'b> {
    pub fn new(old: &'b Guarded, functions: &[NewFunction], calls: &[Calls<'b>], by_word: &'b ByWord<'b>) -> Self {
        let (old_by_word, old_totals, new_totals) = Default::default();
        let paired = functions.iter().filter_map(|function| function.old).collect();
        let still_inlined =
            functions.iter().zip(calls).filter_map(|(is, calls)| Some((&old.functions[is.old?], calls)));
        let still_inlined = still_inlined.flat_map(|(was, calls)| inlined_as_before(was, calls)).collect();
        let mut history = Self { old, by_word, paired, still_inlined, old_by_word, old_totals, new_totals };
        for (index, function) in old.functions.iter().enumerate() {
            history.old_by_word.entry(last_word(&function.name)).or_default().push(index);
        }
        for (word, calls) in old.functions.iter().flat_map(|function| &function.calls) {
            let totals = history.old_totals.entry(word).or_default();
            *totals = totals.with(calls.iter().map(|call| call.state));
        }
        for (word, calls) in calls.iter().flatten() {
            let totals = history.new_totals.entry(word).or_default();
            *totals = totals.with(calls.iter().map(|call| call.2));
        }
        history
    }

    /// Whether loops called a function that the baseline lacks. It then had no loop and no call of its own.
    pub fn was_leaf(&self, function: &NewFunction) -> bool {
        let word = last_word(&function.name);
        let has_no_namesake = self.by_word[word].len() == 1 && self.old_named(word).next().is_none();
        // With `--where`, a baseline lacks any function that was not selected.
        self.old.rules > Rules::V0_5
            && !self.old.has_all_calls
            && self.old_totals.contains_key(word)
            && (has_no_namesake || self.still_inlined.contains(function.region))
    }

    /// A baseline holds nothing of a leaf. A library's call does its work if that is about all that it has now, or if
    /// the call only computes. One that has outgrown inlining does new work, and is reported where it is called.
    pub fn is_work_of_leaf(&self, callee: &str, call: &Region, leaf: &NewFunction) -> bool {
        let word = last_word(&leaf.name);
        let is_now_called = !self.was_called_in_loop(word) && self.new_totals.get(word).is_some_and(|now| now.real > 0);
        let size_of_rest = hot_size(leaf.sites).saturating_sub(call.with_arguments().range.len());
        size_of_rest <= SMALL_BODY || (is_math_function(callee) && !is_now_called)
    }

    /// Whether every call to a callee of `caller` was inlined, by this name or an earlier one, and fewer are now.
    pub fn is_inlined_less(&self, word: &str, caller: &NewFunction) -> bool {
        let namesakes = self.by_word.get(word).map_or(&[][..], Vec::as_slice);
        let callees: Vec<_> = visible_from(caller.region, namesakes, |callee| callee.region).collect();
        let earlier = callees.iter().filter_map(|callee| Some(last_word(&self.old.functions[callee.old?].name)));
        // A function with no loop and no call is not in the baseline, and is known only by its name.
        let is_leaf = |callee: &NewFunction| !callee.sites.has_loop() && callee.sites.calls.is_empty();
        let may_be_unlisted = namesakes.iter().all(|other| other.old.is_none())
            || callees.iter().any(|callee| callee.old.is_none() && is_leaf(callee));
        let unlisted = may_be_unlisted.then_some(word);
        let mut totals = earlier.chain(unlisted).filter_map(|name| self.old_totals.get(name));
        totals.any(|then| then.real == 0 && self.new_totals[word].inlined < then.inlined)
    }

    pub fn was_called_in_loop(&self, word: &str) -> bool {
        self.old_totals.get(word).is_some_and(|old| old.real > 0)
    }

    /// If not, a call that is new to its function may only have moved.
    pub fn has_more_real_calls(&self, word: &str) -> bool {
        self.new_totals[word].real > self.old_totals.get(word).map_or(0, |old| old.real)
    }

    pub fn is_new_to_loops(&self, word: &str) -> bool {
        word == INDIRECT || (self.by_word.contains_key(word) && !self.was_called_in_loop(word))
    }

    /// Whether an inlined function is gone, and a real call that it made is among those `added` to its caller. The callee
    /// may have a new name.
    pub fn was_wrapper(&self, word: &str, added: &[(&str, Call)]) -> bool {
        let is_gone = |(index, was): (usize, &GuardedFunction)| {
            let may_be_renamed = |callee: &str| {
                callee != INDIRECT
                    && !self.paired.contains(&index)
                    && self.new_totals.get(callee).is_none_or(|now| now.real == 0)
            };
            was.real_callees().any(|callee| may_be_renamed(callee) || added.iter().any(|(new, _)| *new == callee))
        };
        !self.by_word.contains_key(word) && self.old_named(word).any(is_gone)
    }

    /// Whether a function only passed on to another by a real call, and the two are now one. A call to it is then that
    /// same call.
    pub fn has_absorbed_its_call(&self, word: &str) -> bool {
        let has_absorbed = |(index, was): (usize, &GuardedFunction)| {
            let Some(inner) = was.only_real_callee() else { return false };
            let is = self.by_word.get(word).into_iter().flatten().find(|is| is.old == Some(index));
            let sites = is.into_iter().flat_map(|is| &is.sites.calls).filter(|((_, callee), _)| callee == inner);
            let is_wrapper = was.size <= SMALL_BODY && was.loop_count() == 0;
            // A slow path that is inlined can make the fast one a call.
            let has_branch =
                is.is_some_and(|is| is.region.tokens().iter().any(|token| BRANCHES.contains(&&*token.text)));
            sites.clone().all(|(_, site)| site.real.is_empty())
                && match sites.count() {
                    0 => inner == word,
                    _ => is_wrapper && !has_branch,
                }
        };
        self.old_named(word).any(has_absorbed)
    }

    pub fn old_named(&self, word: &str) -> impl Iterator<Item = (usize, &GuardedFunction)> + use<'_> {
        self.old_by_word.get(word).into_iter().flatten().map(|&index| (index, &self.old.functions[index]))
    }
}
