//! Finds the vectorized loops whose work is now done by scalar or narrower ones.

use foldhash::{HashMap, HashSet};

use super::callee_loops::CalleeLoops;
use super::fast_path::Branches;
use super::findings::Findings;
use super::guarded::Guarded;
use super::guarded_loop::{GuardedLoop, departed_copies, is_vectorized, worse_copy};
use super::handover::{Handover, handovers};
use super::loop_pairing::{EDITED, NewLoop, OldLoop, has_same_copy, list_loops, pair_loops};
use super::pairing::{ByWord, NewFunction};
use super::sketch::Mark;
use crate::gate::Change;
use crate::outline::last_word;
use crate::remarks::passes::VECTORIZE;
use crate::sites::{Region, is_vector, loops_around};

pub fn compare_loops<'b>(
    guarded: &Guarded,
    branches: &Branches,
    functions: &'b [NewFunction],
    by_word: &ByWord<'b>,
    findings: &mut Findings,
) {
    let (old, new) = list_loops(guarded, functions);
    let pairs = pair_loops(guarded, &old, &new, functions, by_word);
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
        let has_further_loop =
            |was: &OldLoop| is.function.sites.loops.len() > guarded.functions[was.function].loop_count();
        let whole = || {
            reshaped.iter().find_map(|(was, rest)| {
                let is_nested = || has_further_loop(was) && is_unrolled_in(rest, is);
                was.guarded.filter(|was| is_split_off(was, rest, is, by_word) || is_nested())
            })
        };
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
        let is_added = |is: usize| !old_of.contains_key(&is);
        // Where `#if` has left it out, the other branch's loop may have vectors too.
        let substitute = || {
            let unguarded =
                old.iter().enumerate().filter(|(_, other)| other.function == was.function && other.guarded.is_none());
            let now = unguarded.filter_map(|(other, _)| Some(&new[*new_of.get(&other)?]));
            now.filter(|is| is.is_vector() && new_of.contains_key(&index)).max_by_key(|is| is.width())
        };
        let home = functions.iter().find(|function| function.old == Some(was.function));
        let heir = heir(was, home, &new, is_added, branches, by_word).or_else(substitute);
        heir.into_iter().for_each(|is| judge(guarded, is, findings));
    }
    compare_handovers(guarded, functions, by_word, &branches.callees, findings);
    let deleted = old.iter().enumerate().filter(|(index, was)| was.guarded.is_some() && !new_of.contains_key(index));
    findings.gone.extend(deleted.map(|(_, was)| guarded.functions[was.function].name.clone()));
}

/// The tail or the general loop of a vector loop that is gone, unless other vector code has come to do the work.
fn heir<'n, 'b>(
    was: &OldLoop,
    home: Option<&NewFunction<'b>>,
    new: &'n [NewLoop<'b>],
    is_added: impl Fn(usize) -> bool,
    branches: &Branches,
    by_word: &ByWord<'b>,
) -> Option<&'n NewLoop<'b>> {
    let guarded = was.guarded?;
    let is_home = |is: &&NewLoop| is.function.old == Some(was.function);
    let added = || new.iter().enumerate().filter(|(index, is)| is_added(*index) && is.is_innermost()).map(|(_, is)| is);
    let tail = guarded.tail.and_then(|shape| {
        let is_called = |is: &&NewLoop| {
            home.is_some_and(|home| home.callees(by_word).any(|callee| callee.region == is.function.region))
        };
        let twins = || new.iter().filter(|is| is.shape == shape);
        let unedited = twins().find(is_home).or_else(|| twins().find(is_called));
        unedited.or_else(|| added().filter(is_home).find(|is| !is.copies.is_empty()))
    });
    let general = || {
        let general = guarded.general?;
        let twins = || new.iter().filter(|is| is.shape == general.shape && is.has_code());
        let is_spared = twins().any(|is| branches.spare(is.site, general.condition));
        twins().find(is_home).or_else(|| twins().next()).filter(|_| !is_spared)
    };
    let heir = tail.or_else(general)?;
    let is_replaced = added().any(|is| (is_home(&is) || is.function.region == heir.function.region) && is.is_vector())
        || home.unwrap_or(heir.function).calls_new_vector_code(by_word);
    (!is_replaced && !heir.is_vector()).then_some(heir)
}

/// Finds the scalar loops that finished a helper's work, where the call to the helper is gone.
fn compare_handovers<'b>(
    old: &Guarded,
    functions: &[NewFunction<'b>],
    by_word: &ByWord<'b>,
    callees: &CalleeLoops,
    findings: &mut Findings,
) {
    for function in functions {
        let Some(was) = function.old.map(|was| &old.functions[was]) else { continue };
        let is_called = |helper: Mark| function.sites.calls.keys().any(|(_, word)| Mark::of(word) == helper);
        let is_new = |site: &Region| !was.has_loop(Mark::of_shape(site.tokens()));
        let has_other_vectors = || {
            let is_old = |now: &Handover| was.handovers.iter().any(|then| then.helper == now.helper);
            !handovers(function.region, function.sites, callees).iter().all(is_old)
                || function.calls_new_vector_code(by_word)
                || function.sites.loops.iter().any(|(site, copies)| is_new(site) && is_vector(copies))
        };
        for handover in was.handovers.iter().filter(|handover| !is_called(handover.helper) && !has_other_vectors()) {
            let loops = || function.sites.innermost_loops(function.region);
            let unedited = loops().find(|(site, _)| Mark::of_shape(site.tokens()) == handover.tail);
            let Some((tail, true)) = unedited.or_else(|| loops().find(|(site, _)| is_new(site))) else { continue };
            let lost = Change {
                pass: VECTORIZE.into(),
                function: Some(function.name.clone()),
                location: Some(tail.location().to_string()),
                reason: Some("it finished the work of a helper's vector loop, and the call to that is gone".into()),
                is_in_loop: true,
                ..Change::default()
            };
            findings.lost.push((lost, None));
        }
    }
}

/// Whether a loop's packed work may have moved to a call, where it is still packed.
fn calls_vector_code<'b>(is: &NewLoop<'b>, by_word: &ByWord<'b>) -> bool {
    // gcc does not say which unrolled loop an inlined statement belongs to.
    let hides_inlined_work = is.copies.iter().all(|copy| copy.is_unrolled && copy.host.unit.is_gimple);
    let calls = is.function.sites.calls_in(is.site).filter(|(_, site)| hides_inlined_work || !site.real.is_empty());
    let words: HashSet<_> = calls.map(|((_, word), _)| &**word).collect();
    let mut callees = is.function.callees(by_word).filter(|callee| words.contains(last_word(&callee.name)));
    callees.any(|callee| callee.holds_vectors(is.function, by_word))
}

/// Whether a new loop stands where a copy of a macro's or a helper's loop was.
fn is_written_out(was: &GuardedLoop, is: &NewLoop) -> bool {
    has_same_copy(was, is) && (is.is_innermost() || was.sketch.similarity(&is.features) >= EDITED)
}

/// Whether a new scalar loop does most of what has left a vectorized one, whose `rest` is still there.
fn is_split_off<'b>(was: &GuardedLoop, rest: &NewLoop<'b>, is: &NewLoop, by_word: &ByWord<'b>) -> bool {
    let is_in_helper = || rest.function.callees(by_word).any(|callee| callee.region == is.function.region);
    let is_near = is.function.region == rest.function.region || (is.function.old.is_none() && is_in_helper());
    let left = was.sketch.0.iter().filter(|mark| !rest.features.contains(mark));
    is_near && !is.is_vector() && !is.site.overlaps(rest.site) && is.features.has_most_of(left, 3)
}

/// Whether a loop is unrolled into scalar code, so that the loop just around it does the repeating.
fn is_unrolled_in(inner: &NewLoop, outer: &NewLoop) -> bool {
    loops_around(inner.site).nth(1).is_some_and(|around| inner.site.with(around.tokens.clone()) == *outer.site)
        && inner.copies.iter().all(|copy| copy.is_unrolled)
        && inner.has_code()
        && inner.function.sites.is_scalar_loop(inner.site)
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
    let Some((copy, old_width)) = worse_copy(was, is.copies, is.is_rewritten(was)) else { return };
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
