//! A function may have a helper's vector loop do most of a job, and finish it in a scalar loop of its own. If the call
//! goes, that loop does it all.

use super::callee_loops::CalleeLoops;
use super::sketch::Mark;
use super::tail::is_restarted;
use crate::sites::{FunctionSites, Region};

#[derive(Clone, Copy, Debug)]
pub struct Handover {
    /// The helper's name.
    pub helper: Mark,
    /// The shape of the scalar loop.
    pub tail: Mark,
}

/// The variables in which a call says how far it got: the one that takes its result, and those passed by address.
fn outputs(call: &Region) -> impl Iterator<Item = &str> {
    let statement = &call.file.tokens[call.line().range.start..call.with_arguments().range.end];
    statement.array_windows().filter_map(|[first, second]| match [&*first.text, &*second.text] {
        [name, "=" | "+="] | ["&" | "mut", name] => Some(name),
        _ => None,
    })
}

pub fn handovers(function: &Region, sites: &FunctionSites, callees: &CalleeLoops) -> Vec<Handover> {
    let handover = |key @ (call, word): &(Region, String)| {
        callees.of(key).into_iter().find(|(_, is_scalar)| !is_scalar)?;
        let (tail, is_scalar) = sites.innermost_loops(function).find(|(site, _)| site.range.end > call.range.start)?;
        // A library's loop has no header apart from its body, which may read any variable.
        let header =
            tail.loops().first().filter(|found| found.has_keyword).map(|found| tail.with(found.header.clone()))?;
        let is_read = |name: &str| header.tokens().iter().any(|token| token.is_word() && &*token.text == name);
        let goes_on = header.overlaps(call)
            || (!tail.overlaps(call)
                && outputs(call).any(|name| is_read(name) && !is_restarted(name, header.tokens())));
        (is_scalar && goes_on).then(|| Handover { helper: Mark::of(word), tail: Mark::of_shape(tail.tokens()) })
    };
    sites.calls.keys().filter_map(handover).collect()
}
