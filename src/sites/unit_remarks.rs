//! One unit's remarks, arranged to explain its loops and calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::region::{Region, Sources};
use crate::code::Code;
use crate::outline::{Position, SourceFile};
use crate::project::Compiled;
use crate::remarks::decision::{Decision, Explanations, decision_pass, reason};
use crate::remarks::names::Symbol;
use crate::remarks::passes::{INLINE, VECTORIZE};
use crate::remarks::{self, Location, Record, paths};
use crate::spelling::Likeness;

/// A file's name without its folders, and a position in it. It can be in a library.
pub type Spot = (String, Position);

pub struct LoopRemark {
    pub record: Record,
    pub is_made: bool,
    pub reason: String,
    /// Its own, then those of the analyses that explain it.
    pub spots: Vec<Spot>,
    pub site: Option<Region>,
}

#[derive(Default)]
pub struct UnitRemarks {
    /// By function. gcc names none, so all of its remarks are under the empty name.
    pub loops: HashMap<String, Vec<LoopRemark>>,
    /// The inliner's decisions on the project's own calls.
    pub calls: BTreeMap<Region, Vec<Record>>,
    /// The callees among them that are defined outside the project.
    pub library_callees: HashSet<String>,
    /// By callee, its refusals of the calls that libraries make.
    pub library_refusals: HashMap<String, Record>,
    /// The caller and callee of each call in a library that gcc inlined, or left for later. Its later remarks name
    /// clones and outer callers, so they do not join up.
    pub library_inlinings: HashSet<(String, String)>,
}

/// What a remark and the code agree on. Under gcc that is only a function's scopes and its name.
pub fn refusal_key(symbol: &str, unit: &Compiled) -> String {
    if unit.is_gimple { Symbol::parse(symbol).name.bare() } else { symbol.into() }
}

fn spot(record: &Record) -> Option<Spot> {
    record.location().map(|at| (paths::file_name(at.file).into(), Position { line: at.line, column: at.column }))
}

impl UnitRemarks {
    pub fn read(unit: &Compiled, code: &Code, sources: &Sources) -> Result<Self> {
        let mut files: HashMap<String, Option<Arc<SourceFile>>> = HashMap::default();
        let mut site_of = |at: Option<Location>| {
            let at = at?;
            // clang writes a path from the nearest folder that holds both the file and the build.
            let find = |file: &String| {
                let in_code = || code.files.iter().find(|known| paths::likeness(file, known) == Likeness::Same);
                let path = Some(unit.folder.join(file)).filter(|path| path.is_file());
                sources.own(&path.or_else(|| Some(unit.folder.join(in_code()?)))?)
            };
            let file = files.entry(at.file.into()).or_insert_with_key(find).as_ref()?;
            Region::at(file, Position { line: at.line, column: at.column })
        };
        let (mut found, mut explanations) = (Self::default(), Explanations::default());
        for file in &unit.remarks {
            remarks::read_file(file, &mut |record| match decision_pass(record) {
                Some(INLINE) if Decision::of(record).is_some() => {
                    let Some(site) = site_of(record.location()) else { return found.add_library_call(record, unit) };
                    found.calls.entry(site).or_default().push(record.clone());
                    let is_library = record.related().is_some() && site_of(record.related()).is_none();
                    found.library_callees.extend(record.argument("Callee").filter(|_| is_library).map(String::from));
                }
                Some(INLINE) if unit.is_gimple && site_of(record.location()).is_none() => {
                    found.add_library_call(record, unit)
                }
                Some(VECTORIZE) => {
                    found.add_loop(record, &explanations.follow(record), site_of(record.location()), unit)
                }
                _ => {}
            })?;
        }
        Ok(found)
    }

    fn add_library_call(&mut self, record: &Record, unit: &Compiled) {
        let Some(callee) = record.argument("Callee") else { return };
        if Decision::of(record).is_some_and(|decision| !decision.is_made) {
            self.library_refusals.insert(refusal_key(callee, unit), record.clone());
        } else if let Some(caller) = record.argument("Caller").filter(|_| unit.is_gimple) {
            self.library_inlinings.insert((caller.into(), callee.into()));
        }
    }

    /// An analysis stands alone until a miss takes it up, since a loop that is refused early may get no miss.
    fn add_loop(&mut self, record: &Record, reasons: &[String], site: Option<Region>, unit: &Compiled) {
        let function = record.function().filter(|_| !unit.is_gimple).unwrap_or_default();
        let known = self.loops.entry(function.into()).or_default();
        let decision = Decision::of(record);
        let mut spots = Vec::from_iter(spot(record));
        if unit.is_gimple && decision.is_none() {
            // gcc says why after it says that it failed.
            let unexplained = known.last_mut().filter(|last| !last.is_made && last.spots.len() == 1);
            if let Some(miss) = unexplained {
                miss.reason = record.readable_message().trim_start_matches("not vectorized: ").into();
                miss.spots.extend(spots);
            }
            return;
        }
        while let Some(analysis) = known.pop_if(|last| decision.is_some() && Decision::of(&last.record).is_none()) {
            spots.extend(analysis.spots);
        }
        let reason = reason(record, reasons).trim_start_matches("loop not vectorized: ").into();
        let is_made = decision.is_some_and(|decision| decision.is_made);
        known.push(LoopRemark { record: record.clone(), is_made, reason, spots, site });
    }
}
