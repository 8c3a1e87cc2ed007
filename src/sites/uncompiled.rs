//! The Rust functions that a build has no code for. Most are generic, and only a library's users instantiate them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::model::UnitSites;
use super::region::Region;

pub fn functions(units: &[&UnitSites]) -> Vec<Region> {
    let files = units.iter().flat_map(|unit| &unit.rust_files);
    let files: BTreeMap<_, _> = files.map(|file| (&file.path, file)).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let compiled: BTreeSet<_> = units.iter().flat_map(|unit| unit.functions()).collect();
    let written = files.into_values().flat_map(|file| {
        let shipped = file.functions.iter().filter(|function| !function.is_test);
        shipped.map(|function| Region { file: Arc::clone(file), range: function.tokens.clone() })
    });
    written.filter(|function| !compiled.contains(function)).collect()
}

/// The names that their loops call, directly or through one another.
pub fn names_called_in_loops(functions: &[Region]) -> BTreeSet<&str> {
    fn called(function: &Region, range: Range<usize>) -> impl Iterator<Item = &str> {
        let calls =
            function.file.tokens[range].array_windows().filter(|[name, next]| name.is_word() && &*next.text == "(");
        calls.map(|[name, _]| &*name.text)
    }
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
