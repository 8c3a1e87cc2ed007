//! The loops that a call runs, by its callee's name.

use foldhash::HashMap;

use crate::outline::last_word;
use crate::sites::{Build, FunctionSites, Region};

/// Of some functions of one name, those that a call at `place` can mean. One in its own file hides those in others.
pub fn visible_from<'n, T>(
    place: &'n Region,
    namesakes: &'n [T],
    region: impl Fn(&T) -> &Region + Copy,
) -> impl Iterator<Item = &'n T> {
    let is_local = move |function: &T| region(function).file.path == place.file.path;
    let has_local = namesakes.iter().any(is_local);
    namesakes.iter().filter(move |function| !has_local || is_local(function))
}

pub struct CalleeLoops<'b>(HashMap<String, Vec<(&'b Region, &'b FunctionSites<'b>)>>);

impl<'b> CalleeLoops<'b> {
    pub fn new(build: &'b Build) -> Self {
        let mut by_word = HashMap::<_, Vec<_>>::default();
        for (region, sites) in &build.functions {
            by_word.entry(last_word(&region.function_name()).to_owned()).or_default().push((region, sites));
        }
        Self(by_word)
    }

    /// As for [`FunctionSites::innermost_loops`].
    pub fn of(&self, (place, word): &(Region, String)) -> Vec<(&'b Region, bool)> {
        let callees = visible_from(place, self.0.get(word).map_or(&[], Vec::as_slice), |(region, _)| region);
        callees.flat_map(|(region, sites)| sites.innermost_loops(region)).collect()
    }
}
