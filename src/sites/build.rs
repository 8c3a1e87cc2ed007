//! The sites of a whole project, by the function that each is written in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::calls::{callee_word, manages_memory};
use super::model::{CallCopy, Host, INDIRECT, LineCopy, LoopCopy, UnitSites, Work, is_vector};
use super::origin::loops_around;
use super::region::Region;
use super::rules::Rules;
use super::{addressed, hot, uncompiled};
use crate::outline::last_word;
use crate::project::Compiled;
use crate::remarks::decision::Width;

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
    /// The real calls that its loops make from inside a library's inlined code, by [`callee_word`].
    pub library_work: BTreeMap<String, Vec<&'u CallCopy>>,
    pub lines: BTreeMap<Region, Vec<&'u LineCopy>>,
    /// The lines that run in a loop, there or in a caller.
    pub hot_lines: BTreeSet<Region>,
    /// Whether a pointer may lead to it.
    pub is_addressed: bool,
    pub is_marked_cold: bool,
}

impl<'u> FunctionSites<'u> {
    /// Whether most of its work is packed, in each function that holds a copy of it.
    pub fn is_mostly_packed(&self) -> bool {
        let mut by_host: HashMap<_, Work> = HashMap::default();
        for line in self.lines.values().flatten() {
            let work = by_host.entry(Arc::as_ptr(&line.host)).or_default();
            (work.scalar, work.packed) = (work.scalar + line.work.scalar, work.packed + line.work.packed);
        }
        by_host.retain(|_, work| !work.is_empty());
        !by_host.is_empty() && by_host.into_values().all(Work::is_mostly_packed)
    }

    pub fn has_vectors(&self) -> bool {
        self.lines.values().flatten().any(|copy| copy.has_vectors())
    }

    fn lines_of(&self, place: &Region) -> impl Iterator<Item = &'u LineCopy> {
        let from_first_line = place.with(place.line().range.start..place.range.end);
        self.lines.range(from_first_line.starts()).flat_map(|(_, copies)| copies).copied()
    }

    pub fn calls_in(&self, place: &Region) -> impl Iterator<Item = (&(Region, String), &CallSite<'u>)> + use<'_, 'u> {
        let Range { start, end } = place.starts();
        self.calls.range((start, String::new())..(end, String::new()))
    }

    /// Those in a place that have code, each with whether it is scalar.
    pub fn innermost_loops(&self, place: &Region) -> impl Iterator<Item = (&Region, bool)> + use<'_, 'u> {
        let written = self.loops.range(place.starts()).map(|(site, _)| site);
        written
            .filter(|site| site.is_innermost_loop() && self.has_code(site))
            .map(|site| (site, self.is_scalar_loop(site)))
    }

    /// The widest arithmetic on these lines.
    pub fn widest_in(&self, place: &Region) -> Option<Width> {
        self.lines_of(place).filter_map(|copy| copy.width).max()
    }

    /// `site` is one of its loops.
    pub fn has_code(&self, site: &Region) -> bool {
        !self.loops[site].is_empty() || self.lines_of(site).next().is_some()
    }

    /// `site` is one of its loops.
    pub fn is_scalar_loop(&self, site: &Region) -> bool {
        !is_vector(&self.loops[site]) && self.widest_in(site).is_none()
    }

    pub fn widest_loop(&self) -> Option<Width> {
        self.loops.values().flatten().filter_map(|copy| copy.vector_width()).max()
    }

    pub fn has_loop(&self) -> bool {
        self.loops.values().any(|copies| !copies.is_empty())
    }
}

pub struct Build<'u> {
    pub units: Vec<&'u Compiled>,
    pub functions: BTreeMap<Region, FunctionSites<'u>>,
    /// The Rust functions that it has no code for, less those of tests.
    pub uncompiled: Vec<Region>,
    /// The files that only a crate's examples and benchmarks read.
    pub example_files: BTreeSet<&'u str>,
    rules: Rules,
}

impl<'u> Build<'u> {
    pub fn new(units: &[&'u UnitSites], rules: Rules) -> Self {
        let lines = || units.iter().flat_map(|unit| &unit.lines);
        let own: HashSet<_> = own_hosts(units).map(|host| &*host.called_as).collect();
        let shipped: Vec<_> = units.iter().copied().filter(|sites| sites.unit.unused.is_empty()).collect();
        let addressed = addressed::hosts(units);
        let known_hot = called_from_uncompiled_loops(&shipped, &uncompiled::functions(&shipped));
        let hot = hot::hosts(units, &known_hot, &addressed, rules);
        let uncompiled = uncompiled::functions(units);
        let is_hot = |host: &Arc<Host>| hot.contains(&Arc::as_ptr(host));
        let files = |is_example| -> BTreeSet<_> {
            let chosen = units.iter().filter(|sites| sites.unit.is_example == is_example);
            chosen.flat_map(|sites| &sites.rust_files).map(|file| &*file.path).collect()
        };
        let mut build = Self {
            units: units.iter().map(|unit| &*unit.unit).collect(),
            functions: BTreeMap::new(),
            uncompiled,
            rules,
            example_files: &files(true) - &files(false),
        };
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
            for call in unit.calls.iter().filter(|call| !call.is_lowered || rules.count_as_call(&call.callee)) {
                let is_for_linker = unit.unit.uses_lto && call.callee != INDIRECT && !defined.contains(&*call.callee);
                let is_callback = call.is_inlined || call.callee == INDIRECT || own.contains(&*call.callee);
                let is_library_work = call.is_by_library && !is_callback;
                let function = build.function(&call.site);
                function
                    .hot_lines
                    .extend((call.is_by_library && call.is_in_loop && !is_library_work).then(|| call.site.line()));
                let site = function.calls.entry((call.site.clone(), callee_word(&call.callee))).or_default();
                site.copies.extend((!is_library_work).then_some(call));
                let is_followed = call.is_followed && (rules > Rules::V0_6 || !call.is_guessed_cold);
                if call.is_inlined || !is_followed || (is_for_linker && !call.is_lowered) {
                    continue;
                }
                let runs_in_loop = call.is_in_loop || is_hot(&call.host) || is_in_unrolled_loop(&call.site);
                if !is_library_work {
                    site.real.push((call, runs_in_loop));
                } else if runs_in_loop && !manages_memory(call) {
                    function.library_work.entry(callee_word(&call.callee)).or_default().push(call);
                }
            }
        }
        build.follow_gcc_inlining();
        build.take_marks_from_hosts(&addressed);
        build
    }

    /// A function's lines are also in each caller that inlines it, whose marks are not its own.
    fn take_marks_from_hosts(&mut self, addressed: &HashSet<*const Host>) {
        for (region, function) in &mut self.functions {
            let mut seen = HashSet::default();
            let hosts = function.lines.values().flatten().map(|line| &line.host);
            let is_addressed = |host| addressed.contains(&Arc::as_ptr(host));
            for host in hosts.filter(|host| host.is_marked_cold || is_addressed(host)) {
                let is_its_name = |name: &String| callee_word(name) == last_word(&region.function_name());
                if seen.insert(Arc::as_ptr(host)) && (is_its_name(&host.symbol) || is_its_name(&host.called_as)) {
                    function.is_addressed |= is_addressed(host);
                    function.is_marked_cold |= host.is_marked_cold;
                }
            }
        }
    }

    /// gcc's code does not say what a statement was inlined through, so an inlined call's line may have none.
    fn follow_gcc_inlining(&mut self) {
        let mut hot_callees = BTreeSet::new();
        loop {
            let known = hot_callees.len();
            for (region, function) in &mut self.functions {
                let is_called_in_loop = hot_callees.contains(last_word(&region.function_name()));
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
        let function =
            if self.rules <= Rules::V0_7 && place.is_named_by_macro() { place.line() } else { place.function() };
        self.functions.entry(function).or_insert_with_key(|function| {
            let written = function.loops();
            FunctionSites {
                loops: written.iter().map(|found| (function.with(found.tokens.clone()), Vec::new())).collect(),
                ..Default::default()
            }
        })
    }
}

fn own_hosts<'u>(units: &[&'u UnitSites]) -> impl Iterator<Item = &'u Arc<Host>> {
    units.iter().flat_map(|unit| &unit.hosts).filter(|host| host.is_own)
}

/// The source names a callee by one word, so it is known only if no other symbol has that word.
fn called_from_uncompiled_loops<'u>(units: &[&'u UnitSites], uncompiled: &[Region]) -> Vec<&'u str> {
    let names = uncompiled::names_called_in_loops(uncompiled);
    if names.is_empty() {
        return Vec::new();
    }
    let mut by_word: HashMap<String, Vec<&str>> = HashMap::default();
    for symbol in BTreeSet::from_iter(own_hosts(units).map(|host| &*host.symbol)) {
        by_word.entry(callee_word(symbol)).or_default().push(symbol);
    }
    names.into_iter().filter_map(|name| by_word.remove(name)).filter(|found| found.len() == 1).flatten().collect()
}
