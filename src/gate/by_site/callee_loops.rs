//! The loops that a call runs, by its callee's name.

use foldhash::HashMap;

use crate::outline::last_word;
use crate::sites::{Build, FunctionSites, Region};

pub struct CalleeLoops<'b>(HashMap<String, Vec<(&'b Region, &'b FunctionSites<'b>)>>);

impl<'b> CalleeLoops<'b> {
    pub fn new(build: &'b Build) -> Self {
        let mut by_word = HashMap::<_, Vec<_>>::default();
        for (region, sites) in build.functions.iter().filter(|(_, sites)| !sites.loops.is_empty()) {
            by_word.entry(last_word(&region.function_name()).to_owned()).or_default().push((region, sites));
        }
        Self(by_word)
    }

    /// As for [`FunctionSites::innermost_loops`].
    pub fn of(&self, word: &str) -> impl Iterator<Item = (&'b Region, bool)> {
        self.0.get(word).into_iter().flatten().flat_map(|(region, sites)| sites.innermost_loops(region))
    }
}
