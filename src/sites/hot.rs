//! Finds the functions that run again and again: those that a loop calls, directly or through a pointer.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::calls::callee_word;
use super::model::{Host, PointerCall, Target, UnitSites};
use super::rules::Rules;
use super::uncompiled::called;

/// A function, with the number of its unit.
type Numbered<'u> = (usize, &'u Arc<Host>);

/// `known` are the symbols that loops outside `units` call.
pub fn hosts(
    units: &[&UnitSites],
    known: &[&str],
    addressed: &HashSet<*const Host>,
    rules: Rules,
) -> HashSet<*const Host> {
    let functions = Functions::new(units);
    let mut callees: HashMap<(usize, &str), Vec<&Target>> = HashMap::default();
    let mut reached = Vec::new();
    for (number, unit) in units.iter().enumerate() {
        for edge in &unit.edges {
            callees.entry((number, &edge.caller)).or_default().push(&edge.target);
            reached.extend(
                (edge.is_in_loop || (edge.is_recursive && rules > Rules::V0_5)).then_some((number, &edge.target)),
            );
        }
    }
    let (mut hot, mut pointer_kinds) = (HashSet::default(), HashSet::default());
    let mut found: Vec<_> = known.iter().flat_map(|symbol| functions.named(units.len(), symbol)).collect();
    loop {
        for (number, host) in found.into_iter().filter(|(_, host)| hot.insert(Arc::as_ptr(host))) {
            reached.extend(callees.get(&(number, &host.symbol)).into_iter().flatten().map(|&target| (number, target)));
        }
        found = match reached.pop() {
            Some((from, Target::Direct(symbol))) => functions.named(from, symbol),
            Some((_, Target::Pointer(_))) if rules == Rules::V0_5 => Vec::new(),
            Some((_, Target::Pointer(call))) => match functions.methods(call) {
                none if none.is_empty() && pointer_kinds.insert(call.argument_count) => {
                    let all = functions.by_symbol.values().flatten().copied();
                    let fitting = all.filter(|(_, host)| host.parameter_count == call.argument_count);
                    fitting.filter(|(_, host)| addressed.contains(&Arc::as_ptr(host))).collect()
                }
                methods => methods,
            },
            None => return hot,
        };
    }
}

#[derive(Default)]
struct Functions<'u> {
    by_symbol: HashMap<&'u str, Vec<Numbered<'u>>>,
    by_word: HashMap<String, Vec<Numbered<'u>>>,
}

impl<'u> Functions<'u> {
    fn new(units: &[&'u UnitSites]) -> Self {
        let mut functions = Self::default();
        for (number, unit) in units.iter().enumerate() {
            for host in &unit.hosts {
                functions.by_symbol.entry(&host.symbol).or_default().push((number, host));
                functions.by_word.entry(callee_word(&host.symbol)).or_default().push((number, host));
            }
        }
        functions
    }

    /// A name means the unit's own function if it has one. gcc's code has a callee's name, and not its symbol.
    fn named(&self, from: usize, callee: &str) -> Vec<Numbered<'u>> {
        let mut named = self.by_symbol.get(callee).cloned().unwrap_or_else(|| {
            let namesakes = self.by_word.get(&callee_word(callee)).into_iter().flatten();
            namesakes.filter(|(_, host)| host.unit.is_gimple).copied().collect()
        });
        if named.iter().any(|(number, _)| *number == from) {
            named.retain(|(number, _)| *number == from);
        }
        named
    }

    /// A virtual call's line names its method.
    fn methods(&self, call: &PointerCall) -> Vec<Numbered<'u>> {
        let names = call.line.iter().flat_map(|line| called(line, line.range.clone()));
        let named = names.filter_map(|name| self.by_word.get(name)).flatten();
        named.filter(|(_, host)| host.parameter_count == call.argument_count).copied().collect()
    }
}
