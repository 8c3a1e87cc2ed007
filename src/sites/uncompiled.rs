//! The Rust functions that a build has no code for. Most are generic, and only a library's users instantiate them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::model::UnitSites;
use super::region::Region;
use crate::outline::SourceToken;

pub fn functions(units: &[&UnitSites]) -> Vec<Region> {
    let files = units.iter().flat_map(|unit| &unit.rust_files);
    let files: BTreeMap<_, _> = files.map(|file| (&file.path, file)).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let compiled: BTreeSet<_> = units.iter().flat_map(|unit| unit.functions()).collect();
    let mut absent = Vec::new();
    for file in files.into_values() {
        let region = |range| Region { file: Arc::clone(file), range };
        let shipped = file.functions.iter().filter(|function| !function.is_test);
        absent
            .extend(shipped.map(|function| region(function.tokens.clone())).filter(|found| !compiled.contains(found)));
    }
    absent
}

/// The names that some of a function's tokens call.
pub fn called(function: &Region, range: Range<usize>) -> impl Iterator<Item = &str> {
    let is_call = |[name, next, after]: &&[SourceToken; 3]| {
        name.is_word() && matches!([&*next.text, &*after.text], ["(", _] | ["::", "<"])
    };
    function.file.tokens[range].array_windows().filter(is_call).map(|[name, ..]| &*name.text)
}

/// The names that their loops call, directly or through one another.
pub fn names_called_in_loops(functions: &[Region]) -> BTreeSet<&str> {
    let (mut pending, mut by_name) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for function in functions {
        by_name.entry(&*function.tokens()[0].text).or_default().push(function);
        pending.extend(function.loops().iter().flat_map(|found| called(function, found.tokens.clone())));
    }
    let mut names = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if names.insert(name) {
            let namesakes = by_name.get(name).into_iter().flatten();
            pending.extend(namesakes.flat_map(|function| called(function, function.range.clone())));
        }
    }
    names
}
