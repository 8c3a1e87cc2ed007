//! What a comparison of projects has found so far.

use std::collections::BTreeSet;

use super::guarded::{Guarded, compiler_of};
use crate::gate::Change;
use crate::project::Compiled;

pub struct Findings<'g> {
    pub old: &'g Guarded,
    /// Each with any cause that it may share with others.
    pub lost: Vec<(Change, Option<String>)>,
    pub gained: Vec<Change>,
    pub gone: BTreeSet<String>,
}

impl Findings<'_> {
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
