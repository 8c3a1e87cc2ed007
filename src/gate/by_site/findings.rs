//! What a comparison of projects has found so far.

use std::collections::{BTreeMap, BTreeSet};

use super::guarded::{Guarded, compiler_of};
use crate::gate::{Change, Changes};
use crate::project::Compiled;
use crate::remarks::names::Symbol;
use crate::remarks::passes::INLINE;
use crate::sites::{CallCopy, Region, innermost_loop};

pub struct Findings<'g> {
    pub old: &'g Guarded,
    /// Each with any cause that it may share with others.
    pub lost: Vec<(Change, Option<String>)>,
    pub gained: Vec<Change>,
    pub gone: BTreeSet<String>,
}

/// So many lost calls to one function, for one reason, are one entry.
const MANY_CALLS: usize = 5;

impl Findings<'_> {
    pub fn into_changes(mut self) -> Changes {
        // A helper's call is judged once for each function that calls the helper.
        let mut seen = BTreeSet::new();
        self.lost.retain(|(change, _)| {
            change.callee.is_none() || seen.insert((change.location.clone(), change.callee.clone()))
        });
        let cause = |change: &Change| Some(format!("'{}': {}", change.callee.as_ref()?, change.reason.as_ref()?));
        let mut counts = BTreeMap::<_, usize>::new();
        self.lost
            .iter()
            .filter_map(|(change, _)| cause(change))
            .for_each(|cause| *counts.entry(cause).or_default() += 1);
        for (change, shared) in self.lost.iter_mut().filter(|(_, shared)| shared.is_none()) {
            *shared = cause(change).filter(|cause| counts[cause] >= MANY_CALLS);
        }
        Changes::new(self.lost, self.gained, self.gone)
    }

    pub fn has_loss_in(&self, function: &str) -> bool {
        self.lost.iter().any(|(change, _)| change.function.as_deref() == Some(function))
    }

    pub fn gain_call(&mut self, place: &Region, callee: &str) {
        self.gained.push(call_change(place, callee));
    }

    /// `why` is given for a call that the old build did not make.
    pub fn lose_call(&mut self, call: &CallCopy, why: Option<&str>) {
        let reasons: Vec<_> = why.into_iter().chain(call.reason.as_deref()).collect();
        let lost = Change {
            is_new_call: why.is_some(),
            is_in_loop: innermost_loop(&call.site).is_some(),
            reason: (!reasons.is_empty()).then(|| reasons.join("; ")),
            ..call_change(&call.site, &call.callee)
        };
        self.lose(lost, &call.host.unit);
    }

    pub fn lose(&mut self, change: Change, unit: &Compiled) {
        let (compiler, options) = compiler_of(unit);
        let known = || self.old.compilers.iter().filter(|(other, _)| *other == compiler);
        // A new compiler decides each site afresh, so its losses stay apart.
        let has_new_options = known().next().is_some() && known().all(|(_, other)| *other != options);
        let cause = match &unit.handicap {
            Some(option) if has_new_options => Some(format!("{} is now compiled with {option}", unit.name)),
            _ if has_new_options && options.is_empty() => Some("the options that chose a processor are gone".into()),
            _ if has_new_options => Some(format!("the processor is now chosen by {options}")),
            _ => None,
        };
        self.lost.push((change, cause));
    }
}

fn call_change(place: &Region, callee: &str) -> Change {
    Change {
        pass: INLINE.into(),
        function: Some(place.function_name()),
        callee: Some(Symbol::parse(callee).shown()),
        location: Some(place.location().to_string()),
        ..Change::default()
    }
}
