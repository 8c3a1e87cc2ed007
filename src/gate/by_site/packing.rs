//! Finds the straight-line code that was packed into vectors, and is now scalar.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::added_call::{SMALLEST_WORK, is_in_old_loop};
use super::findings::Findings;
use super::guarded::{Guarded, GuardedFunction, hot_size, packed_lines};
use super::guarded_loop::is_vectorized;
use super::pairing::{ByWord, NewFunction};
use super::sketch::{Features, Mark, Sketch};
use crate::gate::Change;
use crate::outline::last_word;
use crate::remarks::passes::SLP;
use crate::sites::{LineCopy, Region, innermost_loop};

/// A function with so many packed lines was written for them.
pub const MUCH_PACKED: usize = 3;
/// Packed code has the place of one of its statements. An edit can make that another, up to so many lines away.
const NEAR: u32 = 8;
/// Any line may have fewer by chance.
const FEWEST_FEATURES: usize = 5;
/// Edited lines that only store, or are in an unrolled vector loop, are the old packed code if they have this share of it.
const RESEMBLING: f32 = 0.33;
/// Many lines of so few tokens share a shape.
const SHORT_LINE: usize = 6;

pub fn compare_packing<'b>(
    old: &'b Guarded,
    functions: &'b [NewFunction],
    by_word: &ByWord<'b>,
    findings: &mut Findings,
) {
    let explained: BTreeSet<_> = findings.lost.iter().filter_map(|(change, _)| change.function.clone()).collect();
    let packed_helpers: BTreeMap<_, _> =
        old.functions.iter().filter(|was| was.is_packed).map(|was| (last_word(&was.name), was)).collect();
    for function in functions.iter().filter(|function| !explained.contains(&function.name)) {
        let Some(was) = function.old.map(|was| &old.functions[was]) else { continue };
        let dropped_helper = dropped_helper(was, function, &packed_helpers);
        if !was.is_packed && was.packed_lines.is_empty() && dropped_helper.is_none() {
            continue;
        }
        let is_new = |callee: &&NewFunction| !was.calls.contains_key(last_word(&callee.name));
        let callees: Vec<_> = function.callees(by_word).filter(is_new).collect();
        let calls_packed_code = callees.iter().any(|callee| callee.holds_vectors(function, by_word));
        let packed_lines = packed_lines(function.sites, old.rules).collect();
        let comparison = PackingComparison { was, function, packed_lines, callees, calls_packed_code };
        let lost = if comparison.is_still_packed() { comparison.partly_lost() } else { comparison.wholly_lost() };
        let is_callee_explained = || function.callees(by_word).any(|callee| explained.contains(&callee.name));
        let dropped_helper = dropped_helper.filter(|_| comparison.has_gained_work());
        let with_callees = || {
            let wholly = comparison.lost_with_callees().filter(|_| was.is_packed || dropped_helper.is_some());
            wholly.or_else(|| comparison.written_out(dropped_helper?)).filter(|_| !is_callee_explained())
        };
        let lost = lost.or_else(with_callees);
        let Some(copy) = lost.or_else(|| comparison.lost_in_one_copy()) else { continue };
        let lost = Change {
            pass: SLP.into(),
            function: Some(copy.site.last_token().function_name()),
            location: Some(copy.site.location().to_string()),
            copy: lost.is_none().then(|| copy.host.description()),
            ..Change::default()
        };
        findings.lose(lost, &copy.host.unit);
    }
}

/// A packed helper that a function calls less often, unless it calls the others as much more.
fn dropped_helper<'g>(
    was: &GuardedFunction,
    function: &NewFunction,
    helpers: &BTreeMap<&str, &'g GuardedFunction>,
) -> Option<&'g GuardedFunction> {
    let count_now = |word: &str| function.sites.calls.keys().filter(|(_, callee)| callee == word).count();
    let counts =
        was.calls.iter().filter_map(|(word, calls)| Some((*helpers.get(&**word)?, calls.len(), count_now(word))));
    let (before, after) = counts.clone().fold((0, 0), |sum, (_, then, now)| (sum.0 + then, sum.1 + now));
    counts.filter(|(_, then, now)| now < then && after < before).map(|(helper, ..)| helper).next()
}

fn has_vectors(copies: &[&LineCopy]) -> bool {
    copies.iter().any(|copy| copy.width.is_some())
}

/// For a line that only moves values.
fn has_packed_stores(copies: &[&LineCopy]) -> bool {
    copies.iter().all(|copy| !copy.has_arithmetic) && copies.iter().any(|copy| copy.stores.packed > 0)
}

/// One value cannot be packed.
fn is_one_move(lines: &[&LineCopy]) -> bool {
    lines.iter().all(|copy| !copy.has_arithmetic && !copy.is_in_loop && copy.work.is_empty())
        && lines.iter().map(|copy| copy.stores.scalar).sum::<u32>() == 1
}

fn shape(line: &Region) -> Mark {
    Mark::of_shape(line.tokens())
}

struct PackingComparison<'b> {
    was: &'b GuardedFunction,
    function: &'b NewFunction<'b>,
    packed_lines: Vec<Region>,
    /// Those that it may have handed its packed code to.
    callees: Vec<&'b NewFunction<'b>>,
    /// Whether any of those has vectors.
    calls_packed_code: bool,
}

impl<'b> PackingComparison<'b> {
    fn was_packed(&self, line: &Region) -> bool {
        self.was.packed_lines.contains(&shape(line))
    }

    fn is_in_vector_loop(&self, line: &Region) -> bool {
        self.function.sites.loops.iter().any(|(site, copies)| site.overlaps(line) && is_vectorized(copies))
    }

    fn resembles_packed_code<'r>(&self, lines: impl Iterator<Item = &'r Region>) -> bool {
        self.was.packed_sketch.share_in(&Features::of(lines.map(Region::tokens))) >= RESEMBLING
    }

    fn vector_lines(&self) -> impl Iterator<Item = &'b Region> {
        let lines = self.function.sites.lines.iter();
        let storing = lines.clone().filter(|(_, copies)| has_packed_stores(copies));
        let has_edited_stores = self.resembles_packed_code(storing.map(|(line, _)| line));
        let packed = move |(line, copies): &(&Region, &Vec<_>)| {
            has_vectors(copies) || (has_packed_stores(copies) && (has_edited_stores || self.was_packed(line)))
        };
        lines.filter(packed).map(|(line, _)| line)
    }

    /// One copy of each line that has only scalar arithmetic, or whose packed stores are now scalar.
    fn scalar_lines(&self) -> impl Iterator<Item = &'b LineCopy> {
        let lines = self.function.sites.lines.values().filter(|copies| !has_vectors(copies));
        lines.filter_map(|copies| {
            let is_unpacked =
                |copy: &LineCopy| copy.stores.scalar > 0 && !has_packed_stores(copies) && self.was_packed(&copy.site);
            copies.iter().copied().find(|copy| copy.has_arithmetic || is_unpacked(copy))
        })
    }

    fn is_still_packed(&self) -> bool {
        self.vector_lines().any(|line| self.was_packed(line) || !self.is_in_vector_loop(line))
            || self.resembles_packed_code(self.packed_lines.iter())
    }

    fn has_newly_packed_line(&self) -> bool {
        self.packed_lines.iter().any(|line| !self.was_packed(line) && !self.is_in_vector_loop(line))
    }

    /// The scalar line that is likest to a helper which is no longer called, unless new vector code has come.
    fn written_out(&self, helper: &GuardedFunction) -> Option<&'b LineCopy> {
        let mut vector_loops = self.function.sites.loops.iter().filter(|(_, copies)| is_vectorized(copies));
        let has_new_vectors =
            self.has_newly_packed_line() || vector_loops.any(|(site, _)| !self.was.has_loop(shape(site)));
        let edited = self.scalar_lines().filter(|copy| !is_in_old_loop(&copy.site.last_token(), self.was));
        let hot = edited.filter(|copy| self.function.sites.hot_lines.contains(&copy.site));
        self.likest(&helper.sketch, hot).filter(|_| !has_new_vectors).map(|(_, copy)| copy)
    }

    /// An unedited line that is now scalar, where no line nearby has taken its vectors over.
    fn partly_lost(&self) -> Option<&'b LineCopy> {
        let packed: BTreeSet<_> = self.vector_lines().chain(&self.packed_lines).collect();
        let has_heir = |line: &Region| {
            let (own, at) = (shape(line), line.start().line);
            // Other branches may have the same line.
            let twins = packed.iter().filter(|other| shape(other) == own).count();
            twins >= self.was.packed_lines.iter().filter(|old| **old == own).count()
                || packed.iter().any(|other| !self.was_packed(other) && other.start().line.abs_diff(at) <= NEAR)
        };
        let mut lost = self.scalar_lines().filter(|copy| {
            copy.site.range.len() > SHORT_LINE && self.was_packed(&copy.site) && !self.is_in_vector_loop(&copy.site)
        });
        let unedited = lost.find(|copy| !has_heir(&copy.site));
        let kept = Features::of(packed.iter().map(|line| line.tokens()));
        let left = Sketch(self.was.packed_sketch.0.iter().copied().filter(|mark| !kept.contains(mark)).collect());
        let written: BTreeSet<_> = self.function.sites.lines.keys().map(shape).collect();
        let is_much_gone = self.was.packed_lines.iter().filter(|line| !written.contains(line)).count() >= MUCH_PACKED;
        let edited = || {
            let (share, copy) = self.likest(&left, self.scalar_lines())?;
            // Intrinsics that are rewritten as scalar code keep little but the names of their results.
            let is_alike = share >= 0.5 || (is_much_gone && share > 0.0);
            (left.0.len() >= FEWEST_FEATURES && is_alike && !self.has_newly_packed_line()).then_some(copy)
        };
        unedited.or_else(edited)
    }

    /// The line that has most of a sketch, with its share, unless the work may have gone to a callee.
    fn likest(&self, sketch: &Sketch, lines: impl Iterator<Item = &'b LineCopy>) -> Option<(f32, &'b LineCopy)> {
        let lines = lines.filter(|copy| !self.is_in_vector_loop(&copy.site));
        let scored = lines.map(|copy| (sketch.share_in(&Features::of([copy.site.tokens()])), copy));
        scored.min_by(|a, b| b.0.total_cmp(&a.0)).filter(|_| !self.calls_packed_code)
    }

    /// If most of the packed code can still be read, in the function or its new callees, the line that has most of it.
    fn edited(&self) -> Option<&'b LineCopy> {
        let functions = self.callees.iter().filter(|callee| callee.old.is_none()).chain([&self.function]);
        let copies = functions.flat_map(|function| function.sites.lines.values());
        let lines: Vec<_> =
            copies.filter(|copies| !copies.iter().any(|copy| copy.is_in_vector_loop)).map(|copies| copies[0]).collect();
        let all = Features::of(lines.iter().map(|copy| copy.site.tokens()));
        let (_, copy) = self.likest(&self.was.packed_sketch, lines.iter().copied())?;
        // Its vectors may all be in what it inlines.
        let is_scalar = !copy.work.is_mostly_packed();
        (self.was.packed_sketch.share_in(&all) >= 0.5 && is_scalar && !is_one_move(&lines)).then_some(copy)
    }

    /// The line that now does the work, unless the packed code was deleted or handed to a callee.
    fn wholly_lost(&self) -> Option<&'b LineCopy> {
        let is_in_same_loop =
            |line: &Region| innermost_loop(line).is_some_and(|around| self.was_packed(&around.line()));
        // Many loops start alike. One that was edited is the likeliest cause, and else the likest.
        let likeness = |copy: &LineCopy| {
            let around = innermost_loop(&copy.site).filter(|around| self.was.has_loop(shape(around)));
            around.map_or(1.0, |around| self.was.packed_sketch.similarity(&Features::of([around.tokens()])))
        };
        let unedited = self.scalar_lines().filter(|copy| self.was_packed(&copy.site) || is_in_same_loop(&copy.site));
        let unedited = unedited.min_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        let sites = self.function.sites;
        let is_rewritten = self.was.packed_lines.len() >= MUCH_PACKED
            && 4 * hot_size(sites) >= 3 * self.was.size
            && !self.calls_packed_code
            && !sites.loops.values().any(|copies| is_vectorized(copies));
        let first_in_loop = || self.scalar_lines().min_by_key(|copy| innermost_loop(&copy.site.last_token()).is_none());
        unedited
            .or_else(|| self.edited())
            .or_else(|| first_in_loop().filter(|_| is_rewritten || self.is_compiled_out()))
    }

    /// Where a function that held a packed copy still has that code, and no vectors for any of its lines.
    fn lost_in_one_copy(&self) -> Option<&'b LineCopy> {
        if self.was.packed_copies.is_empty() || self.calls_packed_code {
            return None;
        }
        let (mut names, mut by_host) = (BTreeMap::new(), BTreeMap::<_, Vec<&LineCopy>>::new());
        // Namesakes count as one, since a baseline cannot tell them apart.
        for copy in self.function.sites.lines.values().flatten() {
            let name = names.entry(&copy.host.symbol).or_insert_with(|| Mark::of(&copy.host.name()));
            by_host.entry(*name).or_default().push(copy);
        }
        let packed_work = |lines: &Vec<&LineCopy>| lines.iter().map(|copy| copy.work.packed + copy.stores.packed).sum();
        let least_packed: u32 = by_host.values().map(packed_work).filter(|&lanes| lanes > 0).min().unwrap_or(0);
        let lost = |(name, lines): (Mark, Vec<&'b LineCopy>)| {
            // A copy may need only one lane of what the others pack.
            let scalar_work: u32 = lines.iter().map(|copy| copy.work.scalar + copy.stores.scalar).sum();
            let is_scalar = lines.iter().all(|copy| !copy.has_vectors() && copy.stores.packed == 0);
            let share = |lines: &[&LineCopy]| {
                self.was.packed_sketch.share_in(&Features::of(lines.iter().map(|copy| copy.site.tokens())))
            };
            let working = lines.iter().copied().filter(|copy| copy.has_arithmetic || copy.stores.scalar > 0);
            let is_lost = is_scalar
                && self.was.packed_copies.contains(&name)
                && share(&lines) >= RESEMBLING
                && 2 * scalar_work > least_packed.max(2);
            working.filter(|_| is_lost).min_by(|a, b| share(&[b]).total_cmp(&share(&[a])))
        };
        by_host.into_iter().find_map(lost)
    }

    fn has_gained_work(&self) -> bool {
        hot_size(self.function.sites) >= self.was.size + SMALLEST_WORK
            || self.callees.iter().any(|callee| callee.old.is_none())
    }

    /// The busiest line, if the function now has no vectors, not even in what it inlines.
    fn lost_with_callees(&self) -> Option<&'b LineCopy> {
        let lines = || self.function.sites.lines.values().flatten().copied();
        // Only LLVM's code counts an inlined function's work at the line that calls it.
        let mut calls = self.function.sites.calls.values().flat_map(|site| &site.copies);
        let has_unseen_callee = calls.any(|call| !call.is_inlined || call.host.unit.is_gimple);
        let is_kept = self.function.sites.has_vectors() || (has_unseen_callee && self.calls_packed_code);
        lines().filter(|copy| !is_kept && copy.work.scalar > 0).min_by_key(|copy| Reverse(copy.work.scalar))
    }

    /// Whether intrinsics are still written, and have no code.
    fn is_compiled_out(&self) -> bool {
        let has_code = |line: u32| self.function.sites.lines.keys().any(|known| known.start().line == line);
        let mut written = self.function.region.tokens().chunk_by(|a, b| a.at.line == b.at.line);
        written.any(|line| self.was.packed_lines.contains(&Mark::of_shape(line)) && !has_code(line[0].at.line))
    }
}
