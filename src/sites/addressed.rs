//! Finds the functions that a pointer may lead to.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::calls::{callee_word, is_forwarder};
use super::model::{Host, UnitSites};
use crate::outline::SourceToken;

/// Those whose address may be taken. gcc's code does not say, and LLVM's counts each virtual method, so the source is
/// asked too.
pub fn hosts(units: &[&UnitSites]) -> HashSet<*const Host> {
    let files = units.iter().flat_map(|unit| &unit.lines).map(|line| &line.site.file);
    let files: BTreeMap<_, _> = files.map(|file| (&file.path, file)).collect();
    let tokens = files.into_values().flat_map(|file| file.tokens.array_windows());
    let values: HashSet<_> = tokens.filter(|run| is_value(run)).map(|[_, name, _]| &*name.text).collect();
    let in_code: HashSet<_> = units.iter().flat_map(|unit| &unit.addressed).collect();
    let is_in_source = |host: &&Arc<Host>| {
        let word = callee_word(&host.symbol);
        values.contains(word.as_str()) || is_forwarder(&word)
    };
    let hosts = units.iter().flat_map(|unit| &unit.hosts);
    hosts
        .filter(|host| host.unit.is_gimple || in_code.contains(&host.symbol))
        .filter(is_in_source)
        .map(Arc::as_ptr)
        .collect()
}

/// Whether the name in the middle is passed or stored, and not called or declared.
fn is_value([before, _, after]: &[SourceToken; 3]) -> bool {
    matches!(&*before.text, "=" | "(" | "," | "[" | "{" | "&" | "?" | ":" | "::" | ")" | "=>" | "return")
        && matches!(&*after.text, "," | ")" | "]" | "}" | ";" | ":" | "as")
}
