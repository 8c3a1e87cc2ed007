//! Refuses remark files that no longer describe the build around them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::counts::Counts;
use super::decisions::{Decisions, Unit};
use crate::remarks::paths::file_name;

/// A compiler closes the two files at almost the same time, in either order.
const SLACK: Duration = Duration::from_secs(1);
const ADVICE: &str = "give `diff` the project's compile_commands.json, or rebuild from clean with no compiler cache";

/// `k` for `k.opt.yaml`, with its folders.
fn stem(remarks: &Path) -> Option<&str> {
    let text = remarks.to_str()?;
    text.strip_suffix(".opt.yaml").or_else(|| text.strip_suffix(".opt.bitstream"))
}

fn object_beside(remarks: &Path) -> Option<PathBuf> {
    let stem = stem(remarks)?;
    ["o", "obj"].iter().map(|ending| PathBuf::from(format!("{stem}.{ending}"))).find(|object| object.is_file())
}

/// The source that a unit is named for, and whether it exists.
fn source(unit: &Unit) -> Option<(&String, bool)> {
    let own_name = file_name(stem(&unit.path)?);
    let is_own = |source: &&String| {
        file_name(source) == own_name || file_name(source).rsplit_once('.').is_some_and(|(stem, _)| stem == own_name)
    };
    let source = unit.sources.iter().find(is_own)?;
    let starts = [&*unit.path, Path::new(".")].map(std::path::absolute);
    Some((
        source,
        starts.iter().flatten().flat_map(|start| start.ancestors()).any(|folder| folder.join(source).is_file()),
    ))
}

/// `folder` is where the new build's remarks were looked for.
pub fn refuse_stale(old: &Counts, new: &Decisions, folder: &Path) -> Result<()> {
    let guarded = old.rows().fold(BTreeSet::new, |mut units, row| {
        units.insert(row.unit);
        units
    });
    let guarded: BTreeSet<_> = guarded.flatten().collect();
    let changed = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    for unit in new.units.iter().filter(|unit| old.is_version_1() || guarded.contains(&*unit.name)) {
        let is_newer = |object: &PathBuf| {
            changed(object).zip(changed(&unit.path)).is_some_and(|(object, remarks)| object > remarks + SLACK)
        };
        if let Some(object) = object_beside(&unit.path).filter(is_newer) {
            bail!("{} is newer than its remarks; {ADVICE}", object.display());
        }
    }
    let present: BTreeSet<_> = new.units.iter().map(|unit| &*unit.name).collect();
    if let Some(object) = guarded.difference(&present).find_map(|name| object_beside(&folder.join(name))) {
        bail!("{} has no remarks, and is guarded; {ADVICE}", object.display());
    }
    // Where no source is found, the files were made elsewhere.
    let sources: Vec<_> = new.units.iter().filter_map(|unit| Some((unit, source(unit)?))).collect();
    let is_in_build = sources.iter().any(|(unit, (_, exists))| *exists && object_beside(&unit.path).is_some());
    if let Some((unit, (source, _))) = sources.iter().find(|(_, (_, exists))| is_in_build && !exists) {
        bail!("{} is left from {source}, which is gone; {ADVICE}", unit.path.display());
    }
    Ok(())
}
