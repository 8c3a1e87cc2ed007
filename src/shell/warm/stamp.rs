//! Enough of a file's metadata to tell that it was rebuilt.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use crate::files::changed_at;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    identity: (u64, u64),
    pub size: u64,
    pub changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        Some(Self { identity: (found.dev(), found.ino()), size: found.len(), changed: changed_at(&found)? })
    }
}
