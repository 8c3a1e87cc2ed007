//! Running commands in the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Compiled by `build.rs`, so cargo's own lints do not reach it.
pub const SHIM: &str = "src/warm/shim/lib.rs";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub fn target() -> PathBuf {
    root().join("target")
}

/// An empty folder under `target`.
pub fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = target().join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args(arguments.split(' '));
    command
}

/// Says what it runs, and fails if that does.
pub fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot run {line}"))?;
    ensure!(status.success(), "{line}: {status}");
    Ok(())
}

pub struct Programs {
    pub remarklit: PathBuf,
    pub filecheck: PathBuf,
}

pub fn build() -> Result<Programs> {
    run(cargo("build --release --locked --target-dir").arg(target()))?;
    Ok(Programs { remarklit: target().join("release/remarklit"), filecheck: target().join("release/filecheck") })
}
