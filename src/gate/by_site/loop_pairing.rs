//! Finds each loop of the old build in the new one, whether it was edited, rewritten or moved.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::guarded::{Guarded, GuardedFunction};
use super::guarded_loop::{GuardedLoop, is_vectorized, worse_copy};
use super::pairing::{ByWord, NewFunction, UNEDITED, best_pairs};
use super::sketch::{Features, Mark, loop_features};
use crate::outline::SourceFile;
use crate::remarks::decision::Width;
use crate::sites::{LoopCopy, Region, is_vector};

/// The least similarity of one loop before and after an edit: in its own function, and anywhere.
pub const EDITED: f32 = 0.1;
const MOVED: f32 = 0.5;
/// Below this, little but its header is left.
const REWRITTEN: f32 = 0.3;
/// Decides between two loops that are about as similar.
const SAME_FUNCTION: f32 = 0.35;
const STRANGER: f32 = -1.0;
/// Decides between loops that read alike, as the outer loops of several nests may.
const STILL_VECTOR: f32 = 0.001;

pub struct NewLoop<'b> {
    pub site: &'b Region,
    pub copies: &'b [&'b LoopCopy],
    pub function: &'b NewFunction<'b>,
    pub shape: Mark,
    pub features: Features,
    /// The names of its copies, and those that a loop which it called would have had in their places.
    copy_names: Vec<Mark>,
}

impl NewLoop<'_> {
    pub fn is_innermost(&self) -> bool {
        self.site.is_innermost_loop()
    }

    pub fn holds_vector_loop(&self) -> bool {
        let mut others = self.function.sites.loops.iter().filter(|(site, _)| site.range.start > self.site.range.start);
        others.any(|(site, copies)| self.site.overlaps(site) && is_vector(copies))
    }

    pub fn has_code(&self) -> bool {
        self.function.sites.has_code(self.site)
    }

    pub fn is_rewritten(&self, was: &GuardedLoop) -> bool {
        self.shape != was.shape && was.sketch.similarity(&self.features) < REWRITTEN
    }

    /// Of its widest copy.
    pub fn width(&self) -> Option<Width> {
        self.copies.iter().filter_map(|copy| copy.vector_width()).max()
    }

    pub fn is_vector(&self) -> bool {
        is_vector(self.copies)
    }
}

pub struct OldLoop<'g> {
    pub function: usize,
    pub shape: Mark,
    /// `None` for a scalar one.
    pub guarded: Option<&'g GuardedLoop>,
}

pub fn list_loops<'g, 'b>(guarded: &'g Guarded, functions: &'b [NewFunction]) -> (Vec<OldLoop<'g>>, Vec<NewLoop<'b>>) {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for (function, was) in guarded.functions.iter().enumerate() {
        old.extend(was.loops.iter().map(|found| OldLoop { function, shape: found.shape, guarded: Some(found) }));
        old.extend(was.scalar_loops.iter().map(|&shape| OldLoop { function, shape, guarded: None }));
    }
    for function in functions {
        for (site, copies) in &function.sites.loops {
            let names =
                copies.iter().flat_map(|copy| [copy.name.clone(), format!("{} in {}", function.name, copy.name)]);
            new.push(NewLoop {
                copy_names: names.map(|name| Mark::of(&name)).collect(),
                site,
                copies,
                function,
                shape: Mark::of_shape(site.tokens()),
                features: loop_features(site),
            });
        }
    }
    (old, new)
}

/// The indices of the old and new loops that are the same.
pub fn pair_loops<'b>(
    guarded: &Guarded,
    old: &[OldLoop],
    new: &[NewLoop],
    functions: &[NewFunction<'b>],
    by_word: &ByWord<'b>,
) -> Vec<(usize, usize)> {
    let mut pairs = unedited_pairs(old, new);
    let edited = edited_pairs(guarded, old, new, functions, by_word, &pairs);
    let moved: Vec<_> = edited.iter().map(|&(was, is)| (&old[was], &new[is])).collect();
    pairs.extend(edited.iter().filter(|&&(was, is)| !is_merged(&old[was], &new[is], &moved)));
    pairs
}

/// Copies of some code may be merged into one. The spare loop is then likest to a vector loop that has `moved`, and is
/// not the other loop that it was left to pair with.
fn is_merged(was: &OldLoop, is: &NewLoop, moved: &[(&OldLoop, &NewLoop)]) -> bool {
    let Some(guarded) = was.guarded.filter(|_| is.function.old != Some(was.function)) else { return false };
    let similarity = |other: &NewLoop| guarded.sketch.similarity(&other.features);
    let has_taken_it_in = |(first, other): &(&OldLoop, &NewLoop)| {
        let vector_copies = other.copies.iter().filter(|copy| copy.vector_width().is_some()).count();
        let has_further_copy = first.guarded.is_some_and(|first| vector_copies > first.copies.len());
        other.is_vector()
            && (has_further_copy || other.function.region == is.function.region)
            && similarity(other) > similarity(is)
    };
    !is.is_vector() && moved.iter().any(has_taken_it_in)
}

pub fn has_same_copy(was: &GuardedLoop, is: &NewLoop) -> bool {
    was.copies.iter().any(|(name, _)| is.copy_names.contains(name))
}

/// Loops of one shape in one function are paired by their names, and then in order.
fn unedited_pairs(old: &[OldLoop], new: &[NewLoop]) -> Vec<(usize, usize)> {
    let mut by_shape: HashMap<(Option<usize>, Mark), Vec<usize>> = HashMap::default();
    new.iter().enumerate().for_each(|(index, is)| by_shape.entry((is.function.old, is.shape)).or_default().push(index));
    let mut scored = Vec::new();
    for (index, was) in old.iter().enumerate() {
        for &other in by_shape.get(&(Some(was.function), was.shape)).into_iter().flatten() {
            let is = &new[other];
            let is_as_before = match was.guarded {
                Some(guarded) => is.is_vector() && worse_copy(guarded, is.copies, false).is_none(),
                None => !is_vectorized(is.copies),
            };
            let similarity = was.guarded.map_or(0.99, |guarded| guarded.sketch.similarity(&is.features));
            scored.push((similarity + f32::from(is_as_before) / 50.0, index, other));
        }
    }
    best_pairs(scored)
}

fn edited_pairs<'b>(
    baseline: &Guarded,
    old: &[OldLoop],
    new: &[NewLoop],
    functions: &[NewFunction<'b>],
    by_word: &ByWord<'b>,
    taken: &[(usize, usize)],
) -> Vec<(usize, usize)> {
    let (old_taken, new_taken): (HashSet<_>, HashSet<_>) = taken.iter().copied().unzip();
    let old: Vec<_> = old.iter().enumerate().filter(|(index, _)| !old_taken.contains(index)).collect();
    let new: Vec<_> = new.iter().enumerate().filter(|(index, _)| !new_taken.contains(index)).collect();
    let outer: HashSet<_> =
        new.iter().filter(|(_, is)| !is.is_vector() && is.holds_vector_loop()).map(|(index, _)| *index).collect();
    // A function that has no more loops than it had has most likely edited its own.
    let has_further_loop = |is: &NewLoop| {
        is.function.old.is_none_or(|was| is.function.sites.loops.len() > baseline.functions[was].loop_count())
    };
    let mut scored = Vec::new();
    for &(index, was) in &old {
        let is_home = |is: &NewLoop| is.function.old == Some(was.function);
        let Some(guarded) = was.guarded else {
            let moved = new.iter().filter(|(_, is)| is.shape == was.shape && !is_vectorized(is.copies));
            scored.extend(moved.map(|(other, _)| (1.0, index, *other)));
            continue;
        };
        let old_siblings = || old.iter().filter(|(_, other)| other.function == was.function);
        let new_scalar_siblings =
            new.iter().filter(|(_, is)| is_home(is) && !is.copies.is_empty() && !is.is_vector()).count();
        // If the function has no more scalar loops than it had, an edited one may be any of them.
        let has_more_scalar = new_scalar_siblings > old_siblings().filter(|(_, other)| other.guarded.is_none()).count();
        let is_only_one = old_siblings().count() == 1 && new.iter().filter(|(_, is)| is_home(is)).count() == 1;
        let home = || functions.iter().filter(|function| function.old == Some(was.function));
        let callees: BTreeSet<_> =
            home().flat_map(|function| function.callees(by_word)).map(|callee| callee.region).collect();
        let is_in_new_helper = |is: &NewLoop| is.function.old.is_none() && callees.contains(is.function.region);
        let is_gone = home().next().is_none();
        let GuardedFunction { file, name, .. } = &baseline.functions[was.function];
        let is_deleted_from =
            |source: &SourceFile| source.path == *file && source.functions.iter().all(|found| found.name != *name);
        let is_in_successor = |is: &NewLoop| is_gone && is.function.old.is_none() && is_deleted_from(&is.site.file);
        let is_near =
            |is: &NewLoop| is_home(is) || is_in_new_helper(is) || is_in_successor(is) || has_same_copy(guarded, is);
        // A loop takes new names when it moves to a helper, and a gain at home may keep the old ones.
        let shape_share = |is: &NewLoop| guarded.sketch.share_in(&Features::of_shape(is.site.tokens()));
        let extracted = new.iter().filter(|(_, is)| is_in_new_helper(is) && is.is_innermost() && is.has_code());
        let extracted_share = extracted.map(|(_, is)| shape_share(is)).reduce(f32::max);
        let is_lookalike = |is: &NewLoop| {
            is_home(is) && is.is_vector() && extracted_share.is_some_and(|share| shape_share(is) < share)
        };
        let has_new_vectors = new.iter().any(|(_, is)| is_near(is) && is.is_vector() && !is_lookalike(is));
        let has_vectors_left =
            home().flat_map(|function| function.sites.loops.values().flatten()).any(|copy| copy.width.is_some());
        // A loop around a vector loop has little but its header to compare, unless it has kept its own work.
        let is_candidate = |&&(other, is): &&(usize, &NewLoop)| {
            !outer.contains(&other) || (is_home(is) && guarded.sketch.share_in(&is.features) >= UNEDITED)
        };
        for &(other, is) in new.iter().filter(is_candidate).filter(|(_, is)| !is_lookalike(is)) {
            let similarity = guarded.sketch.similarity(&is.features).max(if is.shape == was.shape { 0.9 } else { 0.0 });
            let has_same_copy = has_same_copy(guarded, is);
            let is_in_new_helper = is_in_new_helper(is);
            // A function's only loop is the same one however it was rewritten, unless the old one is found unedited.
            let similarity = similarity.max(if is_only_one && is_home(is) { MOVED } else { 0.0 });
            // Nothing shows that the vector code was deleted, and not rewritten as this loop.
            let is_heir = is_near(is)
                && !has_new_vectors
                && !is.copies.is_empty()
                && match is_home(is) {
                    true => !has_vectors_left,
                    false => is.is_innermost() && (is.function.old.is_none() || is_gone),
                };
            let least = match is_home(is) || has_same_copy {
                _ if is_heir => 0.0,
                _ if is_in_new_helper => EDITED,
                true if has_more_scalar || is.is_vector() => EDITED,
                _ => MOVED,
            };
            let may_have_come =
                || has_further_loop(is) || similarity >= UNEDITED || callees.contains(is.function.region);
            let may_have_been_scalar = is_home(is) && !has_more_scalar && !is.is_vector() && similarity < MOVED;
            let bonus = match is_home(is) || has_same_copy {
                true if may_have_been_scalar && (!is_heir || extracted_share.is_some()) => STRANGER,
                true => SAME_FUNCTION,
                // A loop elsewhere that is not vectorized may always have been there, unguarded.
                false if !is_in_new_helper && !is.is_vector() && may_have_come() => STRANGER,
                false if !is_in_new_helper && !is.is_vector() => continue,
                false => 0.0,
            };
            let is_last_resort = is_home(is) && !has_new_vectors && is.is_innermost() && similarity >= EDITED;
            let score = similarity + bonus + if is.is_vector() { STILL_VECTOR } else { 0.0 };
            scored.extend((similarity >= least || is_last_resort).then_some((score, index, other)));
        }
    }
    best_pairs(scored)
}
