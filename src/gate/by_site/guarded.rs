//! A project's guarded sites: all that a baseline holds of it.

use std::collections::{BTreeMap, BTreeSet};

use super::sketch::{Features, Mark, Sketch};
use crate::project::Compiled;
use crate::remarks::decision::Width;
use crate::remarks::passes::{INLINE, SLP, VECTORIZE};
use crate::remarks::{Kind, Record};
use crate::sites::{Build, CallSite, FunctionSites, INDIRECT, LineCopy, LoopCopy, Region, innermost_loop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    Inlined,
    /// A library's function was inlined. Which of those a loop uses changes with any edit.
    LibraryInlined,
    /// Its copies in loops are inlined, and some others are real.
    InlinedInLoops,
    /// Some copies are inlined, and some are real.
    Mixed,
    Real,
}

impl CallState {
    pub fn is_real(self) -> bool {
        matches!(self, Self::Mixed | Self::Real)
    }
}

#[derive(Debug, Default)]
pub struct GuardedLoop {
    /// How it starts, for people.
    pub text: String,
    /// Whether its vectors come from intrinsics or from packed statements, and not from the loop vectorizer.
    pub is_packed: bool,
    /// Each copy's name and width.
    pub copies: Vec<(Mark, Option<Width>)>,
    pub shape: Mark,
    pub sketch: Sketch,
}

#[derive(Debug, Default)]
pub struct GuardedFunction {
    pub file: String,
    pub name: String,
    pub parameters: Mark,
    pub loops: Vec<GuardedLoop>,
    /// The shapes of its other loops, so that none is mistaken for a vectorized one that broke.
    pub scalar_loops: Vec<Mark>,
    /// For each callee, its calls in order.
    pub calls: BTreeMap<String, Vec<CallState>>,
    /// The line of each indirect call, in a loop or not. Such calls have no names to tell them apart.
    pub indirect_lines: Vec<Mark>,
    /// The shapes of the lines outside vector loops whose arithmetic is packed into vectors.
    pub packed_lines: Vec<Mark>,
    pub packed_sketch: Sketch,
    /// Whether it has no loop, and most of its work is packed, in its own lines or in what they inline.
    pub is_packed: bool,
    /// Of the lines that run in a loop.
    pub sketch: Sketch,
    /// How many tokens those lines have.
    pub size: usize,
}

impl GuardedFunction {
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
    /// Whether it has the calls that a library makes for the project. A baseline from before 0.6.0 lacks some.
    pub has_callbacks: bool,
    pub functions: Vec<GuardedFunction>,
}

pub fn compiler_of(unit: &Compiled) -> (String, String) {
    let options = format!("{} {}", unit.target_options, unit.handicap.as_deref().unwrap_or_default());
    (unit.compiler.clone(), options.trim().into())
}

/// A loop's features, less those of the loops inside it.
pub fn loop_features(site: &Region) -> Features {
    let (mut pieces, mut from) = (Vec::new(), site.range.start);
    for inner in site.loops().iter().filter(|inner| inner.tokens != site.range) {
        pieces.extend(site.file.tokens.get(from..inner.tokens.start));
        from = from.max(inner.tokens.end);
    }
    Features::of(pieces.into_iter().chain(site.file.tokens.get(from..site.range.end)))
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

/// `None` for a call that is not guarded.
pub fn call_state(place: &Region, site: &CallSite, function: &FunctionSites, has_all_calls: bool) -> Option<CallState> {
    let mut inlined = site.copies.iter().filter(|copy| copy.is_inlined && copy.is_followed).peekable();
    if site.real.iter().any(|(_, is_hot)| *is_hot || has_all_calls) {
        return Some(if inlined.any(|copy| !copy.is_to_library) { CallState::Mixed } else { CallState::Real });
    }
    inlined.peek().filter(|_| has_all_calls || function.hot_lines.contains(&place.line()))?;
    let is_library = inlined.any(|copy| copy.is_to_library);
    Some(match (is_library, site.real.is_empty()) {
        (true, _) => CallState::LibraryInlined,
        (false, true) => CallState::Inlined,
        (false, false) => CallState::InlinedInLoops,
    })
}

/// A crate's examples and benchmarks are built for the generic code that they instantiate. Only `--where` takes theirs.
pub fn is_compared(function: &Region, build: &Build, has_all_calls: bool) -> bool {
    has_all_calls || !build.example_files.contains(&*function.file.path)
}

pub fn is_vectorized(copies: &[&LoopCopy]) -> bool {
    copies.iter().any(|copy| copy.is_by_vectorizer)
}

/// Where the vectorizer has taken some copies of a loop, only those are guarded.
fn guarded_width(copy: &LoopCopy, all: &[&LoopCopy]) -> Option<Width> {
    if is_vectorized(all) { copy.width.filter(|_| copy.is_by_vectorizer) } else { copy.packed_width }
}

pub fn packed_lines(sites: &FunctionSites) -> impl Iterator<Item = Region> {
    let is_in_vector_loop = |line: &Region| {
        sites.loops.iter().any(|(site, copies)| {
            copies.iter().any(|copy| copy.is_by_vectorizer && !copy.is_unrolled) && site.overlaps(line)
        })
    };
    let packed = sites.lines.iter().filter(|(_, copies)| {
        let mut working = copies.iter().filter(|copy| copy.has_arithmetic && !copy.is_in_vector_loop).peekable();
        working.peek().is_some() && working.all(|copy| copy.width.is_some())
    });
    let packed = packed.map(|(line, _)| line.clone()).filter(move |line| !is_in_vector_loop(line));
    // The start of an unrolled loop still names its work when the body is rewritten.
    packed.flat_map(|line| {
        let around = innermost_loop(&line).filter(|around| sites.loops.get(around).is_some_and(Vec::is_empty));
        around.map(|around| around.line()).into_iter().chain([line])
    })
}

impl Guarded {
    /// With `select`, only the sites that it takes are guarded, and calls outside loops are among them.
    pub fn of(build: &Build, mut select: Option<&mut dyn FnMut(&Record) -> bool>) -> Self {
        let has_all_calls = select.is_some();
        let mut guarded = Self {
            compilers: build.units.iter().map(|unit| compiler_of(unit)).collect(),
            has_all_calls,
            has_callbacks: true,
            functions: Vec::new(),
        };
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
                ..Default::default()
            };
            for (site, copies) in &sites.loops {
                let narrowest = copies
                    .iter()
                    .filter_map(|copy| guarded_width(copy, copies))
                    .min()
                    .map(|width| ("VectorizationFactor", width.to_string()));
                let (pass, remark) =
                    if is_vectorized(copies) { (VECTORIZE, "Vectorized") } else { (SLP, "VectorizedList") };
                if narrowest.is_some() && is_selected(pass, remark, site, narrowest.as_slice()) {
                    function.loops.push(GuardedLoop::of(site, copies));
                } else {
                    function.scalar_loops.push(Mark::of_shape(site.tokens()));
                }
            }
            let mut has_selected_call = false;
            for ((place, word), site) in &sites.calls {
                function.indirect_lines.extend((word == INDIRECT).then(|| Mark::of_tokens(place.line().tokens())));
                let Some(state) = call_state(place, site, sites, has_all_calls) else { continue };
                let callee = site.copies.last().map_or(word, |copy| &copy.callee);
                let is_guarded =
                    is_selected(INLINE, "Inlined", place, &[("Callee", callee.clone()), ("Caller", name.clone())]);
                has_selected_call |= is_guarded;
                function.calls.entry(word.clone()).or_default().push(if is_guarded { state } else { CallState::Real });
            }
            let is_own_work = |line: &Region| {
                let in_library = |copy: &&LineCopy| copy.width.is_some() && copy.work.packed == 0;
                !sites.lines.get(line).is_some_and(|copies| copies.iter().all(in_library))
            };
            function.is_packed =
                !sites.has_loop() && sites.is_mostly_packed() && is_selected(SLP, "VectorizedList", region, &[]);
            let packed: Vec<_> = packed_lines(sites)
                .filter(|line| is_own_work(line) && is_selected(SLP, "VectorizedList", line, &[]))
                .collect();
            function.packed_sketch = Features::of(packed.iter().map(Region::tokens)).sketch();
            function.packed_lines =
                packed.iter().map(|line| Mark::of_shape(line.tokens())).collect::<BTreeSet<_>>().into_iter().collect();
            let has_sites = has_selected_call
                || function.is_packed
                || !function.loops.is_empty()
                || !function.packed_lines.is_empty();
            if has_sites || (sites.has_loop() && is_selected(INLINE, "Inlined", region, &[])) {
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

impl GuardedLoop {
    fn of(site: &Region, copies: &[&LoopCopy]) -> Self {
        let is_packed = !is_vectorized(copies);
        let mut copies: Vec<_> =
            copies.iter().map(|copy| (Mark::of(&copy.name), guarded_width(copy, copies))).collect();
        copies.sort();
        Self {
            text: site.excerpt(),
            is_packed,
            copies,
            shape: Mark::of_shape(site.tokens()),
            sketch: loop_features(site).sketch(),
        }
    }
}
