//! The optimizations that one build lost and gained against another.

use std::collections::BTreeSet;

use serde::Serialize;

use super::decisions::{Decisions, INLINE, Site, Subject, Tally, VECTORIZE};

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
    for (subject, before) in &old.tallies {
        let after = new.tallies.get(subject).unwrap_or(&nothing);
        let fewer = before.passed.len().saturating_sub(after.passed.len());
        let refused = fewer.min(after.missed.len().saturating_sub(before.missed.len()));
        // Sites that were missed before come last, as they are not the news.
        let mut misses: Vec<_> = after.missed.iter().collect();
        misses.sort_by_key(|(site, _)| before.missed.contains_key(site));
        changes.lost.extend(misses.iter().take(refused).map(|(site, reason)| change(subject, site, Some(reason))));
        if fewer > refused
            && let Some(reason) = why_silence_is_loss(subject, old, new)?
        {
            let vanished = before.passed.keys().filter(|site| !after.passed.contains_key(site));
            changes.lost.extend(vanished.take(fewer - refused).map(|site| change(subject, site, Some(reason))));
        }
    }
    for (subject, after) in &new.tallies {
        let before = old.tallies.get(subject).unwrap_or(&nothing);
        let is_followed = [INLINE, VECTORIZE].contains(&&*subject.pass) || !before.missed.is_empty();
        let more = if is_followed { after.passed.len().saturating_sub(before.passed.len()) } else { 0 };
        let fresh = after.passed.keys().filter(|site| !before.passed.contains_key(site));
        changes.gained.extend(fresh.take(more).map(|site| change(subject, site, None)));
    }
    Ok(changes)
}

/// An optimization can vanish with no miss in its place because its code is gone, or because the pass never looked.
fn why_silence_is_loss(subject: &Subject, old: &Decisions, new: &Decisions) -> Result<Option<&'static str>, String> {
    let still_compiled = |function: &str| new.functions.contains(function);
    if subject.pass == VECTORIZE {
        let is_there = subject.is_by_file() || still_compiled(&subject.scope) || !new.passes.contains(VECTORIZE);
        return Ok(is_there
            .then_some("the new build has no remark on this loop; if it is gone from the source, renew the baseline"));
    }
    if subject.pass != INLINE {
        return Ok(None);
    }
    if !new.reports_misses {
        let Subject { scope, target, .. } = subject;
        return Err(format!(
            "cannot tell whether the call to {target} in {scope} is gone or no longer inlined; ask the compiler for missed remarks too"
        ));
    }
    if new.passes.contains(INLINE) || !still_compiled(&subject.scope) {
        return Ok(None);
    }
    // Deleting a file's only call silences the inliner too, so it takes more than that.
    let callers: BTreeSet<_> = old
        .tallies
        .keys()
        .filter(|other| other.pass == INLINE && still_compiled(&other.scope))
        .map(|other| &other.scope)
        .collect();
    let callee_appeared =
        still_compiled(&subject.target) && !old.is_baseline && !old.functions.contains(&subject.target);
    let is_unoptimized =
        ["sdagisel", "isel"].iter().any(|pass| new.passes.contains(*pass) && !old.passes.contains(*pass));
    Ok((callers.len() > 1 || callee_appeared || is_unoptimized)
        .then_some("the new build has no inlining remark at all; is it optimized?"))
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
