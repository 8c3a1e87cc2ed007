//! rustc gives few remarks on a crate as it ships. Built again as one codegen unit, it gives the reasons.

use std::collections::BTreeMap;

use super::calls::callee_word;
use super::model::{CallCopy, LoopCopy, UnitSites};
use crate::remarks::Record;

const SPLIT_LOOP: &str = "it is vectorized only if the crate is one codegen unit; mark what it calls #[inline]";
const SPLIT_CALL: &str = "it is inlined only if the crate is one codegen unit; mark it #[inline]";
pub const OTHER_CRATE: &str = "other crates cannot inline it; mark it #[inline]";

/// A copy takes the remark of one that came out the same in `whole`. What it became is left as it is.
pub fn explain(units: &mut [UnitSites], whole: &[UnitSites]) {
    let (mut loops, mut calls) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for unit in whole {
        unit.loops.iter().for_each(|copy| loops.entry(&copy.site).or_default().push(copy));
        unit.calls.iter().for_each(|copy| calls.entry(&copy.site).or_default().push(copy));
    }
    for unit in units.iter_mut().filter(|sites| sites.unit.lacks_remarks) {
        for copy in unit.loops.iter_mut().filter(|copy| copy.remark.is_none()) {
            explain_loop(copy, loops.get(&copy.site).map_or(&[], Vec::as_slice));
        }
        for copy in unit.calls.iter_mut().filter(|copy| !copy.is_inlined || copy.remark.is_none()) {
            explain_call(copy, calls.get(&copy.site).map_or(&[], Vec::as_slice));
        }
    }
}

fn explain_loop(copy: &mut LoopCopy, others: &[&LoopCopy]) {
    let alike = others.iter().filter(|other| other.width == copy.width);
    match alike.max_by_key(|other| other.name == copy.name) {
        Some(other) => (copy.reason, copy.remark) = (other.reason.clone(), other.remark.clone()),
        None if copy.width.is_none() && !others.is_empty() => copy.reason = Some(SPLIT_LOOP.into()),
        None => {}
    }
}

fn explain_call(copy: &mut CallCopy, others: &[&CallCopy]) {
    let (word, is_own) = (callee_word(&copy.callee), !copy.is_to_library && !copy.is_by_library);
    let others: Vec<_> = others.iter().filter(|other| callee_word(&other.callee) == word).collect();
    let alike = others.iter().filter(|other| other.is_inlined == copy.is_inlined);
    match alike.max_by_key(|other| (other.remark.is_some(), other.host.symbol == copy.host.symbol)) {
        Some(other) if is_own && other.remark.as_ref().and_then(Record::name) == Some("NoDefinition") => {
            copy.reason = Some(OTHER_CRATE.into())
        }
        Some(other) => (copy.reason, copy.remark) = (other.reason.clone(), other.remark.clone()),
        None if !copy.is_inlined && !others.is_empty() => copy.reason = Some(SPLIT_CALL.into()),
        None => {}
    }
}
