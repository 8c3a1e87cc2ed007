//! Finds each function of the old build in the new one, whether it was edited, renamed or moved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::callee_loops::visible_from;
use super::guarded::{Guarded, GuardedFunction, hot_features, is_compared, parameters};
use super::guarded_call::{CallState, GuardedCall, line_mark};
use super::sketch::{Features, Mark};
use crate::outline::last_word;
use crate::sites::{Build, CallSite, FunctionSites, INDIRECT, LineCopy, Region};

/// The least similarity at which a function with another name is the same one.
const RENAMED: f32 = 0.3;
/// What it counts for to keep the last word of the name, or the file and the parameters, or a place in a caller.
const SIGN: f32 = 0.29;
const TIE_BREAK: f32 = 0.05;
/// A body of so many tokens that is so similar is the same one, whatever its name.
const TELLING_SIZE: usize = 20;
pub const UNEDITED: f32 = 0.8;

pub struct NewFunction<'b> {
    pub region: &'b Region,
    pub name: String,
    pub sites: &'b FunctionSites<'b>,
    pub hot_features: Features,
    features: OnceLock<Features>,
    pub parameters: Mark,
    /// Its index in the baseline.
    pub old: Option<usize>,
}

pub type Call<'b> = (&'b Region, &'b CallSite<'b>, CallState);
/// A function's guarded calls, by callee.
pub type Calls<'b> = BTreeMap<&'b str, Vec<Call<'b>>>;

impl<'b> NewFunction<'b> {
    pub fn guarded_calls(&self, has_all_calls: bool) -> Calls<'b> {
        let mut calls = Calls::new();
        for ((place, word), site) in &self.sites.calls {
            if let Some(state) = CallState::of(place, site, self.sites, has_all_calls) {
                calls.entry(word).or_default().push((place, site, state));
            }
        }
        calls
    }

    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of([self.region.tokens()]))
    }

    /// Whether it has vectors where `caller` runs it, or inlines a function that does. gcc's code has those only at that
    /// function's own lines.
    pub fn holds_vectors(&self, caller: &NewFunction, by_word: &ByWord<'b>) -> bool {
        let is_real = |site: &CallSite| site.copies.iter().any(|copy| !copy.is_inlined);
        let is_called =
            caller.sites.calls.iter().any(|((_, word), site)| word == last_word(&self.name) && is_real(site));
        let hosts = (if is_called { self.sites } else { caller.sites }).lines.values().flatten();
        let hosts: HashSet<_> = hosts.filter(|line| line.host.is_in_code).map(|line| &*line.host.symbol).collect();
        // A line that only a remark tells of has no host of the code's.
        let is_here =
            |line: &&&LineCopy| hosts.is_empty() || !line.host.is_in_code || hosts.contains(&*line.host.symbol);
        let (mut pending, mut seen) = (vec![self], BTreeSet::new());
        while let Some(function) = pending.pop() {
            if function.sites.lines.values().flatten().filter(is_here).any(|line| line.has_vectors()) {
                return true;
            }
            let is_inlined_by_gcc = |callee: &&NewFunction| {
                let sites = function.sites.calls.iter().filter(|((_, word), _)| word == last_word(&callee.name));
                sites.flat_map(|(_, site)| &site.copies).any(|copy| copy.is_inlined && copy.host.unit.is_gimple)
            };
            let inlined = function.callees(by_word).filter(is_inlined_by_gcc);
            pending.extend(inlined.filter(|callee| seen.insert(callee.region)));
        }
        false
    }

    /// Whether it calls a function that the baseline lacks, and that has vectors there.
    pub fn calls_new_vector_code(&self, by_word: &ByWord<'b>) -> bool {
        self.callees(by_word).any(|callee| callee.old.is_none() && callee.holds_vectors(self, by_word))
    }

    /// The functions that bear the name of one of its callees.
    pub fn callees(&self, by_word: &ByWord<'b>) -> impl Iterator<Item = &'b NewFunction<'b>> {
        let words: BTreeSet<_> = self.sites.calls.keys().map(|(_, word)| &**word).collect();
        let namesakes = words.into_iter().filter_map(|word| by_word.get(word));
        namesakes.flat_map(|namesakes| visible_from(self.region, namesakes, |callee| callee.region)).copied()
    }
}

/// The new build's functions, by their own names.
pub type ByWord<'b> = HashMap<&'b str, Vec<&'b NewFunction<'b>>>;

pub fn by_word<'b>(functions: &'b [NewFunction]) -> ByWord<'b> {
    let mut by_word = ByWord::default();
    functions.iter().for_each(|function| by_word.entry(last_word(&function.name)).or_default().push(function));
    by_word
}

/// Takes the best-scored pairs first, and each side's item once.
pub fn best_pairs(mut scored: Vec<(f32, usize, usize)>) -> Vec<(usize, usize)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let (mut olds, mut news) = (HashSet::default(), HashSet::default());
    let is_free = |&(old, new): &(usize, usize)| {
        !olds.contains(&old) && !news.contains(&new) && olds.insert(old) && news.insert(new)
    };
    scored.into_iter().map(|(_, old, new)| (old, new)).filter(is_free).collect()
}

pub fn pair_functions<'b>(old: &Guarded, build: &'b Build) -> Vec<NewFunction<'b>> {
    let describe = |(region, sites): (&'b Region, &'b FunctionSites)| NewFunction {
        region,
        name: region.function_name(),
        sites,
        hot_features: hot_features(sites),
        features: OnceLock::new(),
        parameters: parameters(region),
        old: None,
    };
    let compared = build.functions.par_iter().filter(|(region, _)| is_compared(region, build, old.has_all_calls));
    let mut new: Vec<_> = compared.map(describe).collect();
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    new.iter().enumerate().for_each(|(index, function)| by_name.entry(&function.name).or_default().push(index));
    let mut scored = Vec::new();
    for (index, was) in old.functions.iter().enumerate() {
        for &namesake in by_name.get(&*was.name).into_iter().flatten() {
            let is_in_place = new[namesake].region.file.path == was.file;
            let similarity = was.sketch.similarity(&new[namesake].hot_features);
            // Static functions of different files share names.
            let is_unrelated = !is_in_place && similarity < RENAMED / 2.0;
            let score = similarity + f32::from(is_in_place) + tie_break(was, &new[namesake]);
            scored.extend((!is_unrelated).then_some((score, index, namesake)));
        }
    }
    let named = best_pairs(scored);
    named.iter().for_each(|&(was, is)| new[is].old = Some(was));
    for &(was, is) in &named {
        follow_body(&old.functions[was], is, &mut new);
    }
    let found: HashSet<_> = named.iter().map(|(was, _)| *was).collect();
    let substitutes = substitutes(old, &new);
    let uncompiled: HashSet<_> =
        build.uncompiled.iter().map(|found| (&found.file.path, found.function_name())).collect();
    let candidates = |(index, was): (usize, &GuardedFunction)| {
        // One that is still written has not been renamed, though its code may have moved as it is.
        let is_still_written = uncompiled.contains(&(&was.file, was.name.clone()));
        let may_be_it = |is: &NewFunction| !is_still_written || was.sketch.similarity(&is.hot_features) >= UNEDITED;
        let score = |(other, is): (usize, &NewFunction)| {
            let has_same_parameters = is.parameters == was.parameters && is.region.file.path == was.file;
            let words = (last_word(&was.name), last_word(&is.name));
            let is_substitute = substitutes.iter().any(|(gone, come)| (*gone, &**come) == words);
            let signs = f32::from(words.0 == words.1 || is_substitute) + f32::from(has_same_parameters);
            // Packed code need not run in a loop.
            let has_packed_code = !was.packed_sketch.0.is_empty() && was.packed_sketch.share_in(is.features()) >= 0.75;
            (
                was.sketch.similarity(&is.hot_features) + signs * SIGN + f32::from(has_packed_code) * RENAMED,
                index,
                other,
            )
        };
        new.iter()
            .enumerate()
            .filter(|(_, is)| is.old.is_none() && may_be_it(is))
            .map(score)
            .filter(|pair| pair.0 >= RENAMED)
            .map(|(score, index, other)| {
                // A helper may have taken most of its words, and left it the loop.
                let has_kept_loop = was.loop_count() > 0 && new[other].sites.has_loop();
                (score + f32::from(has_kept_loop) * SIGN + tie_break(was, &new[other]), index, other)
            })
            .collect::<Vec<_>>()
    };
    let scored = old
        .functions
        .par_iter()
        .enumerate()
        .filter(|(index, _)| !found.contains(index))
        .flat_map_iter(candidates)
        .collect();
    best_pairs(scored).into_iter().for_each(|(was, is)| new[is].old = Some(was));
    new
}

/// Functions that never run in a loop have nothing in their sketches to choose between them.
fn tie_break(was: &GuardedFunction, is: &NewFunction) -> f32 {
    let packed_share = if was.packed_sketch.0.is_empty() { 0.0 } else { was.packed_sketch.share_in(is.features()) };
    let signs = [
        is.parameters == was.parameters,
        is.region.file.path == was.file,
        was.is_packed && is.sites.is_mostly_packed(),
    ];
    (packed_share + signs.into_iter().map(f32::from).sum::<f32>()) * TIE_BREAK
}

/// A function's old and new calls to one callee.
pub struct PairedCalls<'g, 'b> {
    pub pairs: Vec<(&'g GuardedCall, Call<'b>)>,
    pub old: Vec<&'g GuardedCall>,
    pub new: Vec<Call<'b>>,
}

/// Calls are paired by their lines' text. Where as many are left on each side, those are paired in order.
pub fn pair_calls<'g, 'b>(old: &'g [GuardedCall], new: &[Call<'b>]) -> PairedCalls<'g, 'b> {
    let mut by_line = HashMap::<_, (Vec<_>, Vec<_>)>::default();
    old.iter().enumerate().for_each(|(index, was)| by_line.entry(was.line).or_default().0.push(index));
    new.iter().enumerate().for_each(|(index, is)| by_line.entry(Some(line_mark(is.0))).or_default().1.push(index));
    let (mut pairs, mut old_rest, mut new_rest) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    for (mut olds, mut news) in by_line.into_values() {
        if olds.len() == news.len() {
            pairs.extend(news.into_iter().zip(olds));
            continue;
        }
        // Of a line that is written more or less often, only the calls that are as they were can be told.
        news.retain(|&is| {
            let same = olds.iter().position(|&was| old[was].state == new[is].2);
            same.map(|at| pairs.insert(is, olds.remove(at))).is_none()
        });
        old_rest.extend(olds);
        new_rest.extend(news);
    }
    if old_rest.len() == new_rest.len() {
        pairs.extend(std::mem::take(&mut new_rest).into_iter().zip(std::mem::take(&mut old_rest)));
    }
    PairedCalls {
        pairs: pairs.into_iter().map(|(is, was)| (&old[was], new[is])).collect(),
        old: old_rest.into_iter().map(|was| &old[was]).collect(),
        new: new_rest.into_iter().map(|is| new[is]).collect(),
    }
}

/// A function may take a new name and leave its old one to a wrapper.
fn follow_body(was: &GuardedFunction, namesake: usize, new: &mut [NewFunction]) {
    let similarity = |is: &NewFunction| was.sketch.similarity(&is.hot_features);
    if was.size < TELLING_SIZE || was.sketch.share_in(&new[namesake].hot_features) >= UNEDITED {
        return;
    }
    // An old version that is only kept beside a rewritten one must not hide it.
    let sites = new[namesake].sites;
    let is_called = |is: &NewFunction| {
        sites.calls.keys().any(|(_, word)| word == last_word(&is.name) || (word == INDIRECT && !sites.has_loop()))
    };
    // Once it is inlined into a loop, more of its lines are hot.
    let has_body = |is: &NewFunction| {
        let mut calls = sites.calls.iter().filter(|((_, word), _)| word == last_word(&is.name));
        similarity(is) >= UNEDITED
            || (was.sketch.share_in(&is.hot_features) >= UNEDITED && calls.all(|(_, site)| site.real.is_empty()))
    };
    if let Some(renamed) = new.iter().position(|is| is.old.is_none() && has_body(is) && is_called(is)) {
        new[renamed].old = new[namesake].old.take();
    }
}

/// Where a function has dropped one callee and gained one, the two names.
fn substitutes<'g>(old: &'g Guarded, new: &[NewFunction]) -> Vec<(&'g str, String)> {
    let substitute = |function: &NewFunction| {
        let before = &old.functions[function.old?].calls;
        let now = function.guarded_calls(old.has_all_calls);
        let gone: Vec<_> = before.keys().filter(|word| !now.contains_key(word.as_str())).collect();
        let come: Vec<_> = now.keys().filter(|word| !before.contains_key(**word)).collect();
        let ([gone], [come]) = (&gone[..], &come[..]) else { return None };
        Some((gone.as_str(), come.to_string()))
    };
    new.iter().filter_map(substitute).collect()
}
