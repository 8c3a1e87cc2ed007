//! The optimizations that one build lost and gained against another.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;

use serde::Serialize;

use super::decisions::{BY_FILE, Decisions, Site, Sites, Subject, Tally, Unit, count};
use crate::remarks::names::Symbol;
use crate::remarks::passes::{INLINE, VECTORIZE};

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub pass: String,
    pub function: Option<String>,
    pub callee: Option<String>,
    /// `FILE:LINE:COLUMN`, in the new build if it has a remark there.
    pub location: Option<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub lost: Vec<Change>,
    pub gained: Vec<Change>,
    /// Functions that had an optimization, and that no remark of the new build is about.
    pub gone: BTreeSet<String>,
}

/// The error says why the two cannot be compared.
pub fn compare(old: &Decisions, new: &Decisions) -> Result<Changes, String> {
    let names_functions = |decisions: &Decisions| {
        decisions.tallies.keys().find(|subject| subject.pass == VECTORIZE).map(|subject| !subject.is_by_file())
    };
    if names_functions(old).zip(names_functions(new)).is_some_and(|(old, new)| old != new) {
        return Err(
            "one side is text, which does not name a loop's function, and the other is not; compare like with like"
                .into(),
        );
    }
    let (mut changes, nothing) = (Changes::default(), Tally::default());
    let mut unpaired: BTreeMap<Subject, Vec<_>> = BTreeMap::new();
    for (subject, after) in new.tallies.iter().filter(|(subject, _)| !old.tallies.contains_key(subject)) {
        unpaired.entry(overloads_alike(subject)).or_default().push((subject, after));
    }
    let silence = Silence::new(old, new);
    for (was, before) in &old.tallies {
        // A function whose parameters changed is still guarded.
        let paired = new.tallies.get_key_value(was).or_else(|| unpaired.get_mut(&overloads_alike(was))?.pop());
        let (subject, after) = paired.unwrap_or((was, &nothing));
        let refused = refusals(before, after);
        let unexplained = count(&before.passed).saturating_sub(count(&after.passed) + refused.len());
        changes.lost.extend(refused.into_iter().map(|site| change(subject, site, Some(&after.missed[site].reason))));
        if unexplained > 0 {
            if let Some(reason) = silence.why_a_loss(subject)? {
                let vanished = newest_first(&before.passed, &after.passed).take(unexplained);
                let why = |site| after.missed.get(site).map_or(reason, |seen| &seen.reason);
                changes.lost.extend(vanished.map(|site| change(subject, site, Some(why(site)))));
            } else if !subject.is_by_file() && !new.functions.contains_key(&subject.scope) {
                changes.gone.insert(subject.scope.clone());
            }
        }
        changes.gained.extend(gains(subject, before, after));
    }
    changes.gained.extend(unpaired.values().flatten().flat_map(|(subject, after)| gains(subject, &nothing, after)));
    Ok(changes)
}

fn overloads_alike(Subject { pass, scope, target }: &Subject) -> Subject {
    let [scope, target] = [scope, target].map(|name| Symbol::parse(name).name.bare());
    Subject { pass: pass.clone(), scope, target }
}

/// Each of `sites` as often as it was seen, with those that `known` lacks first.
fn newest_first<'a>(sites: &'a Sites, known: &Sites) -> impl Iterator<Item = &'a Site> + use<'a> {
    let mut sites: Vec<_> = sites.iter().collect();
    sites.sort_by_key(|(site, _)| known.contains_key(site));
    sites.into_iter().flat_map(|(site, seen)| repeat_n(site, seen.times))
}

/// The misses that took the place of a success.
fn refusals<'a>(before: &Tally, after: &'a Tally) -> Vec<&'a Site> {
    let places = |tally: &Tally| tally.passed.keys().chain(tally.missed.keys()).cloned().collect::<BTreeSet<_>>();
    let (made_before, made) = (count(&before.passed), count(&after.passed));
    let more_missed = count(&after.missed).saturating_sub(count(&before.missed));
    // A site that passes and misses at once hides a loss from the count of successes.
    let shared = after.missed.keys().filter(|site| after.passed.contains_key(site)).count();
    let by_count = (made_before + shared.min(made_before)).saturating_sub(made).min(more_missed);
    // If nothing moved, a loss shows even when a gain beside it keeps the counts level.
    let turned = || after.missed.keys().filter(|site| !before.missed.contains_key(site)).count();
    let in_place = if more_missed == 0 && turned() > 0 && places(before) == places(after) { turned() } else { 0 };
    newest_first(&after.missed, &before.missed).take(by_count.max(in_place)).collect()
}

fn gains(subject: &Subject, before: &Tally, after: &Tally) -> Vec<Change> {
    let is_followed = [INLINE, VECTORIZE].contains(&&*subject.pass) || !before.missed.is_empty();
    let more = if is_followed { count(&after.passed).saturating_sub(count(&before.passed)) } else { 0 };
    newest_first(&after.passed, &before.passed).take(more).map(|site| change(subject, site, None)).collect()
}

/// An optimization can vanish with no miss in its place because its code is gone, or because the pass never looked.
struct Silence<'a> {
    old: &'a Decisions,
    new: &'a Decisions,
    /// For each unit of the new build, how many of its functions have a call whose inlining remark has vanished.
    former_callers: Vec<usize>,
}

impl<'a> Silence<'a> {
    fn new(old: &'a Decisions, new: &'a Decisions) -> Self {
        let callers: BTreeSet<_> = old
            .tallies
            .keys()
            .filter(|subject| subject.pass == INLINE && !new.tallies.contains_key(subject))
            .map(|subject| &subject.scope)
            .collect();
        let mut former_callers = vec![0; new.units.len()];
        callers.into_iter().filter_map(|caller| new.functions.get(caller)).for_each(|&unit| former_callers[unit] += 1);
        Self { old, new, former_callers }
    }

    fn why_a_loss(&self, Subject { pass, scope, target }: &Subject) -> Result<Option<&'static str>, String> {
        let (Self { old, new, .. }, home) = (self, self.new.functions.get(scope));
        let is_emptied =
            |was: &usize| new.units.iter().any(|unit: &Unit| unit.is_empty && unit.path == old.units[*was].path);
        if home.is_none() && old.functions.get(scope).is_some_and(is_emptied) {
            return Ok(Some("its remark file is now empty; is it optimized?"));
        }
        if pass == VECTORIZE {
            let is_there = scope.starts_with(BY_FILE) || home.is_some() || !new.has_pass(VECTORIZE);
            return Ok(is_there.then_some(
                "the new build has no remark on this loop; if it is gone from the source, renew the baseline",
            ));
        }
        if pass == INLINE && !new.reports_misses {
            return Err(format!(
                "cannot tell whether the call to {target} in {scope} is gone or no longer inlined; ask the compiler for missed remarks too"
            ));
        }
        let Some(&home) = home.filter(|&&home| pass == INLINE && !new.units[home].passes.contains(INLINE)) else {
            return Ok(None);
        };
        // Deleting a file's only call silences the inliner too, so it takes more than that.
        let callee_appeared =
            new.functions.contains_key(target) && !old.is_baseline && !old.functions.contains_key(target);
        let is_unoptimized =
            ["sdagisel", "isel"].iter().any(|pass| new.units[home].passes.contains(*pass) && !old.has_pass(pass));
        Ok((self.former_callers[home] > 1 || callee_appeared || is_unoptimized)
            .then_some("the inliner has no remark on its file; is it optimized?"))
    }
}

fn change(subject: &Subject, (file, line, column): &Site, reason: Option<&str>) -> Change {
    Change {
        pass: subject.pass.clone(),
        function: Some(subject.scope.clone()).filter(|_| !subject.is_by_file()),
        callee: Some(subject.target.clone()).filter(|target| !target.is_empty()),
        location: (!file.is_empty()).then(|| format!("{file}:{line}:{column}")),
        reason: reason.map(String::from),
    }
}
