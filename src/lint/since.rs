//! `--since`: leaves out what a git revision already had.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::rule::Lint;
use crate::git;
use crate::programs::output_of;

pub struct Since {
    root: PathBuf,
    commit: String,
    changed: BTreeSet<PathBuf>,
    /// From a file's name to the one that it had.
    renamed: BTreeMap<PathBuf, PathBuf>,
}

impl Since {
    /// `folder` is any in the repository.
    pub fn new(folder: &Path, revision: &str) -> Result<Self> {
        let root = git::root(folder).with_context(|| format!("{} is not in a git repository", folder.display()))?;
        let commit = git::commit(&root, revision)?;
        let question = ["diff", "--find-renames", "--diff-filter=R", "--name-status", "-z", &commit, "--"];
        let renames = output_of(git::command(&root).args(question))?;
        let fields: Vec<PathBuf> = renames.split_str("\0").map(|field| field.to_path_lossy().into()).collect();
        let renamed = fields.as_chunks().0.iter().map(|[_, old, new]| (new.clone(), old.clone())).collect();
        Ok(Self { renamed, changed: git::changed_files(&root, &commit)?, root, commit })
    }

    /// A file of another repository counts as changed.
    pub fn has_changed(&self, file: &Path) -> bool {
        file.strip_prefix(&self.root).map_or(true, |below| self.changed.contains(below))
    }

    pub fn earlier_text(&self, file: &Path) -> Option<Vec<u8>> {
        let name = file.strip_prefix(&self.root).ok()?;
        let name = self.renamed.get(name).map_or(name, |earlier| earlier);
        let name = crate::os::with_slashes(name);
        output_of(git::command(&self.root).args(["cat-file", "blob", &format!("{}:{name}", self.commit)])).ok()
    }
}

/// Takes one lint from `now` for each that the earlier text had, by its message and the text of its line.
pub fn drop_known(now: &mut Vec<Lint>, text: &[u8], earlier: &[Lint], earlier_text: &[u8]) {
    let [lines, earlier_lines] = [text, earlier_text].map(|text| text.lines().collect::<Vec<_>>());
    let key = |lint: &Lint, lines: &[&[u8]]| {
        (lint.message.clone(), lines.get(lint.line - 1).map(|line| line.trim_ascii().to_vec()))
    };
    let mut known: Vec<_> = earlier.iter().map(|lint| key(lint, &earlier_lines)).collect();
    now.retain(|lint| known.iter().position(|old| *old == key(lint, &lines)).map(|at| known.swap_remove(at)).is_none());
}
