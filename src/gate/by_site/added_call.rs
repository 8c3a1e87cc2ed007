//! Tells whether a call that a loop has gained does the loop's former work, or new work.

use std::collections::BTreeSet;

use super::guarded::{GuardedFunction, hot_size};
use super::pairing::{ByWord, NewFunction};
use super::sketch::{Features, Mark};
use crate::outline::SourceToken;
use crate::sites::{INDIRECT, MEMORY_BUILTINS, Region, innermost_loop, is_forwarder};

/// The fewest tokens that count as work which has left a loop.
pub const SMALLEST_WORK: usize = 8;
/// A loop that loses so many tokens as it gains a call has handed work over, however large the callee.
const MUCH_WORK: usize = 24;
/// A function of so few tokens is too small to tell what it was made from, and too small to be worth a call.
pub const SMALL_BODY: usize = 40;
/// How many lines may come with a new call, on either side of it.
const ADDED_LINES: u32 = 4;

const FORMER_WORK: &str = "it does work that the loop did itself";
pub const POSSIBLE_WORK: &str = "it may do work that the loop did itself";

/// An inlined callee that a function no longer has.
pub struct Replaced<'b> {
    pub word: &'b str,
    /// Whether the function still has other calls to it.
    pub is_still_called: bool,
    /// The callees of its own real calls.
    pub real_callees: Vec<&'b str>,
}

/// A real call that a loop has gained.
pub struct AddedCall<'b> {
    pub word: &'b str,
    pub place: &'b Region,
    pub was: &'b GuardedFunction,
    pub caller: &'b NewFunction<'b>,
    pub by_word: &'b ByWord<'b>,
    /// Whether it is indirect, or to a function of the project's that no loop called before.
    pub is_new_to_loops: bool,
    /// Whether the old build may have made this very call.
    pub may_be_old: bool,
    /// Whether its callee is the only one that its function has gained.
    pub is_alone: bool,
    /// Whether its function has dropped a library's function that it inlined.
    pub has_library_call_gone: bool,
}

impl AddedCall<'_> {
    /// Why it is a loss.
    pub fn verdict(&self, replaced: &[Replaced]) -> Option<String> {
        let (word, is_suspect) = (self.word, self.is_new_to_loops);
        match replaced.iter().find(|inlined| self.may_stand_in_for(inlined)) {
            _ if !self.may_be_old && word != INDIRECT && !self.is_idiom() && self.is_in_unedited_code() => {
                Some(FORMER_WORK.into())
            }
            Some(inlined)
                if is_suspect || self.is_on_line_of(inlined) || (self.is_alone && self.by_word.contains_key(word)) =>
            {
                Some(format!("an inlined call to '{}' is gone, and it may do that work", inlined.word))
            }
            _ if self.holds_former_work() || (is_suspect && self.has_caller_shrunk()) => Some(FORMER_WORK.into()),
            _ if !is_suspect || (self.may_be_old && is_in_old_loop(self.place, self.was)) => None,
            _ => (self.body_size() <= SMALL_BODY
                && (self.has_library_call_gone || is_in_edited_loop(self.place, self.was)))
            .then(|| POSSIBLE_WORK.into()),
        }
    }

    fn may_stand_in_for(&self, inlined: &Replaced) -> bool {
        let size = self.body_size();
        let is_related = self.word.contains(inlined.word)
            || bodies(self.word, self.by_word).flatten().any(|token| &*token.text == inlined.word);
        self.is_on_line_of(inlined)
            || ((self.word == INDIRECT || !is_forwarder(inlined.word))
                // One of several calls comes and goes with any edit.
                && (!inlined.is_still_called || size <= 2 * SMALL_BODY || is_related))
    }

    /// Whether it has taken an inlined call's place, and is not a call to a library that was made from there anyway.
    fn is_on_line_of(&self, inlined: &Replaced) -> bool {
        let is_library = self.word != INDIRECT && !self.by_word.contains_key(self.word);
        !(is_library && (self.is_idiom() || inlined.real_callees.contains(&self.word)))
            && self.was.calls[inlined.word]
                .iter()
                .any(|call| call.differs_only_in_callee(inlined.word, self.place, self.word))
    }

    fn body_size(&self) -> usize {
        body_size(self.word, self.by_word)
    }

    /// Whether the compiler may have made the call out of a loop.
    fn is_idiom(&self) -> bool {
        MEMORY_BUILTINS.contains(&self.word) || ["bcmp", "memcmp", "memchr", "strlen"].contains(&self.word)
    }

    /// Whether much of what has left the caller's loops is now in the callee.
    fn holds_former_work(&self) -> bool {
        let (was, callee) = (self.was, Features::of(bodies(self.word, self.by_word)));
        // These two may cover lines that have no code, and so are not hot.
        let written =
            was.loops.iter().map(|found| &found.sketch).chain([&was.packed_sketch]).flat_map(|sketch| &sketch.0);
        let left: BTreeSet<_> = (written.filter(|mark| !self.caller.features().contains(mark)))
            .chain(was.sketch.0.iter().filter(|mark| !self.caller.hot_features.contains(mark)))
            .collect();
        callee.has_most_of(left, 2)
    }

    /// A sketch can miss a small piece, or one that was rewritten. The loops then shrink by about its size.
    fn has_caller_shrunk(&self) -> bool {
        // If the call does new work, it has most likely brought a line of its own.
        let call = self.place;
        let call_size = (call.with_arguments().range.len() - 1).max(call.line().range.len());
        let call_size = if self.may_be_old && (is_in_old_loop(call, self.was) || innermost_loop(call).is_none()) {
            0
        } else {
            call_size
        };
        let removed = (self.was.size + call_size).saturating_sub(hot_size(self.caller.sites));
        removed >= (self.body_size() / 2).clamp(SMALLEST_WORK, MUCH_WORK)
    }

    /// Whether the code around it reads as it did. A macro, an operator or another callee then did its work.
    fn is_in_unedited_code(&self) -> bool {
        self.caller.sites.hot_lines.contains(&self.place.line())
            && self.was.size == hot_size(self.caller.sites)
            && (is_in_old_loop(self.place, self.was) || self.was.sketch == self.caller.hot_features.sketch())
    }
}

/// Whether a call is written in a loop that is not an old one with a few more lines around the call.
pub fn is_in_edited_loop(call: &Region, was: &GuardedFunction) -> bool {
    let Some(around) = innermost_loop(call) else { return false };
    let is_old_without = |first: u32, last: u32| {
        let rest = around.tokens().iter().filter(|token| !(first..=last).contains(&token.at.line));
        was.has_loop(Mark::of_shape(&rest.cloned().collect::<Vec<_>>()))
    };
    let line = call.start().line;
    // Without its own first line, a loop may read as the one inside it.
    let is_added = (line.saturating_sub(ADDED_LINES).max(around.start().line + 1)..=line)
        .any(|first| (line..=line + ADDED_LINES).any(|last| is_old_without(first, last)));
    let is_new_loop = call.function().loops().len() > was.loop_count();
    !is_added && !is_new_loop
}

pub fn is_in_old_loop(call: &Region, was: &GuardedFunction) -> bool {
    innermost_loop(call).is_some_and(|around| was.has_loop(Mark::of_shape(around.tokens())))
}

/// Those of the project's functions that have this name.
pub fn bodies<'b>(word: &str, by_word: &ByWord<'b>) -> impl Iterator<Item = &'b [SourceToken]> {
    by_word.get(word).into_iter().flatten().map(|function| {
        let tokens = function.region.tokens();
        &tokens[tokens.iter().position(|token| &*token.text == "{").unwrap_or(0)..]
    })
}

/// 0 for an indirect call, and for one to a library.
pub fn body_size(word: &str, by_word: &ByWord) -> usize {
    bodies(word, by_word).map(<[_]>::len).max().unwrap_or(0)
}
