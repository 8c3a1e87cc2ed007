//! A build's optimization decisions, counted in a way that survives moved lines, rewording and duplicates.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use foldhash::HashSet;

use super::names::readable;
use super::record::{Dialect, Kind, Record};

pub const INLINE: &str = "inline";
pub const VECTORIZE: &str = "loop-vectorize";
/// How many of the analyses before a missed optimization are kept as its reason.
const REASONS: usize = 4;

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
        self.scope.starts_with("file:")
    }
}

/// File, line and column; all empty without debug information.
pub type Site = (String, u32, u32);

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub passed: BTreeMap<Site, String>,
    /// Each with the compiler's reason.
    pub missed: BTreeMap<Site, String>,
}

#[derive(Default)]
pub struct Decisions {
    pub tallies: BTreeMap<Subject, Tally>,
    /// Every function that some remark is about.
    pub functions: HashSet<String>,
    /// The passes that made any remark.
    pub passes: HashSet<String>,
    /// Whether missed optimizations are known to have been asked for.
    pub reports_misses: bool,
    pub records: usize,
    /// A baseline lists only some of the functions.
    pub is_baseline: bool,
    pub(super) explanations: Explanations,
}

/// Gathers the vectorizer's analyses, which say why before its bare "loop not vectorized".
#[derive(Default)]
pub struct Explanations(Vec<Record>);

impl Explanations {
    /// Takes each record in turn, and returns the reasons for one that is a missed loop.
    pub fn follow(&mut self, record: &Record) -> Vec<String> {
        if decision_pass(record) != Some(VECTORIZE) {
            return Vec::new();
        }
        if was_optimized(record).is_none() {
            self.0.retain(|earlier| earlier.function() == record.function());
            self.0.extend((self.0.len() < REASONS).then(|| record.clone()));
            return Vec::new();
        }
        let analyses =
            self.0.drain(..).filter(|analysis| analysis.explains(record) && record.kind == Some(Kind::Missed));
        let mut reasons: Vec<String> = analyses
            .map(|analysis| analysis.readable_message().trim_start_matches("loop not vectorized: ").into())
            .collect();
        reasons.dedup();
        reasons
    }
}

/// The pass that a record's decision is filed under. All inliners count as one.
pub fn decision_pass(record: &Record) -> Option<&str> {
    match record.pass()? {
        "sample-profile-inline" | "always-inline" | "module-inline" => Some(INLINE),
        "transform-warning" if record.message().starts_with("loop not vectorized") => Some(VECTORIZE),
        // Its remarks are the working of a decision that `inline` then reports.
        "inline-cost" => None,
        pass => Some(pass),
    }
}

/// Whether the record reports an optimization made, or one missed. A loop that was only interleaved is a miss.
pub fn was_optimized(record: &Record) -> Option<bool> {
    match record.kind? {
        Kind::Passed => Some(record.name() != Some("Interleaved")),
        Kind::Missed if record.name().is_some_and(|name| name.starts_with("Interleaving")) => None,
        Kind::Missed | Kind::Failure => Some(false),
        Kind::Analysis => None,
    }
}

impl Decisions {
    pub fn add(&mut self, record: &Record) {
        self.records += 1;
        self.reports_misses |= record.dialect == Dialect::Serialized || record.kind == Some(Kind::Missed);
        let function = record.function().map(readable);
        if let Some(function) = function.as_ref().filter(|function| !self.functions.contains(&***function)) {
            self.functions.insert(function.to_string());
        }
        let Some(pass) = decision_pass(record) else { return };
        if !self.passes.contains(pass) {
            self.passes.insert(pass.into());
        }
        let reasons = self.explanations.follow(record);
        let Some(optimized) = was_optimized(record) else { return };
        let site = record.location().map_or_else(Site::default, |at| (at.file.into(), at.line, at.column));
        let scope =
            function.map_or_else(|| format!("file:{}", site.0.rsplit('/').next().unwrap_or_default()), String::from);
        let target = record.argument("Callee").filter(|_| pass == INLINE).map(readable).unwrap_or_default().into();
        let tally = self.tallies.entry(Subject { pass: pass.into(), scope, target }).or_default();
        if let Entry::Vacant(slot) = if optimized { &mut tally.passed } else { &mut tally.missed }.entry(site) {
            slot.insert(if optimized { String::new() } else { reason(record, &reasons) });
        }
    }

    /// Settles the sites that have both a success and a miss.
    pub fn finish(mut self) -> Self {
        for (subject, Tally { passed, missed }) in &mut self.tallies {
            if subject.pass == INLINE {
                // The inliner may refuse a call and take it later. With no locations, they may be different calls.
                missed.retain(|site, _| site.0.is_empty() || !passed.contains_key(site));
            }
            // Here one site stands for many, as every Rust `for` loop is in `range.rs`, so a miss must show.
            passed.retain(|site, _| !((subject.is_by_file() || site.0.is_empty()) && missed.contains_key(site)));
        }
        self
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
