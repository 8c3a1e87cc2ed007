//! Finds the scalar loop that finishes what a vector loop leaves over. If the vector loop goes, its tail does all the work.

use std::collections::BTreeSet;

use super::callee_loops::CalleeLoops;
use crate::outline::SourceToken;
use crate::sites::{FunctionSites, Region};

/// The first scalar loop after `site`, or else in a function that is called after it, if that goes on with a counter or a
/// pointer where `site` stopped.
pub fn tail_of<'b>(site: &Region, function: &'b FunctionSites, callees: &CalleeLoops<'b>) -> Option<&'b Region> {
    let counters = advanced(site.tokens());
    let goes_on = |start: usize, used: &dyn Fn(&str) -> bool| {
        let between = &site.file.tokens[site.range.end..start];
        // The other branch of an `if` does other work.
        let is_alternative = between.iter().any(|token| matches!(&*token.text, "else" | "case" | "=>"));
        !is_alternative && counters.iter().any(|counter| used(counter) && !is_restarted(counter, between))
    };
    let mut later = function.loops.range(site.starts().end..).map(|(other, _)| other);
    let written = later.find(|other| other.is_innermost_loop() && function.is_scalar_loop(other)).filter(|tail| {
        let header_end = tail.loops().first().filter(|found| found.header.start == tail.range.start);
        let stepped = advanced(tail.tokens());
        goes_on(header_end.map_or(tail.range.start, |found| found.header.end), &|counter| stepped.contains(counter))
    });
    written.or_else(|| {
        let rest = site.with(site.range.end..site.function().range.end.max(site.range.end));
        function.calls_in(&rest).find_map(|(key @ (call, _), _)| {
            let (tail, _) = callees.of(key).into_iter().find(|(_, is_scalar)| *is_scalar)?;
            let is_passed = |counter: &str| call.with_arguments().tokens().iter().any(|token| &*token.text == counter);
            goes_on(call.range.start, &is_passed).then_some(tail)
        })
    })
}

/// Whether some tokens give a counter a new start.
pub fn is_restarted(counter: &str, tokens: &[SourceToken]) -> bool {
    tokens.array_windows().any(|[name, next]| &*name.text == counter && matches!(&*next.text, "=" | "in"))
}

/// The variables that a loop steps by a constant, or works out from themselves as in `at = at.add(16)`.
fn advanced(tokens: &[SourceToken]) -> BTreeSet<&str> {
    let stepped = tokens.array_windows().enumerate().filter_map(|(index, [first, second, third])| {
        let statement = || tokens[index + 2..].iter().map(|token| &*token.text).take_while(|text| *text != ";");
        let is_constant = |text: &str| text.starts_with(|first: char| first.is_numeric() || first.is_uppercase());
        match [&*first.text, &*second.text] {
            [name, "++" | "--"] if first.is_word() => Some(name),
            ["++" | "--", name] if second.is_word() => Some(name),
            [name, "+=" | "-="] if first.is_word() && !third.text.starts_with(char::is_lowercase) => Some(name),
            [name, "="] if first.is_word() && statement().any(|text| text == name) && statement().any(is_constant) => {
                Some(name)
            }
            _ => None,
        }
    });
    stepped.collect()
}
