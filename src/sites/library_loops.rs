//! A statement such as `collect` may leave its whole loop to a library's function that is not inlined.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::model::{CallCopy, LoopCopy, UnitSites};
use super::origin::loops_around;
use crate::remarks::decision::Width;

/// Gives each such statement the widest loop below its call. `below` lists the library functions that one leads to.
pub fn add<'c>(units: &mut [&mut UnitSites], below: impl Fn(&str) -> Vec<&'c str>) {
    let mut widths = HashMap::<String, Option<Width>>::default();
    for (function, width) in units.iter_mut().flat_map(|sites| std::mem::take(&mut sites.library_loops)) {
        let widest = widths.entry(function).or_default();
        *widest = width.max(*widest);
    }
    let known: BTreeSet<_> = units.iter().flat_map(|sites| &sites.loops).map(|copy| copy.site.clone()).collect();
    let copy = |call: &CallCopy| {
        let statement = loops_around(&call.site).next().filter(|around| !around.has_keyword)?;
        let site = Some(call.site.with(statement.tokens.clone())).filter(|site| !known.contains(site))?;
        let reached = below(&call.callee).into_iter().filter_map(|function| widths.get(function));
        let width = *reached.chain(widths.get(&call.callee)).max()?;
        Some(LoopCopy {
            site,
            host: Arc::clone(&call.host),
            name: call.host.name(),
            outermost_call: None,
            width,
            is_by_vectorizer: width.is_some(),
            has_vectors: width.is_some(),
            packed_width: None,
            is_unrolled: false,
            reason: None,
            remark: None,
        })
    };
    for sites in units {
        let entries = sites.calls.iter().filter(|call| call.is_to_library && call.is_followed && !call.is_inlined);
        let mut copies: Vec<_> = entries.filter_map(copy).collect();
        // A statement may enter the library more than once.
        copies.sort_by(|a, b| (&a.site, &a.name, b.width).cmp(&(&b.site, &b.name, a.width)));
        copies.dedup_by(|a, b| (&a.site, &a.name) == (&b.site, &b.name));
        sites.loops.extend(copies);
    }
}
