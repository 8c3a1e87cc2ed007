//! Compiles a project for its sites. A Rust project may take further builds.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashSet;
use tempfile::TempDir;

use super::build::Build;
use super::callbacks::with_callbacks;
use super::calls::callee_word;
use super::model::{CallCopy, UnitSites};
use super::region::{Region, Sources};
use super::rules::Rules;
use super::unit::find_sites;
use super::{unused, whole_crate};
use crate::outline::Language;
use crate::project::{Depth, Project, Unused};
use crate::remarks::names::readable;

pub struct ProjectSites<'p> {
    project: &'p Project,
    sources: &'p Sources,
    scratch: TempDir,
    pub units: Vec<UnitSites>,
    pub rules: Rules,
}

impl<'p> ProjectSites<'p> {
    /// Beside what ships, it has the unused Rust functions that may hold a site, and any others that are wanted.
    pub fn compile(
        project: &'p Project,
        sources: &'p Sources,
        scratch: TempDir,
        is_wanted: &dyn Fn(&Region) -> bool,
    ) -> Result<Self> {
        let digest = &|unit: &_| find_sites(unit, sources);
        let mut units = with_callbacks(project.compile(Depth::Code, scratch.path(), digest)?);
        let mut apart: Vec<_> = units.extract_if(.., |sites| !sites.unit.unused.is_empty()).collect();
        let guessed: Unused = apart.iter().map(|sites| (sites.unit.name.clone(), sites.unit.unused.clone())).collect();
        let wanted = unused::functions(&units, is_wanted);
        if wanted != guessed {
            apart = with_callbacks(project.compile_unused(&wanted, scratch.path(), digest)?);
        }
        add_where_absent(&mut units, apart);
        Ok(Self { project, sources, scratch, units, rules: Rules::Current })
    }

    pub fn build(&self) -> Build<'_> {
        Build::new(&Vec::from_iter(&self.units), self.rules)
    }

    /// Rust is built once more for its remarks, only if the verdict has a failure to explain.
    pub fn judge<T>(mut self, verdict: impl Fn(&Build) -> T, has_failure: impl Fn(&T) -> bool) -> Result<T> {
        let first = verdict(&self.build());
        if self.project.language() != Language::Rust || !has_failure(&first) {
            return Ok(first);
        }
        let whole = self.project.compile(Depth::Gate, self.scratch.path(), &|unit| find_sites(unit, self.sources))?;
        whole_crate::explain(&mut self.units, &with_callbacks(whole));
        Ok(verdict(&self.build()))
    }
}

/// A function that has code in the build that ships is judged by that alone.
fn add_where_absent(units: &mut Vec<UnitSites>, apart: Vec<UnitSites>) {
    if apart.is_empty() {
        return;
    }
    let shipped: BTreeSet<_> = units.iter().flat_map(UnitSites::functions).collect();
    let is_absent = |site: &Region| !shipped.contains(&site.last_token().function());
    let hosts = units.iter().flat_map(|sites| &sites.hosts);
    let exported: HashSet<_> =
        hosts.filter(|host| host.is_exported).map(|host| readable(&host.symbol).into_owned()).collect();
    for mut sites in apart {
        sites.loops.retain(|copy| is_absent(&copy.site));
        sites.calls.retain(|copy| is_absent(&copy.site));
        sites.lines.retain(|copy| is_absent(&copy.site));
        undo_inlining_of(&exported, &mut sites);
        units.push(sites);
    }
}

/// An unused function gets its code in another crate, which can only call what this one has compiled and exported.
fn undo_inlining_of(exported: &HashSet<String>, sites: &mut UnitSites) {
    let key = |call: &CallCopy| (call.site.clone(), callee_word(&call.callee));
    let mut barred: Vec<_> =
        sites.calls.extract_if(.., |call| call.is_inlined && exported.contains(&*readable(&call.callee))).collect();
    let keys: BTreeSet<_> = barred.iter().map(key).collect();
    sites.calls.retain(|call| !(call.is_inlined && keys.contains(&key(call))));
    let looping: BTreeSet<_> = sites.lines.iter().filter(|line| line.is_in_loop).map(|line| &line.site).collect();
    for call in &mut barred {
        (call.is_inlined, call.is_in_loop) = (false, looping.contains(&call.site.line()));
        (call.reason, call.remark) = (Some(whole_crate::OTHER_CRATE.into()), None);
    }
    sites.calls.extend(barred);
}
