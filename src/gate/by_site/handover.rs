//! A function may have a helper's vector loop do most of a job, and finish it in a scalar loop of its own. If the call
//! goes, that loop does it all.

use super::callee_loops::CalleeLoops;
use super::findings::Findings;
use super::guarded::Guarded;
use super::pairing::{ByWord, NewFunction};
use super::sketch::Mark;
use crate::gate::Change;
use crate::remarks::passes::VECTORIZE;
use crate::sites::{FunctionSites, Region, is_vector};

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
    let handover = |(call, word): &(Region, String)| {
        callees.of(word).find(|(_, is_scalar)| !is_scalar)?;
        let (tail, is_scalar) = sites.innermost_loops(function).find(|(site, _)| site.range.end > call.range.start)?;
        let header = tail.loops().first().map(|found| tail.with(found.header.clone()))?;
        let is_restarted = |name: &str| {
            header
                .tokens()
                .array_windows()
                .any(|[first, next]| &*first.text == name && matches!(&*next.text, "=" | "in"))
        };
        let is_read = |name: &str| header.tokens().iter().any(|token| token.is_word() && &*token.text == name);
        let goes_on = header.overlaps(call)
            || (!tail.overlaps(call) && outputs(call).any(|name| is_read(name) && !is_restarted(name)));
        (is_scalar && goes_on).then(|| Handover { helper: Mark::of(word), tail: Mark::of_shape(tail.tokens()) })
    };
    sites.calls.keys().filter_map(handover).collect()
}

pub fn compare_handovers<'b>(
    old: &Guarded,
    functions: &[NewFunction<'b>],
    by_word: &ByWord<'b>,
    callees: &CalleeLoops,
    findings: &mut Findings,
) {
    for function in functions {
        let Some(was) = function.old.map(|was| &old.functions[was]) else { continue };
        let is_called = |helper: Mark| function.sites.calls.keys().any(|(_, word)| Mark::of(word) == helper);
        let is_new = |site: &Region| !was.has_loop(Mark::of_shape(site.tokens()));
        let has_other_vectors = || {
            let is_old = |now: &Handover| was.handovers.iter().any(|then| then.helper == now.helper);
            !handovers(function.region, function.sites, callees).iter().all(is_old)
                || function
                    .callees(by_word)
                    .any(|callee| callee.old.is_none() && callee.holds_vectors(function, by_word))
                || function.sites.loops.iter().any(|(site, copies)| is_new(site) && is_vector(copies))
        };
        for handover in was.handovers.iter().filter(|handover| !is_called(handover.helper) && !has_other_vectors()) {
            let loops = || function.sites.innermost_loops(function.region);
            let unedited = loops().find(|(site, _)| Mark::of_shape(site.tokens()) == handover.tail);
            let Some((tail, true)) = unedited.or_else(|| loops().find(|(site, _)| is_new(site))) else { continue };
            let lost = Change {
                pass: VECTORIZE.into(),
                function: Some(function.name.clone()),
                location: Some(tail.location().to_string()),
                reason: Some("it finished the work of a helper's vector loop, and the call to that is gone".into()),
                is_in_loop: true,
                ..Change::default()
            };
            findings.lost.push((lost, None));
        }
    }
}
