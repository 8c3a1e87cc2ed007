//! A function may be written once for each kind of processor, and chosen through a pointer. If its vector version is
//! deleted or no longer chosen, a twin does the work.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::findings::Findings;
use super::guarded::{Guarded, GuardedFunction};
use super::pairing::NewFunction;
use crate::gate::Change;
use crate::outline::last_word;
use crate::remarks::decision::Width;
use crate::remarks::passes::{SLP, VECTORIZE};

/// Digits may follow each.
const VECTOR_WORDS: [&str; 13] =
    ["simd", "mmx", "sse", "ssse", "avx", "fma", "neon", "sve", "rvv", "vsx", "altivec", "lsx", "lasx"];
const SCALAR_WORDS: [&str; 8] = ["c", "scalar", "generic", "portable", "fallback", "ref", "plain", "soft"];

fn words(name: &str) -> Vec<String> {
    // The last digit of `sse4_1` is no word, unlike the size in `idct_8`.
    let name = name.to_lowercase().replace("sse4_1", "sse41").replace("sse4_2", "sse42");
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_vector_word(word: &str) -> bool {
    word.split(char::is_numeric).next().is_some_and(|start| VECTOR_WORDS.contains(&start))
}

/// What twins have in common: `blend` of `blend_sse2` and `blend_c`.
fn stem(name: &str) -> Vec<String> {
    words(name).into_iter().filter(|word| !is_vector_word(word) && !SCALAR_WORDS.contains(&word.as_str())).collect()
}

fn is_named_for_vectors(function: &GuardedFunction) -> bool {
    words(&function.name).into_iter().chain(words(&function.file)).any(|word| is_vector_word(&word))
}

/// All but those that a pointer led to, and that nothing leads to now.
fn in_use<'f, 'b>(old: &Guarded, functions: &'f [NewFunction<'b>]) -> Vec<&'f NewFunction<'b>> {
    let calls = functions.iter().flat_map(|function| function.sites.calls.keys());
    let called = LazyCell::new(|| calls.map(|(_, word)| &**word).collect::<HashSet<_>>());
    let is_in_use = |function: &&NewFunction| {
        function.old.is_none_or(|was| !old.functions[was].is_addressed)
            || function.sites.is_addressed
            || called.contains(last_word(&function.name))
    };
    functions.iter().filter(is_in_use).collect()
}

pub fn compare_twins(old: &Guarded, functions: &[NewFunction], findings: &mut Findings) {
    let functions = in_use(old, functions);
    let kept: HashSet<_> = functions.iter().filter_map(|function| function.old).collect();
    let by_stem = LazyCell::new(|| {
        let mut by_stem = HashMap::<_, Vec<_>>::default();
        functions.iter().for_each(|&function| by_stem.entry(stem(&function.name)).or_default().push(function));
        by_stem
    });
    for (_, was) in old.functions.iter().enumerate().filter(|(at, was)| !kept.contains(at) && was.has_vectors()) {
        let fits_its_pointer =
            |other: &&NewFunction| was.is_addressed && other.sites.is_addressed && other.parameters == was.parameters;
        let named = is_named_for_vectors(was).then(|| by_stem.get(&stem(&was.name)).cloned()).flatten();
        let twins = named.unwrap_or_else(|| functions.iter().copied().filter(fits_its_pointer).collect());
        let Some(twin) = twins.into_iter().max_by_key(|twin| (twin.sites.has_vectors(), twin.sites.widest_loop()))
        else {
            continue;
        };
        let old_width = was.loops.iter().flat_map(|found| &found.copies).filter_map(|(_, width)| *width).max();
        let new_width = twin.sites.widest_loop();
        let is_worse = !twin.sites.has_vectors() || (new_width.is_some() && Width::is_narrower(new_width, old_width));
        if !is_worse || findings.has_loss_in(&twin.name) {
            continue;
        }
        let first_loop = twin.sites.innermost_loops(twin.region).map(|(site, _)| site).next();
        let lost = Change {
            pass: if first_loop.is_some() { VECTORIZE } else { SLP }.into(),
            function: Some(twin.name.clone()),
            location: Some(first_loop.unwrap_or(twin.region).location().to_string()),
            reason: Some(format!("its twin '{}' in {} is no longer used", was.name, was.file)),
            old_width: old_width.map(|width| width.to_string()),
            new_width: new_width.map(|width| width.to_string()),
            is_in_loop: first_loop.is_some(),
            ..Change::default()
        };
        findings.lost.push((lost, None));
    }
}
