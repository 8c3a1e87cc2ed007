//! A project's guarded sites: all that a baseline holds of it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::fast_path::Branches;
use super::guarded_call::{CallState, GuardedCall};
use super::guarded_loop::{GuardedLoop, is_vectorized};
use super::handover::{Handover, handovers};
use super::sketch::{Features, Mark, Sketch};
use crate::project::Compiled;
use crate::remarks::passes::{INLINE, SLP, VECTORIZE};
use crate::remarks::{Kind, Record};
use crate::sites::{Build, FunctionSites, LineCopy, Region, Rules, Work, innermost_loop};

#[derive(Debug, Default)]
pub struct GuardedFunction {
    pub file: String,
    pub name: String,
    pub parameters: Mark,
    pub loops: Vec<GuardedLoop>,
    /// The shapes of its other loops, so that none is mistaken for a vectorized one that broke.
    pub scalar_loops: Vec<Mark>,
    pub handovers: Vec<Handover>,
    /// For each callee, its calls in order.
    pub calls: BTreeMap<String, Vec<GuardedCall>>,
    /// The callees of the real calls that a library's inlined code makes for its loops.
    pub library_work: BTreeSet<Mark>,
    /// The shapes of the lines outside vector loops whose arithmetic is packed into vectors, one for each line.
    pub packed_lines: Vec<Mark>,
    /// The names of the functions that hold a copy of those lines, if there are several.
    pub packed_copies: BTreeSet<Mark>,
    pub packed_sketch: Sketch,
    /// Whether it has no loop, and most of its work is packed, in its own lines or in what they inline.
    pub is_packed: bool,
    /// Whether it has vector code, and a pointer may lead to it.
    pub is_addressed: bool,
    /// Of the lines that run in a loop.
    pub sketch: Sketch,
    /// How many tokens those lines have.
    pub size: usize,
}

impl GuardedFunction {
    pub fn loop_count(&self) -> usize {
        self.loops.len() + self.scalar_loops.len()
    }

    pub fn has_vectors(&self) -> bool {
        self.is_packed || !self.loops.is_empty() || !self.packed_lines.is_empty()
    }

    pub fn real_callees(&self) -> impl Iterator<Item = &str> {
        self.calls
            .iter()
            .filter(|(_, calls)| calls.iter().any(|call| call.state.is_real()))
            .map(|(callee, _)| &**callee)
    }

    /// `None` unless it makes just one call that is never inlined.
    pub fn only_real_callee(&self) -> Option<&str> {
        let calls = self.calls.iter().flat_map(|(callee, calls)| calls.iter().map(move |call| (callee, call.state)));
        let mut real = calls.filter(|(_, state)| state.is_real());
        match (real.next(), real.next()) {
            (Some((callee, CallState::Real)), None) => Some(callee),
            _ => None,
        }
    }

    pub fn has_loop(&self, shape: Mark) -> bool {
        self.scalar_loops.contains(&shape) || self.loops.iter().any(|found| found.shape == shape)
    }
}

#[derive(Debug, Default)]
pub struct Guarded {
    /// Each compiler with its target, and the options that choose a processor or keep it from optimizing.
    pub compilers: BTreeSet<(String, String)>,
    /// Whether calls outside loops are guarded too.
    pub has_all_calls: bool,
    pub rules: Rules,
    pub functions: Vec<GuardedFunction>,
}

pub fn compiler_of(unit: &Compiled) -> (String, String) {
    let options = format!("{} {}", unit.target_options, unit.handicap.as_deref().unwrap_or_default());
    (unit.compiler.clone(), options.trim().into())
}

pub fn parameters(function: &Region) -> Mark {
    let tokens = function.tokens();
    let list = tokens
        .iter()
        .position(|token| &*token.text == "(")
        .and_then(|open| function.file.tokens.get(function.range.start + open..tokens[open].end));
    Mark::of_tokens(list.unwrap_or_default())
}

pub fn hot_features(sites: &FunctionSites) -> Features {
    Features::of(sites.hot_lines.iter().map(Region::tokens))
}

pub fn hot_size(sites: &FunctionSites) -> usize {
    sites.hot_lines.iter().map(|line| line.range.len()).sum()
}

/// A crate's examples and benchmarks are built for the generic code that they instantiate. Only `--where` takes theirs.
pub fn is_compared(function: &Region, build: &Build, has_all_calls: bool) -> bool {
    has_all_calls || !build.example_files.contains(&*function.file.path)
}

fn are_stores_packed(copies: impl Iterator<Item = Work>, rules: Rules) -> bool {
    let mut storing = copies.filter(|stores| !stores.is_empty()).peekable();
    let is_packed = |stores: Work| stores.packed > stores.scalar && (rules > Rules::V0_9 || stores.is_mostly_packed());
    storing.peek().is_some() && storing.all(is_packed)
}

/// The lines whose arithmetic is packed. One that only moves values counts if it runs in a loop, or if its function does
/// nothing else.
pub fn packed_lines(sites: &FunctionSites, rules: Rules) -> impl Iterator<Item = Region> {
    let is_only_moving = sites.calls.is_empty()
        && sites.lines.values().flatten().all(|copy| !copy.has_arithmetic && copy.stores.scalar == 0);
    let is_in_vector_loop = |line: &Region| {
        sites.loops.iter().any(|(site, copies)| {
            copies.iter().any(|copy| copy.is_by_vectorizer && !copy.is_unrolled) && site.overlaps(line)
        })
    };
    let packed = sites.lines.iter().filter(move |(line, copies)| {
        let copies = copies.iter().filter(|copy| !copy.is_in_vector_loop);
        match copies.clone().any(|copy| copy.has_arithmetic) {
            true => copies.filter(|copy| copy.has_arithmetic).all(|copy| copy.width.is_some()),
            false => {
                // A struct's stores all have the line that opens it, such as `Self {`, whatever its fields do.
                let only_opens = line.range.len() <= 2;
                !only_opens
                    && (is_only_moving || sites.hot_lines.contains(line))
                    && are_stores_packed(copies.map(|copy| copy.stores), rules)
            }
        }
    });
    let packed = packed.map(|(line, _)| line.clone()).filter(move |line| !is_in_vector_loop(line));
    // The start of an unrolled loop still names its work when the body is rewritten.
    packed.flat_map(|line| {
        let around = innermost_loop(&line).filter(|around| sites.loops.get(around).is_some_and(Vec::is_empty));
        around.map(|around| around.line()).into_iter().chain([line])
    })
}

fn packed_copies(sites: &FunctionSites, packed: &BTreeSet<Region>) -> BTreeSet<Mark> {
    let copies = packed.iter().filter_map(|line| sites.lines.get(line)).flatten();
    let copies = copies.filter(|copy| copy.width.is_some() || copy.stores.packed > 0);
    let hosts: HashMap<_, _> = copies.map(|copy| (&copy.host.symbol, &copy.host)).collect();
    if hosts.len() > 1 { hosts.values().map(|host| Mark::of(&host.name())).collect() } else { BTreeSet::new() }
}

impl Guarded {
    /// With `select`, only the sites that it takes are guarded, and calls outside loops are among them.
    pub fn of(build: &Build, mut select: Option<&mut dyn FnMut(&Record) -> bool>) -> Self {
        let has_all_calls = select.is_some();
        let mut guarded = Self {
            compilers: build.units.iter().map(|unit| compiler_of(unit)).collect(),
            has_all_calls,
            rules: Rules::Current,
            functions: Vec::new(),
        };
        let branches = Branches::of(build);
        let general_loops = branches.general_loops();
        for (region, sites) in build.functions.iter().filter(|(region, _)| is_compared(region, build, has_all_calls)) {
            let name = region.function_name();
            let mut is_selected = |pass, remark, place: &Region, arguments: &[(&str, String)]| {
                select.as_mut().is_none_or(|select| {
                    select(&Record::stated(Kind::Passed, pass, remark, &name, place.location(), arguments))
                })
            };
            let mut function = GuardedFunction {
                file: region.file.path.clone(),
                name: name.clone(),
                parameters: parameters(region),
                handovers: handovers(region, sites, &branches.callees),
                ..Default::default()
            };
            for (site, copies) in &sites.loops {
                let (pass, remark) =
                    if is_vectorized(copies) { (VECTORIZE, "Vectorized") } else { (SLP, "VectorizedList") };
                let guarded_loop = GuardedLoop::of(site, sites, &branches.callees, general_loops.get(site).copied())
                    .filter(|found| {
                        let narrowest = found.copies.iter().filter_map(|(_, width)| *width).min();
                        let argument = narrowest.map(|width| ("VectorizationFactor", width.to_string()));
                        is_selected(pass, remark, site, argument.as_slice())
                    });
                match guarded_loop {
                    Some(found) => function.loops.push(found),
                    None => function.scalar_loops.push(Mark::of_shape(site.tokens())),
                }
            }
            let mut has_selected_call = false;
            for ((place, word), site) in &sites.calls {
                let Some(state) = CallState::of(place, site, sites, has_all_calls) else { continue };
                let callee = site.copies.last().map_or(word, |copy| &copy.callee);
                let is_guarded =
                    is_selected(INLINE, "Inlined", place, &[("Callee", callee.clone()), ("Caller", name.clone())]);
                has_selected_call |= is_guarded;
                let call = GuardedCall::of(place, site, state);
                let call = if is_guarded { call } else { GuardedCall { state: CallState::Real, copies: None, ..call } };
                function.calls.entry(word.clone()).or_default().push(call);
            }
            let is_own_work = |line: &Region| {
                let in_library = |copy: &&LineCopy| copy.width.is_some() && copy.work.packed == 0;
                !sites.lines.get(line).is_some_and(|copies| copies.iter().all(in_library))
            };
            function.is_packed =
                !sites.has_loop() && sites.is_mostly_packed() && is_selected(SLP, "VectorizedList", region, &[]);
            let packed: BTreeSet<_> = packed_lines(sites, Rules::Current)
                .filter(|line| is_own_work(line) && is_selected(SLP, "VectorizedList", line, &[]))
                .collect();
            function.packed_sketch = Features::of(packed.iter().map(Region::tokens)).sketch();
            function.packed_lines = packed.iter().map(|line| Mark::of_shape(line.tokens())).collect();
            function.packed_lines.sort();
            function.packed_copies = packed_copies(sites, &packed);
            function.library_work = sites.library_work.keys().map(|word| Mark::of(word)).collect();
            function.is_addressed = sites.is_addressed && function.has_vectors();
            let has_sites = has_selected_call || function.has_vectors();
            let has_work = sites.has_loop() || !function.library_work.is_empty();
            if has_sites || (has_work && is_selected(INLINE, "Inlined", region, &[])) {
                (function.sketch, function.size) = (hot_features(sites).sketch(), hot_size(sites));
                guarded.functions.push(function);
            }
        }
        guarded.functions.sort_by(|a, b| (&a.file, &a.name).cmp(&(&b.file, &b.name)));
        guarded
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }
}
