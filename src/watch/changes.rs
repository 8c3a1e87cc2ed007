//! Waits for files to change.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::dependencies::{Paths, is_configuration};
use crate::os::{Interrupt, changed_at};

/// An editor or a linker writes in bursts, so changes are gathered until this long passes without one.
const QUIET: Duration = Duration::from_millis(100);

pub struct FileWatcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    folders: Paths,
}

impl FileWatcher {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        Ok(Self {
            watcher: notify::recommended_watcher(sender).context("cannot watch files")?,
            events,
            folders: Paths::new(),
        })
    }

    /// Watches all that is below `roots`, and each of the `needed` files.
    pub fn add(&mut self, roots: &Paths, needed: &Paths) -> Result<()> {
        for root in roots.iter().filter(|&root| self.folders.insert(root.clone())) {
            self.watcher
                .watch(root, RecursiveMode::Recursive)
                .with_context(|| format!("cannot watch {}", root.display()))?;
        }
        // A rebuilt tool is a new file, so its folder is what is watched.
        for folder in needed.iter().filter_map(|file| file.parent()) {
            if !roots.iter().any(|root| folder.starts_with(root)) && self.folders.insert(folder.into()) {
                _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
            }
        }
        Ok(())
    }

    /// Call it as a run ends. Returns the files that then change, or the signal that ended the wait.
    pub fn wait(&self, needed: &Paths, interrupt: Interrupt) -> Result<Paths, u8> {
        // What changed during the run is the tests' own doing, unless it is something that they read. An event can
        // arrive late, so the file's own time decides.
        let ended = SystemTime::now();
        let is_news = |path: &PathBuf| {
            needed.contains(path)
                || is_configuration(path)
                || path.metadata().ok().and_then(|found| changed_at(&found)).is_none_or(|time| time > ended)
        };
        let mut changed = Paths::new();
        loop {
            std::thread::sleep(QUIET);
            interrupt.signal().map_or(Ok(()), Err)?;
            let more: Paths = self.take_changes().filter(is_news).collect();
            if more.is_empty() && !changed.is_empty() {
                return Ok(changed);
            }
            changed.extend(more);
        }
    }

    fn take_changes(&self) -> impl Iterator<Item = PathBuf> {
        let changes = self.events.try_iter().flatten().filter(|event| !event.kind.is_access());
        changes.flat_map(|event| event.paths).filter(|path| !self.is_scratch(path) && path.is_file())
    }

    fn is_scratch(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let below = self.folders.iter().rev().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        name.starts_with(b".")
            || name.ends_with(b"~")
            || below.iter().any(|part| part == "Output" || part == ".git" || part == "__pycache__")
    }
}
