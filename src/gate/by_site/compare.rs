//! What a project has lost against its guarded sites.

use std::collections::BTreeSet;

use super::calls::compare_calls;
use super::compiled_out::find_compiled_out;
use super::fast_path::Branches;
use super::findings::Findings;
use super::guarded::Guarded;
use super::loops::compare_loops;
use super::packing::compare_packing;
use super::pairing::{by_word, pair_functions};
use super::twins::compare_twins;
use crate::gate::Changes;
use crate::sites::{Build, Sources};

pub fn compare(old: &Guarded, new: &Build, sources: &Sources) -> Changes {
    let functions = pair_functions(old, new);
    let by_word = by_word(&functions);
    let mut findings = Findings { old, lost: Vec::new(), gained: Vec::new(), gone: BTreeSet::new() };
    compare_loops(old, &Branches::of(new), &functions, &by_word, &mut findings);
    compare_calls(old, &functions, &by_word, &mut findings);
    compare_packing(old, &functions, &by_word, &mut findings);
    find_compiled_out(old, new, &functions, sources, &mut findings);
    compare_twins(old, &functions, &mut findings);
    findings.into_changes()
}
