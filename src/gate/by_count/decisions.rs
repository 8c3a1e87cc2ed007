//! The decisions in a build's remark files, packed tightly enough for many millions.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use num_integer::Integer;
use rayon::prelude::*;

use crate::remarks::decision::{Decision, Explanations, Width, decision_pass, is_cold_call, reason};
use crate::remarks::names::{Symbol, without_closure_numbers};
use crate::remarks::passes::{INLINE, VECTORIZE, is_bookkeeping};
use crate::remarks::{Dialect, Kind, Record, paths};

/// Starts the scope of a remark that names no function.
pub const BY_FILE: &str = "file:";
/// Names repeat in runs, so a short memory of them saves most of the space.
const REMEMBERED_NAMES: usize = 1 << 14;

/// What a decision is about. Names are demangled, which also drops Rust's changing hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject<'a> {
    pub pass: &'a str,
    /// The function, or `file:NAME` for text that names none.
    pub scope: &'a str,
    /// The callee for inlining, and otherwise empty.
    pub target: &'a str,
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Subject<'_> {
    pub fn key(&self) -> u64 {
        hash((self.pass, without_closure_numbers(self.scope), without_closure_numbers(self.target)))
    }

    /// Leaves out parameters, template arguments and the scheme of mangling.
    pub fn loose_key(&self) -> u64 {
        hash((self.pass, bare(self.scope), bare(self.target)))
    }

    pub fn is_by_file(&self) -> bool {
        self.scope.starts_with(BY_FILE)
    }
}

pub fn bare(name: &str) -> String {
    if name.starts_with(BY_FILE) { name.into() } else { Symbol::parse(name).name.bare() }
}

/// Where a name starts in its unit's text.
type NameId = u32;

#[derive(Clone, Copy)]
pub struct DecisionRow {
    key: u64,
    unit: u32,
    /// Pass, scope and target.
    subject: [NameId; 3],
    file: NameId,
    line: u32,
    column: u32,
    /// A miss's reason, or a success's width.
    detail: NameId,
    is_made: bool,
}

/// One file of a build's remarks.
#[derive(Default)]
pub struct Unit {
    /// Below the folder that was named, and as it was opened.
    pub name: String,
    pub path: PathBuf,
    pub is_empty: bool,
    /// The passes that made any remark, apart from those that also do so in an unoptimized build.
    pub passes: BTreeSet<String>,
    /// The files that its remarks are in.
    pub sources: BTreeSet<String>,
    /// Whether missed optimizations are known to have been asked for.
    pub reports_misses: bool,
    /// The hash of the bare name of each function that some remark is about.
    functions: Vec<u64>,
    /// Each ends with a newline.
    names: String,
}

#[derive(Default)]
pub struct UnitReader {
    unit: Unit,
    rows: Vec<DecisionRow>,
    has_all_passes: bool,
    recent: HashMap<u64, NameId>,
    last_function: String,
    explanations: Explanations,
}

impl UnitReader {
    pub fn new(name: String, path: PathBuf, has_all_passes: bool) -> Self {
        Self { unit: Unit { name, path, is_empty: true, ..Unit::default() }, has_all_passes, ..Self::default() }
    }

    pub fn add(&mut self, record: &Record) {
        self.survey(record);
        let reasons = self.explanations.follow(record);
        let Some(decision) = Decision::of(record) else { return };
        if !(self.has_all_passes || [INLINE, VECTORIZE].contains(&decision.pass))
            || (!decision.is_made && is_cold_call(record))
        {
            return;
        }
        let (file, line, column) = record.location().map_or(("", 0, 0), |at| (at.file, at.line, at.column));
        let readable = |symbol| Symbol::parse(symbol).readable.clone();
        let scope = record.function().map_or_else(|| format!("{BY_FILE}{}", paths::file_name(file)), readable);
        let target = decision.callee.map(readable).unwrap_or_default();
        let subject = Subject { pass: decision.pass, scope: &scope, target: &target };
        let width = || decision.width.map(|width| width.to_string()).unwrap_or_default();
        let row = DecisionRow {
            key: subject.key(),
            unit: 0,
            subject: [subject.pass, subject.scope, subject.target].map(|name| self.store(name)),
            file: self.store(file),
            line,
            column,
            detail: self.store(&if decision.is_made { width() } else { reason(record, &reasons) }),
            is_made: decision.is_made,
        };
        self.rows.push(row);
    }

    fn survey(&mut self, record: &Record) {
        let unit = &mut self.unit;
        unit.is_empty = false;
        unit.reports_misses |= record.dialect == Dialect::Serialized || record.kind == Some(Kind::Missed);
        if let Some(function) = record.function().filter(|function| *function != self.last_function) {
            function.clone_into(&mut self.last_function);
            unit.functions.push(hash(bare(function)));
        }
        let pass = decision_pass(record).filter(|pass| !is_bookkeeping(pass) && record.name() != Some("AlwaysInline"));
        for (known, name) in [(&mut unit.passes, pass), (&mut unit.sources, record.location().map(|at| at.file))] {
            if let Some(name) = name.filter(|name| !known.contains(*name)) {
                known.insert(name.into());
            }
        }
    }

    fn store(&mut self, name: &str) -> NameId {
        if self.recent.len() == REMEMBERED_NAMES {
            self.recent.clear();
        }
        *self.recent.entry(hash(name)).or_insert_with(|| {
            let start = self.unit.names.len() as NameId;
            self.unit
                .names
                .extend(name.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).chain(['\n']));
            start
        })
    }
}

/// What became of the copies of one call or loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub made: usize,
    pub missed: usize,
    /// The narrowest.
    pub width: Option<Width>,
}

pub struct Site<'d> {
    /// Empty without debug information.
    pub location: Option<String>,
    pub tally: Tally,
    pub reason: &'d str,
}

pub struct Decisions {
    pub units: Vec<Unit>,
    /// In order of their keys.
    rows: Vec<DecisionRow>,
    /// Each function's hash, in order, with a unit that has it.
    functions: Vec<(u64, u32)>,
}

impl Decisions {
    pub fn new(readers: Vec<UnitReader>) -> Self {
        let mut all = Self { units: Vec::new(), rows: Vec::new(), functions: Vec::new() };
        for (UnitReader { mut unit, mut rows, .. }, number) in readers.into_iter().zip(0..) {
            rows.iter_mut().for_each(|row| row.unit = number);
            if all.rows.is_empty() {
                all.rows = rows
            } else {
                all.rows.extend(rows)
            }
            all.functions.extend(std::mem::take(&mut unit.functions).into_iter().map(|function| (function, number)));
            all.units.push(unit);
        }
        all.rows.par_sort_unstable_by_key(|row| (row.key, row.unit, row.subject));
        all.functions.par_sort_unstable();
        all.functions.dedup_by_key(|(function, _)| *function);
        all
    }

    /// The rows of each subject.
    pub fn groups(&self) -> impl ParallelIterator<Item = &[DecisionRow]> {
        self.rows.par_chunk_by(|a, b| a.key == b.key)
    }

    pub fn group(&self, key: u64) -> Option<&[DecisionRow]> {
        let rest = &self.rows[self.rows.partition_point(|row| row.key < key)..];
        Some(&rest[..rest.iter().take_while(|row| row.key == key).count()]).filter(|rows| !rows.is_empty())
    }

    /// A unit that has some remark on the function.
    pub fn home_of(&self, function: &str) -> Option<&Unit> {
        let index = self.functions.binary_search_by_key(&hash(bare(function)), |(function, _)| *function).ok()?;
        Some(&self.units[self.functions[index].1 as usize])
    }

    fn name(&self, row: &DecisionRow, start: NameId) -> &str {
        self.units[row.unit as usize].names[start as usize..].split('\n').next().unwrap_or_default()
    }

    pub fn subject(&self, group: &[DecisionRow]) -> Subject<'_> {
        let [pass, scope, target] = group[0].subject.map(|name| self.name(&group[0], name));
        Subject { pass, scope, target }
    }

    pub fn unit(&self, group: &[DecisionRow]) -> &Unit {
        &self.units[group[0].unit as usize]
    }

    /// In order of place. A header's remarks come from each unit that uses it, by whatever path found it there.
    pub fn sites(&self, group: &[DecisionRow]) -> Vec<Site<'_>> {
        let place = |row: &DecisionRow| (paths::file_name(self.name(row, row.file)), row.line, row.column);
        let mut rows = group.to_vec();
        rows.sort_by_key(place);
        let is_call = self.subject(group).pass == INLINE;
        let site = |rows: &[DecisionRow]| {
            let most_in_a_unit = |is_made| {
                let counts = rows
                    .chunk_by(|a, b| a.unit == b.unit)
                    .map(|rows| rows.iter().filter(|row| row.is_made == is_made).count());
                counts.max().unwrap_or(0)
            };
            let (made, missed, file) = (most_in_a_unit(true), most_in_a_unit(false), self.name(&rows[0], rows[0].file));
            // The inliner may refuse a call again and again. A log may hold a loop's remarks once for each unit.
            let (made, missed) = match is_call {
                true => (made, if file.is_empty() { missed } else { missed.min(1) }),
                false => (made / made.gcd(&missed), missed / made.gcd(&missed)),
            };
            let details =
                |is_made| rows.iter().filter(move |row| row.is_made == is_made).map(|row| self.name(row, row.detail));
            Site {
                location: (!file.is_empty()).then(|| format!("{file}:{}:{}", rows[0].line, rows[0].column)),
                tally: Tally { made, missed, width: details(true).filter_map(Width::parse).min() },
                reason: details(false).next().unwrap_or_default(),
            }
        };
        rows.chunk_by(|a, b| place(a) == place(b)).map(site).collect()
    }
}
