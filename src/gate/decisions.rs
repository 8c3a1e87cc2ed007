//! A build's optimization decisions, counted in a way that survives moved lines, rewording and duplicates.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use num_integer::Integer;

use crate::remarks::decision::{Decision, Explanations, decision_pass};
use crate::remarks::names::Symbol;
use crate::remarks::passes::INLINE;
use crate::remarks::{Dialect, Kind, Record};

/// Starts the scope of a remark that names no function.
pub const BY_FILE: &str = "file:";

/// What a decision is about. Names are demangled, which also drops Rust's changing hashes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub pass: String,
    /// The function, or `file:NAME` for text that names none.
    pub scope: String,
    /// The callee for inlining, and otherwise empty.
    pub target: String,
}

impl Subject {
    pub fn is_by_file(&self) -> bool {
        self.scope.starts_with(BY_FILE)
    }
}

/// File, line and column; all empty without debug information.
pub type Site = (String, u32, u32);

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// One site can stand for several loops, as in a macro or an inlined function.
    pub times: usize,
    /// For a miss, the compiler's.
    pub reason: String,
}

pub type Sites = BTreeMap<Site, Seen>;

pub fn count(sites: &Sites) -> usize {
    sites.values().map(|seen| seen.times).sum()
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub passed: Sites,
    pub missed: Sites,
}

/// One file of a build's remarks.
#[derive(Default)]
pub struct Unit {
    /// Below the folder that was named.
    pub path: PathBuf,
    pub is_empty: bool,
    /// The passes that made any remark.
    pub passes: HashSet<String>,
}

#[derive(Default)]
pub struct Decisions {
    pub tallies: BTreeMap<Subject, Tally>,
    pub units: Vec<Unit>,
    /// Every function that some remark is about, with the first unit that has one.
    pub functions: HashMap<String, usize>,
    /// Whether missed optimizations are known to have been asked for.
    pub reports_misses: bool,
    /// A baseline lists only some of the functions.
    pub is_baseline: bool,
    pub explanations: Explanations,
}

impl Decisions {
    /// The records that follow are from this file.
    pub fn start_unit(&mut self, path: PathBuf) {
        self.units.push(Unit { path, is_empty: true, passes: HashSet::default() });
    }

    pub fn add(&mut self, record: &Record) {
        if self.units.is_empty() {
            self.start_unit(PathBuf::new());
        }
        let number = self.units.len() - 1;
        let unit = &mut self.units[number];
        unit.is_empty = false;
        self.reports_misses |= record.dialect == Dialect::Serialized || record.kind == Some(Kind::Missed);
        let function = record.function().map(|symbol| Symbol::parse(symbol).readable.clone());
        if let Some(function) = function.as_ref().filter(|function| !self.functions.contains_key(*function)) {
            self.functions.insert(function.to_string(), number);
        }
        let Some(pass) = decision_pass(record) else { return };
        // Forced inlining happens in an unoptimized build too.
        if !unit.passes.contains(pass) && record.name() != Some("AlwaysInline") {
            unit.passes.insert(pass.into());
        }
        let reasons = self.explanations.follow(record);
        let Some(Decision { is_made: optimized, .. }) = Decision::of(record) else { return };
        let site = record.location().map_or_else(Site::default, |at| (at.file.into(), at.line, at.column));
        let scope = function.unwrap_or_else(|| format!("{BY_FILE}{}", crate::remarks::paths::file_name(&site.0)));
        let target = record
            .argument("Callee")
            .filter(|_| pass == INLINE)
            .map(|symbol| Symbol::parse(symbol).readable.clone())
            .unwrap_or_default();
        let tally = self.tallies.entry(Subject { pass: pass.into(), scope, target }).or_default();
        let first = || Seen { times: 0, reason: if optimized { String::new() } else { reason(record, &reasons) } };
        if optimized { &mut tally.passed } else { &mut tally.missed }.entry(site).or_insert_with(first).times += 1;
    }

    /// Takes out duplicates. Where a site has both successes and misses, their ratio is kept, which duplicates leave alone.
    pub fn finish(mut self) -> Self {
        for (subject, Tally { passed, missed }) in &mut self.tallies {
            if subject.pass == INLINE {
                // The inliner may refuse a call and take it later. With no locations, they may be different calls.
                missed.retain(|site, _| site.0.is_empty() || !passed.contains_key(site));
            }
            missed.iter_mut().filter(|(site, _)| !passed.contains_key(site)).for_each(|(_, seen)| seen.times = 1);
            for (site, made) in passed {
                let refused = missed.get_mut(site);
                let common = made.times.gcd(&refused.as_ref().map_or(0, |seen| seen.times));
                refused.into_iter().chain([made]).for_each(|seen| seen.times /= common);
            }
        }
        self
    }

    pub fn has_pass(&self, pass: &str) -> bool {
        self.units.iter().any(|unit| unit.passes.contains(pass))
    }
}

fn reason(missed: &Record, reasons: &[String]) -> String {
    match missed.argument("Reason") {
        Some(reason) => reason.into(),
        None if reasons.is_empty() => {
            let message = missed.readable_message();
            message.split_once(" because ").map_or(&*message, |(_, cause)| cause).into()
        }
        None => reasons.join("; "),
    }
}
