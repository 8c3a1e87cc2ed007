//! What one build's remark files have lost against another's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;
use rayon::prelude::*;

use super::counts::{Counted, Counts, kind_of};
use super::decisions::{DecisionRow, Decisions, Site, Subject, Tally, Unit};
use crate::gate::{Change, Changes};
use crate::remarks::decision::Width;
use crate::remarks::passes::{INLINE, VECTORIZE};

struct CountComparison<'c> {
    old: &'c Counts,
    new: &'c Decisions,
    /// For each remark file, how many of its functions have a call whose remark has vanished.
    former_callers: HashMap<&'c str, BTreeSet<&'c str>>,
    /// Each with any cause that it may share with others.
    lost: Vec<(Change, Option<String>)>,
    gained: Vec<Change>,
    /// The guarded decisions of functions that no remark is about any more.
    homeless: Vec<Counted<'c>>,
}

fn total(sites: impl IntoIterator<Item = Tally>) -> Tally {
    let add =
        |sum: Tally, site: Tally| Tally { made: sum.made + site.made, missed: sum.missed + site.missed, width: None };
    sites.into_iter().fold(Tally::default(), add)
}

/// The error says why the two cannot be compared.
pub fn compare(old: &Counts, new: &Decisions) -> Result<Changes> {
    let is_loop = |subject: &Subject| subject.pass == VECTORIZE;
    let old_loop = old.rows().map(|row| row.subject).find_any(is_loop);
    let new_loop = new.groups().map(|group| new.subject(group)).find_any(is_loop);
    ensure!(
        old_loop.zip(new_loop).is_none_or(|(old, new)| old.is_by_file() == new.is_by_file()),
        "one side is text, which does not name a loop's function, and the other is not; compare like with like"
    );
    let is_unchanged = |row: &Counted| {
        new.group(row.subject.key())
            .is_some_and(|group| new.sites(group).iter().map(|site| &site.tally).eq(&*row.sites))
    };
    let mut changed: Vec<_> = old.rows().filter(|row| !is_unchanged(row)).collect();
    changed.par_sort_by_key(|row| row.subject);
    let mut guarded: Vec<_> = old.rows().map(|row| row.subject.key()).collect();
    guarded.par_sort_unstable();
    let mut unpaired: BTreeMap<u64, Vec<&[DecisionRow]>> = BTreeMap::new();
    let others: Vec<_> =
        new.groups().filter(|group| guarded.binary_search(&new.subject(group).key()).is_err()).collect();
    others.into_iter().for_each(|group| unpaired.entry(new.subject(group).loose_key()).or_default().push(group));

    let (former_callers, lost, gained, homeless) = Default::default();
    let mut comparison = CountComparison { old, new, former_callers, lost, gained, homeless };
    for Counted { subject, .. } in
        changed.iter().filter(|row| row.subject.pass == INLINE && new.group(row.subject.key()).is_none())
    {
        if let Some(home) = new.home_of(subject.scope) {
            comparison.former_callers.entry(&home.name).or_default().insert(subject.scope);
        }
    }
    for was in changed {
        // A function whose parameters or mangling changed is still guarded.
        let group = new.group(was.subject.key()).or_else(|| unpaired.get_mut(&was.subject.loose_key())?.pop());
        comparison.compare(was, group)?;
    }
    let mut unpaired: Vec<_> = unpaired.into_values().flatten().collect();
    unpaired.sort_by_key(|group| new.subject(group));
    let gone = comparison.follow_homeless(&unpaired);
    for group in unpaired.into_iter().filter(|group| [INLINE, VECTORIZE].contains(&new.subject(group).pass)) {
        comparison.gained.extend(
            new.sites(group)
                .iter()
                .filter(|site| site.tally.made > 0)
                .map(|site| change(&new.subject(group), Some(site))),
        );
    }
    Ok(Changes::new(comparison.lost, comparison.gained, gone))
}

impl<'c> CountComparison<'c> {
    fn compare(&mut self, was: Counted<'c>, group: Option<&[DecisionRow]>) -> Result<()> {
        let (subject, sites) =
            group.map_or((was.subject, Vec::new()), |group| (self.new.subject(group), self.new.sites(group)));
        let (before, after) = (total(was.sites.iter().copied()), total(sites.iter().map(|site| site.tally)));
        let losses_before = self.lost.len();
        if was.sites.len() == sites.len() && !self.old.is_version_1() {
            for (then, site) in was.sites.iter().zip(&sites) {
                let now = site.tally;
                let is_refused = match subject.pass {
                    INLINE => now.made < then.made && now.missed > then.missed.min(now.made),
                    _ => now.missed * then.made > then.missed * now.made,
                };
                if is_refused || now.width.is_some() && Width::is_narrower(now.width, then.width) {
                    self.lose(&subject, site, then.width, is_refused);
                }
                self.gained.extend((then.made == 0 && now.made > 0).then(|| change(&subject, Some(site))));
            }
            return Ok(());
        }
        // A site that passes and misses at once hides a loss from the count of successes.
        let is_mixed = |site: &Tally| subject.pass != INLINE && site.made > 0 && site.missed > 0;
        let mixed = sites.iter().filter(|site| is_mixed(&site.tally)).count().min(before.made);
        let refused = (before.made + mixed).saturating_sub(after.made).min(after.missed.saturating_sub(before.missed));
        let mut missed: Vec<_> = sites.iter().filter(|site| site.tally.missed > 0).collect();
        missed.sort_by_key(|site| site.tally.made > 0 && subject.pass == INLINE);
        let narrowest = was.sites.iter().filter_map(|site| site.width).min();
        missed.into_iter().take(refused).for_each(|site| self.lose(&subject, site, narrowest, true));
        let narrower: Vec<_> = sites
            .iter()
            .filter(|site| site.tally.width.is_some() && Width::is_narrower(site.tally.width, narrowest))
            .collect();
        if after.made - narrower.len() < before.made {
            narrower.into_iter().for_each(|site| self.lose(&subject, site, narrowest, false));
        }
        let made = sites.iter().rev().filter(|site| site.tally.made > 0);
        self.gained.extend(made.take(after.made.saturating_sub(before.made)).map(|site| change(&subject, Some(site))));
        if after.made < before.made && self.lost.len() == losses_before {
            self.explain_silence(was)?;
        }
        Ok(())
    }

    fn lose(&mut self, subject: &Subject, site: &Site, old_width: Option<Width>, is_refused: bool) {
        let lost = Change {
            reason: is_refused.then(|| site.reason.into()),
            old_width: old_width.map(|width| width.to_string()),
            new_width: site.tally.width.filter(|_| !is_refused).map(|width| width.to_string()),
            ..change(subject, Some(site))
        };
        self.lost.push((lost, None));
    }

    /// An optimization can vanish with no miss in its place because its code is gone, or because the pass never looked.
    fn explain_silence(&mut self, was: Counted<'c>) -> Result<()> {
        let (Subject { pass, scope, target }, units) = (was.subject, &self.new.units);
        let home = self.new.home_of(scope);
        let same_file = units.iter().find(|unit| unit.name == was.unit && !self.old.is_version_1());
        let unoptimized = home.or(same_file).filter(|unit| unit.passes.is_empty());
        let named =
            |unit: &Unit| if unit.name.is_empty() { unit.path.display().to_string() } else { unit.name.clone() };
        let (reason, cause) = if let Some(unit) = unoptimized {
            (None, Some(format!("{} has no remark of an optimizer; is it optimized?", named(unit))))
        } else if pass == VECTORIZE && !units.iter().any(|unit| unit.passes.contains(VECTORIZE)) {
            (None, Some("the new build has no remark on any loop; is it vectorized?".into()))
        } else if pass == VECTORIZE && (home.is_some() || was.subject.is_by_file()) {
            (
                Some(
                    "the new build has no remark on this loop; if it is gone from the source, renew the baseline"
                        .into(),
                ),
                None,
            )
        } else if pass == INLINE && !units.iter().any(|unit| unit.reports_misses) {
            bail!(
                "cannot tell whether the call to {target} in {scope} is gone or no longer inlined; ask the compiler for missed remarks too"
            );
        } else if let Some(unit) = home.filter(|unit| pass == INLINE && !unit.passes.contains(INLINE)) {
            // Deleting a file's only call silences the inliner too, so it takes more than that.
            if self.former_callers.get(&*unit.name).is_none_or(|callers| callers.len() < 2) {
                return Ok(());
            }
            (None, Some(format!("the inliner has no remark in {}; is it optimized?", named(unit))))
        } else {
            self.homeless.extend(home.is_none().then_some(was));
            return Ok(());
        };
        self.lost.push((Change { reason, ..change(&was.subject, None) }, cause));
        Ok(())
    }

    /// A function that is gone was renamed as it broke, if the misses of its kind have risen elsewhere.
    /// Returns those that were deleted.
    fn follow_homeless(&mut self, unpaired: &[&[DecisionRow]]) -> BTreeSet<String> {
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        std::mem::take(&mut self.homeless)
            .into_iter()
            .for_each(|was| by_kind.entry(kind_of(&was.subject)).or_default().push(was));
        if by_kind.is_empty() {
            return BTreeSet::new();
        }
        let mut candidates: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for group in unpaired {
            let subject = self.new.subject(group);
            if by_kind.contains_key(&kind_of(&subject)) {
                let sites = self.new.sites(group).into_iter().map(|site| (subject, &*self.new.unit(group).name, site));
                candidates.entry(kind_of(&subject)).or_default().extend(sites);
            }
        }
        let (missed_before, mut gone) = (self.old.other_misses(&|kind| by_kind.contains_key(kind)), BTreeSet::new());
        for (kind, homeless) in &by_kind {
            let mut sites = candidates.remove(kind).unwrap_or_default();
            let before = total(homeless.iter().flat_map(|was| was.sites.iter().copied()));
            let narrowest = homeless.iter().flat_map(|was| &*was.sites).filter_map(|site| site.width).min();
            let is_as_good = |site: &Site| {
                site.tally.made > 0 && (site.tally.width.is_none() || !Width::is_narrower(site.tally.width, narrowest))
            };
            let made: usize =
                sites.iter().filter(|(.., site)| is_as_good(site)).map(|(.., site)| site.tally.made).sum();
            sites.retain(|(.., site)| !is_as_good(site));
            let more_missed = sites.len().saturating_sub(before.missed + missed_before.get(kind).unwrap_or(&0));
            let lost = more_missed.min(before.made.saturating_sub(made));
            sites.sort_by_key(|(_, unit, site)| (site.tally.made == 0, homeless.iter().all(|was| was.unit != *unit)));
            sites
                .iter()
                .take(lost)
                .for_each(|(subject, _, site)| self.lose(subject, site, narrowest, site.tally.made == 0));
            gone.extend(
                homeless.iter().filter(|_| lost == 0 && made < before.made).map(|was| was.subject.scope.to_owned()),
            );
        }
        gone
    }
}

fn change(subject: &Subject, site: Option<&Site>) -> Change {
    Change {
        pass: subject.pass.into(),
        function: (!subject.is_by_file()).then(|| subject.scope.into()),
        callee: (!subject.target.is_empty()).then(|| subject.target.into()),
        location: site.and_then(|site| site.location.clone()),
        ..Change::default()
    }
}
