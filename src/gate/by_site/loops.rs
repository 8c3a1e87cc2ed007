//! Follows each vectorized loop into the new build, and judges its copies there.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::findings::Findings;
use super::guarded::{Guarded, GuardedFunction, GuardedLoop, is_vectorized, loop_features};
use super::pairing::{ByWord, NewFunction, best_pairs, last_word};
use super::sketch::{Features, Mark, take};
use crate::gate::Change;
use crate::outline::SourceFile;
use crate::remarks::decision::Width;
use crate::remarks::passes::VECTORIZE;
use crate::sites::{LoopCopy, Region, is_vector};

/// The least similarity of one loop before and after an edit: in its own function, and anywhere.
const EDITED: f32 = 0.1;
const MOVED: f32 = 0.5;
/// Decides between two loops that are about as similar.
const SAME_FUNCTION: f32 = 0.35;
const STRANGER: f32 = -1.0;

struct NewLoop<'b> {
    site: &'b Region,
    copies: &'b [&'b LoopCopy],
    function: &'b NewFunction<'b>,
    shape: Mark,
    features: Features,
    /// The names of its copies, and those that a loop which it called would have had in their places.
    copy_names: Vec<Mark>,
}

impl NewLoop<'_> {
    fn is_innermost(&self) -> bool {
        self.site.loops().len() <= 1
    }

    fn holds_vector_loop(&self) -> bool {
        let mut others = self.function.sites.loops.iter().filter(|(site, _)| site.range.start > self.site.range.start);
        others.any(|(site, copies)| self.site.overlaps(site) && is_vector(copies))
    }

    fn has_code(&self) -> bool {
        !self.copies.is_empty() || self.function.sites.lines.keys().any(|line| line.overlaps(self.site))
    }

    fn is_vector(&self) -> bool {
        is_vector(self.copies)
    }
}

struct OldLoop<'g> {
    function: usize,
    shape: Mark,
    /// `None` for a scalar one.
    guarded: Option<&'g GuardedLoop>,
}

pub fn compare_loops<'b>(
    guarded: &Guarded,
    functions: &'b [NewFunction],
    by_word: &ByWord<'b>,
    findings: &mut Findings,
) {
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
    let mut pairs = unedited_pairs(&old, &new);
    let edited = edited_pairs(guarded, &old, &new, functions, by_word, &pairs);
    pairs.extend(
        edited
            .iter()
            .filter(|&&(was, is)| !is_merged(&old[was], &new[is], edited.iter().map(|&(_, other)| &new[other]))),
    );
    let (new_of, old_of): (HashMap<_, _>, HashMap<_, _>) =
        pairs.into_iter().map(|(was, is)| ((was, is), (is, was))).unzip();
    let kept = |(index, was): (usize, &OldLoop)| Some(departed_copies(was.guarded?, new[*new_of.get(&index)?].copies));
    let departed: Vec<_> = old.iter().enumerate().filter_map(kept).filter(|was| !was.copies.is_empty()).collect();
    let unpaired = old.iter().enumerate().filter(|(index, _)| !new_of.contains_key(index));
    let edited: HashSet<_> = unpaired.map(|(_, was)| was.function).collect();
    let may_be_edited = |is: &NewLoop| is.function.old.is_some_and(|function| edited.contains(&function));
    let reshaped = old.iter().enumerate().filter_map(|(index, was)| Some((was, &new[*new_of.get(&index)?])));
    let reshaped: Vec<_> = reshaped.filter(|(was, is)| was.shape != is.shape).collect();
    for (index, is) in new.iter().enumerate() {
        let whole =
            || reshaped.iter().find_map(|(was, rest)| was.guarded.filter(|was| is_split_off(was, rest, is, by_word)));
        match old_of.get(&index).and_then(|&was| old[was].guarded) {
            Some(was) if was.is_packed && calls_vector_code(is, by_word) => {}
            Some(was) => judge(was, is, findings),
            None if is_vectorized(is.copies) && !guarded.has_all_calls => findings.gained.push(change(is)),
            None if !old_of.contains_key(&index) && !is.holds_vector_loop() => {
                let copied = || departed.iter().find(|was| !may_be_edited(is) && is_written_out(was, is));
                whole().or_else(copied).into_iter().for_each(|was| judge(was, is, findings))
            }
            None => {}
        }
    }
    for (index, was) in old.iter().enumerate() {
        let has_code = |&is: &usize| new[is].has_code();
        let Some(guarded) = was.guarded.filter(|_| !new_of.get(&index).is_some_and(has_code)) else { continue };
        let earlier = |is: usize| old_of.get(&is).map(|&was| &old[was]);
        tail_left_alone(was, &new, earlier, by_word).into_iter().for_each(|tail| judge(guarded, tail, findings));
    }
    let deleted = old.iter().enumerate().filter(|(index, was)| was.guarded.is_some() && !new_of.contains_key(index));
    findings.gone.extend(deleted.map(|(_, was)| guarded.functions[was.function].name.clone()));
}

/// The tail of a vector loop that is gone, unless other vector code has come to do that loop's work.
fn tail_left_alone<'n, 'b>(
    was: &OldLoop,
    new: &'n [NewLoop<'b>],
    earlier: impl Fn(usize) -> Option<&'n OldLoop<'n>>,
    by_word: &ByWord<'b>,
) -> Option<&'n NewLoop<'b>> {
    let tail = was.guarded?.tail?;
    let home = || new.iter().enumerate().filter(|(_, is)| is.function.old == Some(was.function));
    let added = || home().filter(|(index, _)| earlier(*index).is_none()).map(|(_, is)| is);
    let unedited = home().map(|(_, is)| is).find(|is| is.shape == tail);
    let tail = unedited.or_else(|| added().find(|is| is.is_innermost() && !is.copies.is_empty()))?;
    let is_new_vector_code = |callee: &NewFunction| callee.old.is_none() && callee.sites.has_vectors();
    let is_replaced =
        added().any(|is| is.is_innermost() && is.is_vector()) || tail.function.callees(by_word).any(is_new_vector_code);
    (!is_replaced && !tail.is_vector()).then_some(tail)
}

/// Copies of some code may be merged into one. The spare loop is then likest to a vector loop that has `moved`, and is
/// not the other loop that it was left to pair with.
fn is_merged<'n>(was: &OldLoop, is: &NewLoop, mut moved: impl Iterator<Item = &'n NewLoop<'n>>) -> bool {
    let Some(guarded) = was.guarded.filter(|_| is.function.old != Some(was.function)) else { return false };
    let similarity = |other: &NewLoop| guarded.sketch.similarity(&other.features);
    !is.is_vector()
        && moved.any(|other| {
            other.is_vector() && other.function.region == is.function.region && similarity(other) > similarity(is)
        })
}

/// Whether a loop's packed work may have moved to a call, where it is still packed.
fn calls_vector_code<'b>(is: &NewLoop<'b>, by_word: &ByWord<'b>) -> bool {
    // gcc does not say which unrolled loop an inlined statement belongs to.
    let hides_inlined_work = is.copies.iter().all(|copy| copy.is_unrolled && copy.host.unit.is_gimple);
    let calls = is.function.sites.calls.iter();
    let calls =
        calls.filter(|((place, _), site)| is.site.overlaps(place) && (hides_inlined_work || !site.real.is_empty()));
    let words: HashSet<_> = calls.map(|((_, word), _)| &**word).collect();
    is.function.callees(by_word).any(|callee| words.contains(last_word(&callee.name)) && callee.holds_vectors(by_word))
}

/// The loop, with only the vectorized copies whose names it no longer has.
fn departed_copies(was: &GuardedLoop, copies: &[&LoopCopy]) -> GuardedLoop {
    let mut names: Vec<_> = copies.iter().map(|copy| Mark::of(&copy.name)).collect();
    // Two calls in one function make two copies of one name.
    let mut departed = was.copies.clone();
    departed.retain(|(name, width)| width.is_some() && !take(&mut names, *name));
    // gcc names one copy for each function that holds any, so the one that has gone may have been in any of them.
    if !departed.is_empty() && copies.iter().any(|copy| copy.host.unit.is_gimple) {
        departed = was.copies.iter().copied().filter(|(_, width)| width.is_some()).collect();
    }
    GuardedLoop { copies: departed, is_packed: was.is_packed, sketch: was.sketch.clone(), ..GuardedLoop::default() }
}

/// Whether a new loop stands where a copy of a macro's or a helper's loop was.
fn is_written_out(was: &GuardedLoop, is: &NewLoop) -> bool {
    has_same_copy(was, is) && (is.is_innermost() || was.sketch.similarity(&is.features) >= EDITED)
}

/// Whether a new scalar loop does most of what has left a vectorized one, whose `rest` is still there.
fn is_split_off<'b>(was: &GuardedLoop, rest: &NewLoop<'b>, is: &NewLoop, by_word: &ByWord<'b>) -> bool {
    let is_in_helper = || rest.function.callees(by_word).any(|callee| callee.region == is.function.region);
    let is_near = is.function.region == rest.function.region || (is.function.old.is_none() && is_in_helper());
    let left = || was.sketch.0.iter().filter(|mark| !rest.features.contains(mark));
    let taken = left().filter(|mark| is.features.contains(mark)).count();
    is_near && !is.is_vector() && !is.site.overlaps(rest.site) && taken >= 3 && 2 * taken >= left().count()
}

fn has_same_copy(was: &GuardedLoop, is: &NewLoop) -> bool {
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
                Some(guarded) => is.is_vector() && worse_copy(guarded, is.copies).is_none(),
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
    // A loop around a vector loop has little but its header to compare.
    let candidates: Vec<_> = new.iter().copied().filter(|(_, is)| is.is_vector() || !is.holds_vector_loop()).collect();
    // A function that has no more loops than it had has only edited its own.
    let may_have_come = |is: &NewLoop| {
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
        let has_new_vectors = new.iter().any(|(_, is)| is_near(is) && is.is_vector());
        let has_vectors_left =
            home().flat_map(|function| function.sites.loops.values().flatten()).any(|copy| copy.width.is_some());
        for &(other, is) in &candidates {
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
            let bonus = match is_home(is) || has_same_copy {
                true => SAME_FUNCTION,
                // A loop elsewhere that is not vectorized may always have been there, unguarded.
                false if !is_in_new_helper && !is.is_vector() && may_have_come(is) => STRANGER,
                false if !is_in_new_helper && !is.is_vector() => continue,
                false => 0.0,
            };
            if similarity >= least {
                scored.push((similarity + bonus, index, other));
            } else if is_home(is) && !has_new_vectors && is.is_innermost() && similarity >= EDITED {
                // It may as well be an edited scalar loop, so any other candidate comes first.
                scored.push((similarity + STRANGER, index, other));
            }
        }
    }
    best_pairs(scored)
}

/// A copy that is scalar or narrower than it was, with its old width.
///
/// Copies are matched by name. Those left over are matched with each other, since a caller may have been renamed.
fn worse_copy<'c>(was: &GuardedLoop, copies: &[&'c LoopCopy]) -> Option<(&'c LoopCopy, Width)> {
    let mut old = was.copies.clone();
    let mut new: Vec<_> = copies.iter().map(|copy| (Mark::of(&copy.name), *copy)).collect();
    old.sort_by_key(|(_, width)| std::cmp::Reverse(*width));
    new.sort_by_key(|(_, copy)| copy.width);
    for by_name in [true, false] {
        // The narrowest copy that is as good as before takes each old one, widest first.
        old.retain(|(name, width)| {
            let is_as_good = |(other, copy): &(Mark, &LoopCopy)| {
                // How much of a loop is packed, and how widely, shifts with any edit.
                let is_kept = (was.is_packed && copy.has_vectors)
                    || !Width::is_narrower(copy.width.or(copy.packed_width), *width);
                (!by_name || other == name) && is_kept
            };
            new.iter().position(is_as_good).map(|index| new.remove(index)).is_none()
        });
        let worse = old
            .iter()
            .find_map(|(name, width)| Some((new.iter().rfind(|(other, _)| !by_name || other == name)?.1, (*width)?)));
        if worse.is_some() {
            return worse;
        }
    }
    None
}

fn change(is: &NewLoop) -> Change {
    Change {
        pass: VECTORIZE.into(),
        function: Some(is.function.name.clone()),
        location: Some(is.site.location().to_string()),
        ..Change::default()
    }
}

fn judge(was: &GuardedLoop, is: &NewLoop, findings: &mut Findings) {
    let Some((copy, old_width)) = worse_copy(was, is.copies) else { return };
    let lost = Change {
        // The loop vectorizer's reason says nothing of why statements are not packed.
        reason: copy.reason.clone().filter(|_| copy.width.is_none() && !was.is_packed),
        old_width: Some(old_width.to_string()),
        new_width: copy.width.map(|width| width.to_string()),
        is_in_loop: true,
        copy: (is.copies.len() > 1).then(|| copy.description()),
        ..change(is)
    };
    findings.lose(lost, &copy.host.unit);
}
