//! Finds the scalar loop that finishes what a vector loop leaves over. If the vector loop goes, its tail does all the work.

use std::collections::BTreeSet;

use crate::outline::SourceToken;
use crate::sites::{FunctionSites, Region};

/// The first scalar loop after `site` that goes on with a counter or a pointer where `site` stopped.
pub fn tail_of<'s>(site: &Region, function: &'s FunctionSites) -> Option<&'s Region> {
    let counters = advanced(site.tokens());
    let goes_on = |tail: &Region| {
        let header_end = tail.loops().first().filter(|found| found.header.start == tail.range.start);
        let between = &site.file.tokens[site.range.end..header_end.map_or(tail.range.start, |found| found.header.end)];
        let is_restarted = |counter: &str| {
            between.array_windows().any(|[name, next]| &*name.text == counter && matches!(&*next.text, "=" | "in"))
        };
        // The other branch of an `if` does other work.
        let is_alternative = between.iter().any(|token| matches!(&*token.text, "else" | "case" | "=>"));
        !is_alternative && advanced(tail.tokens()).intersection(&counters).any(|counter| !is_restarted(counter))
    };
    let mut later = function.loops.range(site.starts().end..).map(|(other, _)| other);
    later.find(|other| other.is_innermost_loop() && function.is_scalar_loop(other)).filter(|tail| goes_on(tail))
}

/// The variables that a loop steps by a constant.
fn advanced(tokens: &[SourceToken]) -> BTreeSet<&str> {
    let stepped = tokens.array_windows().filter_map(|[first, second, third]| match [&*first.text, &*second.text] {
        [name, "++" | "--"] if first.is_word() => Some(name),
        ["++" | "--", name] if second.is_word() => Some(name),
        [name, "+=" | "-="] if first.is_word() && !third.text.starts_with(char::is_lowercase) => Some(name),
        _ => None,
    });
    stepped.collect()
}
