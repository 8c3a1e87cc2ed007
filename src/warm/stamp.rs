//! Enough of a file's metadata to tell that it was rebuilt, and the files that loading a tool depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::cold::Cold;
use crate::os::changed_at;

/// File times lag the clock by up to this.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    identity: (u64, u64),
    size: u64,
    pub changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        Some(Self { identity: (found.dev(), found.ino()), size: found.len(), changed: changed_at(&found)? })
    }
}

/// The program, its libraries, and with no stamp, each place where the loader looked first and found nothing.
pub struct Dependencies(BTreeMap<PathBuf, Option<Stamp>>);

impl Dependencies {
    /// `started` is when loading began. A file or a folder that changed after that may not be as the loader saw it.
    pub fn new(tried: BTreeSet<PathBuf>, started: SystemTime) -> Result<Self, Cold> {
        let mut stamps = BTreeMap::new();
        for path in tried.iter().filter(|path| !path.is_dir()) {
            let stamp = Stamp::of(path);
            if stamp.is_some_and(|stamp| stamp.changed + CLOCK_TICK >= started) {
                return Err(Cold::Changed(path.clone()));
            }
            // One look at a missing folder stands for all that could be in it.
            let outermost_missing = path.ancestors().take_while(|above| !above.exists()).last();
            stamps.insert(outermost_missing.unwrap_or(path).to_owned(), stamp);
        }
        Ok(Self(stamps))
    }

    pub fn check(&self) -> Result<(), Cold> {
        let changed = self.0.iter().find(|(path, stamp)| Stamp::of(path) != **stamp);
        changed.map_or(Ok(()), |(path, _)| Err(Cold::Changed(path.clone())))
    }
}
