//! Questions for git. None of them writes to the repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::programs::output_of;

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// The root of the work tree around a folder. One that its repository ignores is no part of it.
pub fn root(folder: &Path) -> Option<PathBuf> {
    let ask = |arguments: &[&str]| output_of(command(folder).args(arguments)).ok();
    let root = ask(&["rev-parse", "--show-toplevel"])?.trim_ascii_end().to_path_lossy().into_owned();
    (root == folder || ask(&["check-ignore", "--quiet", "."]).is_none()).then_some(root)
}

pub fn commit(root: &Path, revision: &str) -> Result<String> {
    let question = ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")];
    let commit = output_of(command(root).args(question)).ok();
    let commit =
        commit.with_context(|| format!("git has no revision '{revision}'; in a shallow clone, fetch it first"))?;
    Ok(commit.trim_ascii().to_str_lossy().into())
}

/// Below the root: the files that differ between a commit and the work tree.
pub fn changed_files(root: &Path, commit: &str) -> Result<BTreeSet<PathBuf>> {
    let edited = output_of(command(root).args(["diff", "--name-only", "--no-renames", "-z", commit, "--"]))?;
    let added = output_of(command(root).args(["ls-files", "--others", "--exclude-standard", "-z"]))?;
    let names = edited.split_str("\0").chain(added.split_str("\0")).filter(|name| !name.is_empty());
    Ok(names.map(|name| name.to_path_lossy().into_owned()).collect())
}
