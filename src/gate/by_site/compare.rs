//! What a project has lost against its guarded sites.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::calls::compare_calls;
use super::findings::Findings;
use super::guarded::{Guarded, GuardedFunction, hot_size, is_vectorized};
use super::loops::compare_loops;
use super::pairing::{NewFunction, last_word, pair_functions};
use super::sketch::Mark;
use crate::gate::{Change, Changes};
use crate::remarks::passes::SLP;
use crate::sites::{Build, Region, Sources, innermost_loop};

/// A function with so many packed lines was written for them.
const MUCH_PACKED: usize = 3;

pub fn compare(old: &Guarded, new: &Build, sources: &Sources) -> Changes {
    let functions = pair_functions(old, new);
    let mut findings = Findings { old, lost: Vec::new(), gained: Vec::new(), gone: BTreeSet::new() };
    compare_loops(old, &functions, &mut findings);
    compare_calls(old, &functions, &mut findings);
    let explained: BTreeSet<_> = findings.lost.iter().filter_map(|(change, _)| change.function.clone()).collect();
    let has_vectors =
        |function: &&NewFunction| function.sites.lines.values().flatten().any(|copy| copy.width.is_some());
    let packing: BTreeSet<_> = functions.iter().filter(has_vectors).map(|function| last_word(&function.name)).collect();
    for function in functions.iter().filter(|function| !explained.contains(&function.name)) {
        let Some(was) = function.old.map(|was| &old.functions[was]) else { continue };
        compare_packing(was, function, &packing, &mut findings);
    }
    find_compiled_out(old, new, &functions, sources, &mut findings);
    Changes::new(findings.lost, findings.gained, findings.gone)
}

/// Vector code that is still written and no longer compiled. Other code does its work, or nothing does: that cannot be told.
fn find_compiled_out(
    old: &Guarded,
    new: &Build,
    functions: &[NewFunction],
    sources: &Sources,
    findings: &mut Findings,
) {
    let is_new = |function: &&NewFunction| function.old.is_none_or(|was| old.functions[was].name != function.name);
    let loops = functions.iter().filter(is_new).flat_map(|function| function.sites.loops.values().flatten());
    let fallbacks: foldhash::HashMap<_, _> =
        loops.filter(|copy| copy.width.is_none()).map(|copy| (&copy.site.file.path, &copy.site)).collect();
    for was in &old.functions {
        let fallback = fallbacks.get(&was.file);
        let is_telling = was.packed_lines.len() >= if fallback.is_some() { 1 } else { MUCH_PACKED };
        let Some(file) = is_telling.then(|| sources.own(&sources.tree.root.join(&was.file))).flatten() else {
            continue;
        };
        let written = file.functions.iter().filter(|written| written.name == was.name);
        let written: Vec<_> =
            written.map(|written| Region { file: Arc::clone(&file), range: written.tokens.clone() }).collect();
        if let Some(unused) =
            written.first().filter(|_| !written.iter().any(|region| new.functions.contains_key(region)))
        {
            let lost = Change {
                pass: SLP.into(),
                function: Some(was.name.clone()),
                location: Some(fallback.copied().unwrap_or(unused).location().to_string()),
                reason: Some(format!("its vector code at line {} is no longer compiled", unused.start().line)),
                ..Change::default()
            };
            findings.lost.push((lost, None));
        }
    }
}

/// Which statements get packed shifts with any edit, so it is a loss only when none of a function's are.
/// `packing` names the functions that have vector code now.
fn compare_packing(was: &GuardedFunction, function: &NewFunction, packing: &BTreeSet<&str>, findings: &mut Findings) {
    let lines = &function.sites.lines;
    let is_still_written = |line: &Region| was.packed_lines.contains(&Mark::of_shape(line.tokens()));
    let is_in_vector_loop =
        |line| function.sites.loops.iter().any(|(site, copies)| site.overlaps(line) && is_vectorized(copies));
    if lines.iter().any(|(line, copies)| {
        copies.iter().any(|copy| copy.width.is_some()) && (is_still_written(line) || !is_in_vector_loop(line))
    }) {
        return;
    }
    let scalar = || lines.values().flatten().filter(|copy| copy.has_arithmetic && copy.width.is_none());
    let mut written = function.region.tokens().chunk_by(|a, b| a.at.line == b.at.line);
    // Intrinsics that are compiled out are still written, and other lines do their work.
    let compiled_out = written.any(|line| {
        was.packed_lines.contains(&Mark::of_shape(line))
            && !lines.keys().any(|known| known.start().line == line[0].at.line)
    });
    let is_in_same_loop = |line: &Region| innermost_loop(line).is_some_and(|around| is_still_written(&around.line()));
    // Its vector code has not been deleted, nor handed to a callee.
    let is_rewritten = was.packed_lines.len() >= MUCH_PACKED
        && 4 * hot_size(function.sites) >= 3 * was.size
        && !function.sites.calls.keys().any(|(_, word)| packing.contains(&**word))
        && !function.sites.loops.values().any(|copies| is_vectorized(copies));
    let Some(copy) = scalar()
        .find(|copy| is_still_written(&copy.site) || is_in_same_loop(&copy.site))
        .or_else(|| scalar().next().filter(|_| compiled_out || is_rewritten))
    else {
        return;
    };
    let lost = Change {
        pass: SLP.into(),
        function: Some(function.name.clone()),
        location: Some(copy.site.location().to_string()),
        ..Change::default()
    };
    findings.lose(lost, &copy.host.unit);
}
