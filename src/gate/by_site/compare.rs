//! What a project has lost against its guarded sites.

use std::collections::BTreeSet;

use super::calls::compare_calls;
use super::guarded::{Guarded, GuardedFunction, compiler_of};
use super::loops::compare_loops;
use super::pairing::{NewFunction, pair_functions};
use super::sketch::Mark;
use crate::gate::{Change, Changes};
use crate::project::Compiled;
use crate::remarks::passes::SLP;
use crate::sites::Build;

pub struct Findings<'g> {
    old: &'g Guarded,
    /// Each with any cause that it may share with others.
    lost: Vec<(Change, Option<String>)>,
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

pub fn compare(old: &Guarded, new: &Build) -> Changes {
    let functions = pair_functions(old, new);
    let mut findings = Findings { old, lost: Vec::new(), gained: Vec::new(), gone: BTreeSet::new() };
    compare_loops(old, &functions, &mut findings);
    compare_calls(old, &functions, &mut findings);
    let explained: BTreeSet<_> = findings.lost.iter().filter_map(|(change, _)| change.function.clone()).collect();
    for function in functions.iter().filter(|function| !explained.contains(&function.name)) {
        function.old.into_iter().for_each(|was| compare_packing(&old.functions[was], function, &mut findings));
    }
    find_compiled_out(old, new, &functions, &mut findings);
    Changes::new(findings.lost, findings.gained, findings.gone)
}

/// Vector code that is still written and no longer compiled, in a file where a scalar loop has appeared.
fn find_compiled_out(old: &Guarded, new: &Build, functions: &[NewFunction], findings: &mut Findings) {
    let mut fallbacks = foldhash::HashMap::default();
    for function in
        functions.iter().filter(|function| function.old.is_none_or(|was| old.functions[was].name != function.name))
    {
        let scalar = function.sites.loops.values().flatten().find(|copy| copy.width.is_none());
        fallbacks.extend(scalar.map(|copy| (&function.region.file.path, copy)));
    }
    for was in old.functions.iter().filter(|was| !was.packed_lines.is_empty()) {
        let Some(fallback) = fallbacks.get(&was.file) else { continue };
        let written = fallback.site.file.functions.iter().filter(|written| written.name == was.name);
        let written: Vec<_> = written.map(|written| fallback.site.with(written.tokens.clone())).collect();
        if let Some(unused) =
            written.first().filter(|_| !written.iter().any(|region| new.functions.contains_key(region)))
        {
            let lost = Change {
                pass: SLP.into(),
                function: Some(was.name.clone()),
                location: Some(fallback.site.location().to_string()),
                reason: Some(format!(
                    "its vector code at line {} is no longer compiled, and this scalar loop is new",
                    unused.start().line
                )),
                ..Change::default()
            };
            findings.lose(lost, &fallback.host.unit);
        }
    }
}

/// Which statements get packed shifts with any edit, so it is a loss only when none of a function's are.
fn compare_packing(was: &GuardedFunction, function: &NewFunction, findings: &mut Findings) {
    let lines = &function.sites.lines;
    let is_still_written = |line: &crate::sites::Region| was.packed_lines.contains(&Mark::of_shape(line.tokens()));
    let is_in_vector_loop = |line| {
        function
            .sites
            .loops
            .iter()
            .any(|(site, copies)| site.overlaps(line) && copies.iter().any(|copy| copy.is_by_vectorizer))
    };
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
    let Some(copy) =
        scalar().find(|copy| is_still_written(&copy.site)).or_else(|| scalar().next().filter(|_| compiled_out))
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
