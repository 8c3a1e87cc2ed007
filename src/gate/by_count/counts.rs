//! The guarded decisions of remark files: all that a baseline holds of them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::decisions::{DecisionRow, Decisions, Subject, Tally, bare};

/// One function's decisions on its loops, or on one callee.
#[derive(Clone)]
pub struct Counted<'c> {
    pub subject: Subject<'c>,
    /// Its remark file.
    pub unit: &'c str,
    /// In order of place. Version 1 has one tally for them all.
    pub sites: Cow<'c, [Tally]>,
}

pub struct StoredRow {
    pub subject: [String; 3],
    pub unit: String,
    pub sites: Vec<Tally>,
}

/// For a pass and a callee's bare name, the misses in functions where it never succeeds.
/// A guarded function that is renamed as it breaks shows as a rise in these.
pub type OtherMisses = BTreeMap<(String, String), usize>;

pub enum Counts {
    Stored {
        rows: Vec<StoredRow>,
        other_misses: OtherMisses,
        is_version_1: bool,
        has_all_passes: bool,
    },
    /// Is counted as it is used, since a build can be too large to hold twice.
    Build {
        decisions: Decisions,
        has_all_passes: bool,
    },
}

impl Counts {
    pub fn stored(is_version_1: bool) -> Self {
        Self::Stored { rows: Vec::new(), other_misses: OtherMisses::new(), is_version_1, has_all_passes: false }
    }

    pub fn has_all_passes(&self) -> bool {
        let (Self::Stored { has_all_passes, .. } | Self::Build { has_all_passes, .. }) = self;
        *has_all_passes
    }

    pub fn is_version_1(&self) -> bool {
        matches!(self, Self::Stored { is_version_1: true, .. })
    }

    pub fn is_empty(&self) -> bool {
        self.rows().find_any(|_| true).is_none()
    }

    /// A build that only missed can still be compared, for its gains.
    pub fn has_decisions(&self) -> bool {
        match self {
            Self::Stored { rows, .. } => !rows.is_empty(),
            Self::Build { decisions, .. } => decisions.groups().any(|_| true),
        }
    }

    pub fn rows(&self) -> impl ParallelIterator<Item = Counted<'_>> {
        match self {
            Self::Stored { rows, .. } => rayon::iter::Either::Left(rows.par_iter().map(
                |StoredRow { subject: [pass, scope, target], unit, sites }| Counted {
                    subject: Subject { pass, scope, target },
                    unit,
                    sites: sites.into(),
                },
            )),
            Self::Build { decisions, .. } => rayon::iter::Either::Right(decisions.groups().filter_map(|group| {
                let sites: Vec<_> = decisions.sites(group).iter().map(|site| site.tally).collect();
                let is_guarded = sites.iter().any(|site| site.made > 0);
                is_guarded.then(|| Counted {
                    subject: decisions.subject(group),
                    unit: &decisions.unit(group).name,
                    sites: sites.into(),
                })
            })),
        }
    }

    /// Only for the passes and callees that `is_wanted` takes.
    pub fn other_misses(&self, is_wanted: &(dyn Fn(&(String, String)) -> bool + Sync)) -> OtherMisses {
        let decisions = match self {
            Self::Stored { other_misses, .. } => return other_misses.clone(),
            Self::Build { decisions, .. } => decisions,
        };
        let missed = |group: &[DecisionRow]| {
            let sites = decisions.sites(group);
            let kind = sites.iter().all(|site| site.tally.made == 0).then(|| kind_of(&decisions.subject(group)));
            Some((kind.filter(is_wanted)?, sites.len()))
        };
        let mut totals = OtherMisses::new();
        decisions
            .groups()
            .filter_map(missed)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(kind, count)| *totals.entry(kind).or_default() += count);
        totals
    }
}

/// A subject's pass and callee.
pub fn kind_of(subject: &Subject) -> (String, String) {
    (subject.pass.into(), bare(subject.target))
}
