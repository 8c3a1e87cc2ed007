//! The sites of a whole project, by the function that each is written in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::calls::callee_word;
use super::model::{CallCopy, Host, INDIRECT, LineCopy, LoopCopy, UnitSites};
use super::origin::loops_around;
use super::region::Region;
use super::uncompiled;
use crate::project::Compiled;
use crate::remarks::names::Symbol;

/// Every copy of one call.
#[derive(Default)]
pub struct CallSite<'u> {
    pub copies: Vec<&'u CallCopy>,
    /// The copies that are real calls which the gate follows, each with whether it runs in a loop.
    pub real: Vec<(&'u CallCopy, bool)>,
}

#[derive(Default)]
pub struct FunctionSites<'u> {
    /// Every loop that is written in it. One that was unrolled or replaced has no copies.
    pub loops: BTreeMap<Region, Vec<&'u LoopCopy>>,
    /// By place and [`callee_word`].
    pub calls: BTreeMap<(Region, String), CallSite<'u>>,
    pub lines: BTreeMap<Region, Vec<&'u LineCopy>>,
    /// The lines that run in a loop, there or in a caller.
    pub hot_lines: BTreeSet<Region>,
}

pub struct Build<'u> {
    pub units: Vec<&'u Compiled>,
    pub functions: BTreeMap<Region, FunctionSites<'u>>,
    /// The Rust functions that it has no code for, less those of tests.
    pub uncompiled: Vec<Region>,
}

impl<'u> Build<'u> {
    pub fn new(units: &[&'u UnitSites]) -> Self {
        let lines = || units.iter().flat_map(|unit| &unit.lines);
        let own = own_symbols(units);
        let shipped: Vec<_> = units.iter().copied().filter(|sites| sites.unit.unused.is_empty()).collect();
        let hot = hot_hosts(units, called_from_uncompiled_loops(&shipped, &uncompiled::functions(&shipped)));
        let uncompiled = uncompiled::functions(units);
        let is_hot = |host: &Arc<Host>| hot.contains(&Arc::as_ptr(host));
        let mut build =
            Self { units: units.iter().map(|unit| &*unit.unit).collect(), functions: BTreeMap::new(), uncompiled };
        let looping = units.iter().flat_map(|unit| &unit.loops).filter(|copy| !copy.is_unrolled);
        let looping: BTreeSet<_> = looping.map(|copy| &copy.site).collect();
        let is_in_unrolled_loop = |place: &Region| {
            let body = loops_around(place)
                .next()
                .filter(|around| around.has_keyword && !around.header.contains(&place.range.start));
            body.is_some_and(|around| !looping.contains(&place.with(around.tokens.clone())))
        };
        for line in lines() {
            // A line can hold the end of one function and the start of the next.
            let end = line.site.last_token();
            let function = build.function(&end);
            function.lines.entry(line.site.clone()).or_default().push(line);
            function.hot_lines.extend(
                (line.is_in_loop || is_hot(&line.host) || is_in_unrolled_loop(&end)).then(|| line.site.clone()),
            );
        }
        for unit in units {
            unit.loops
                .iter()
                .for_each(|copy| build.function(&copy.site).loops.entry(copy.site.clone()).or_default().push(copy));
            let defined: HashSet<&str> = unit.hosts.iter().map(|host| &*host.symbol).collect();
            for call in &unit.calls {
                let is_for_linker = unit.unit.uses_lto && call.callee != INDIRECT && !defined.contains(&*call.callee);
                let is_library_work = call.is_by_library && call.callee != INDIRECT && !own.contains(&*call.callee);
                let site =
                    build.function(&call.site).calls.entry((call.site.clone(), callee_word(&call.callee))).or_default();
                site.copies.extend((!is_library_work).then_some(call));
                if !call.is_inlined && call.is_followed && !is_for_linker && !is_library_work {
                    site.real.push((call, call.is_in_loop || is_hot(&call.host) || is_in_unrolled_loop(&call.site)));
                }
            }
        }
        build.follow_gcc_inlining();
        build
    }

    /// gcc's code does not say what a statement was inlined through, so an inlined call's line may have none.
    fn follow_gcc_inlining(&mut self) {
        let mut hot_callees = BTreeSet::new();
        loop {
            let known = hot_callees.len();
            for (region, function) in &mut self.functions {
                let is_called_in_loop =
                    hot_callees.contains(region.function_name().rsplit("::").next().unwrap_or_default());
                for ((place, word), site) in &function.calls {
                    let is_in_loop =
                        || function.loops.iter().any(|(around, copies)| !copies.is_empty() && around.overlaps(place));
                    if site.copies.iter().any(|copy| copy.is_inlined && copy.host.unit.is_gimple)
                        && (is_called_in_loop || is_in_loop())
                    {
                        function.hot_lines.insert(place.line());
                        hot_callees.insert(word.clone());
                    }
                }
                let real = function
                    .calls
                    .values()
                    .flat_map(|site| &site.real)
                    .filter(|(copy, is_hot)| *is_hot && copy.host.unit.is_gimple);
                hot_callees.extend(real.map(|(copy, _)| callee_word(&copy.callee)));
            }
            if hot_callees.len() == known {
                return;
            }
        }
    }

    fn function(&mut self, place: &Region) -> &mut FunctionSites<'u> {
        self.functions.entry(place.function()).or_insert_with_key(|function| {
            let written = function.loops();
            FunctionSites {
                loops: written.iter().map(|found| (function.with(found.tokens.clone()), Vec::new())).collect(),
                ..Default::default()
            }
        })
    }
}

fn own_symbols<'u>(units: &[&'u UnitSites]) -> HashSet<&'u str> {
    let symbols: HashSet<_> = units.iter().flat_map(|unit| &unit.lines).map(|line| &*line.host.symbol).collect();
    symbols.into_iter().filter(|symbol| !Symbol::parse(symbol).is_library()).collect()
}

/// The source names a callee by one word, so it is known only if no other symbol has that word.
fn called_from_uncompiled_loops<'u>(units: &[&'u UnitSites], uncompiled: &[Region]) -> Vec<&'u str> {
    let names = uncompiled::names_called_in_loops(uncompiled);
    if names.is_empty() {
        return Vec::new();
    }
    let mut by_word: HashMap<String, Vec<&str>> = HashMap::default();
    for symbol in own_symbols(units) {
        by_word.entry(callee_word(symbol)).or_default().push(symbol);
    }
    names.into_iter().filter_map(|name| by_word.remove(name)).filter(|found| found.len() == 1).flatten().collect()
}

/// The functions that a loop calls, directly or not. A name means the unit's own function if it has one.
fn hot_hosts<'u>(units: &[&'u UnitSites], known: Vec<&'u str>) -> HashSet<*const Host> {
    let mut by_symbol: HashMap<&str, Vec<(usize, &Arc<Host>)>> = HashMap::default();
    let mut callees: HashMap<(usize, &str), Vec<&str>> = HashMap::default();
    let mut reached = Vec::from_iter(known.into_iter().map(|symbol| (units.len(), symbol)));
    for (number, unit) in units.iter().enumerate() {
        for host in &unit.hosts {
            by_symbol.entry(&host.symbol).or_default().push((number, host));
        }
        for edge in &unit.edges {
            callees.entry((number, &edge.caller)).or_default().push(&edge.callee);
            reached.extend(edge.is_in_loop.then_some((number, &*edge.callee)));
        }
    }
    // gcc's code names a callee as the source does, and not by its symbol.
    let mut by_word: HashMap<String, Vec<(usize, &Arc<Host>)>> = HashMap::default();
    for &(number, host) in by_symbol.values().flatten().filter(|(_, host)| host.unit.is_gimple) {
        by_word.entry(callee_word(&host.symbol)).or_default().push((number, host));
    }
    let mut hot = HashSet::default();
    while let Some((from, callee)) = reached.pop() {
        let Some(named) = by_symbol.get(callee).or_else(|| by_word.get(&callee_word(callee))) else { continue };
        let is_local = named.iter().any(|(number, _)| *number == from);
        for &(number, host) in named.iter().filter(|(number, _)| !is_local || *number == from) {
            if hot.insert(Arc::as_ptr(host)) {
                reached
                    .extend(callees.get(&(number, &host.symbol)).into_iter().flatten().map(|&callee| (number, callee)));
            }
        }
    }
    hot
}
