//! What a baseline holds of one call, and whether the call has fared worse in a new build.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;

use super::sketch::{Mark, take};
use crate::sites::{CallCopy, CallSite, FunctionSites, INDIRECT, Region, called};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    Inlined,
    /// A library's function was inlined. Which of those a loop uses changes with any edit.
    LibraryInlined,
    /// Its copies in loops are inlined, and some others are real.
    InlinedInLoops,
    /// Some copies are inlined, and some are real.
    Mixed,
    Real,
}

impl CallState {
    /// `None` for a call that is not guarded.
    pub fn of(place: &Region, site: &CallSite, function: &FunctionSites, has_all_calls: bool) -> Option<Self> {
        let mut inlined = site.copies.iter().filter(|copy| copy.is_inlined && copy.is_followed).peekable();
        if site.real.iter().any(|(_, is_hot)| *is_hot || has_all_calls) {
            return Some(if inlined.any(|copy| !copy.is_to_library) { Self::Mixed } else { Self::Real });
        }
        inlined.peek().filter(|_| has_all_calls || function.hot_lines.contains(&place.line()))?;
        let is_library = inlined.any(|copy| copy.is_to_library);
        Some(match (is_library, site.real.is_empty()) {
            (true, _) => Self::LibraryInlined,
            (false, true) => Self::Inlined,
            (false, false) => Self::InlinedInLoops,
        })
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Mixed | Self::Real)
    }
}

/// The copies of a call, each named by the function that holds it.
#[derive(Clone, Debug, Default)]
pub struct CallCopies {
    pub inlined: Vec<Mark>,
    pub real: Vec<Mark>,
}

impl CallCopies {
    fn of(site: &CallSite) -> Self {
        let place = |copy: &CallCopy| (Arc::as_ptr(&copy.host), copy.number);
        // A library's wrapper of the same name may be inlined around a real call.
        let real: HashSet<_> = site.copies.iter().filter(|copy| !copy.is_inlined).map(|copy| place(copy)).collect();
        let inlined = site.copies.iter().copied().filter(|copy| {
            copy.is_inlined
                && (copy.is_followed || copy.number.is_some())
                && !(copy.is_to_library && real.contains(&place(copy)))
        });
        Self { inlined: names(inlined), real: names(site.real.iter().map(|(copy, _)| *copy)) }
    }
}

fn name(copy: &CallCopy) -> Mark {
    Mark::of(&copy.host.name())
}

/// A header's function is compiled in many units, and counts once.
fn names<'u>(copies: impl Iterator<Item = &'u CallCopy>) -> Vec<Mark> {
    let mut by_host = BTreeMap::<_, (Mark, BTreeSet<_>)>::new();
    for copy in copies {
        let (_, numbers) = by_host.entry(Arc::as_ptr(&copy.host)).or_insert_with(|| (name(copy), BTreeSet::new()));
        numbers.insert(copy.number);
    }
    let numbered = by_host.into_values().flat_map(|(name, numbers)| (0..numbers.len()).map(move |nth| (name, nth)));
    BTreeSet::from_iter(numbered).into_iter().map(|(name, _)| name).collect()
}

#[derive(Clone, Debug)]
pub struct GuardedCall {
    pub state: CallState,
    /// Its line's text. A baseline from before 0.7.0 has this for indirect calls at most.
    pub line: Option<Mark>,
    /// Set if some are inlined and some are real.
    pub copies: Option<CallCopies>,
}

impl GuardedCall {
    pub fn of(place: &Region, site: &CallSite, state: CallState) -> Self {
        let copies = (!site.real.is_empty()).then(|| CallCopies::of(site));
        Self { state, line: Some(line_mark(place)), copies: copies.filter(|copies| !copies.inlined.is_empty()) }
    }

    /// One that is known only by its state.
    pub fn unnamed(state: CallState) -> Self {
        let one_of_each = || CallCopies { inlined: vec![Mark::default()], real: vec![Mark::default()] };
        let is_mixed = matches!(state, CallState::Mixed | CallState::InlinedInLoops);
        Self { state, line: None, copies: is_mixed.then(one_of_each) }
    }

    /// Whether the line of a call to `new` is its own line with another name for `old`.
    pub fn differs_only_in_callee(&self, old: &str, place: &Region, new: &str) -> bool {
        let line = place.line();
        let names: Vec<_> = if new == INDIRECT { called(&line, line.range.clone()).collect() } else { vec![new] };
        names.into_iter().filter(|&name| name != old).any(|name| {
            let mut tokens = line.tokens().to_vec();
            tokens.iter_mut().filter(|token| &*token.text == name).for_each(|token| token.text = old.into());
            self.line == Some(Mark::of_tokens(&tokens))
        })
    }

    pub fn is_partly_inlined(&self) -> bool {
        self.state.is_real() && self.copies.is_some()
    }

    /// Whether a copy that was inlined is now real. A loop may also have come to reach a copy that always was.
    pub fn is_lost(&self, site: &CallSite, state: CallState, has_all_calls: bool) -> bool {
        if !state.is_real() {
            return false;
        }
        let Some(mut old) = self.copies.clone() else { return !self.state.is_real() };
        let mut new = CallCopies::of(site);
        if new.inlined.is_empty() && !self.state.is_real() {
            return true;
        }
        new.inlined.retain(|name| !take(&mut old.inlined, *name));
        new.real.retain(|name| !take(&mut old.real, *name));
        let hot = site.real.iter().filter(|(_, is_hot)| *is_hot || has_all_calls).map(|(copy, _)| name(copy));
        // The function that holds a copy may have been renamed.
        let has_changed_sides = new.inlined.len() < old.inlined.len() && new.real.len() > old.real.len();
        hot.filter(|name| new.real.contains(name)).any(|name| has_changed_sides || old.inlined.contains(&name))
    }
}

pub fn line_mark(place: &Region) -> Mark {
    Mark::of_tokens(place.line().tokens())
}
