//! Builds each kind of package from the last commit, installs it outside the checkout, and runs tests with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::setup::Tools;
use crate::workspace::{cargo, fresh_folder, root, run, target};

/// Real compilers, a Python configuration and warm tools.
const TRIED: [&str; 3] = ["lit-tests/remarks/inline", "lit-tests/runner/python", "lit-tests/runner/warm"];

pub fn build_and_try(tools: &Tools) -> Result<()> {
    let (packages, outside) = (fresh_folder("dist")?, tempfile::tempdir()?);
    let (outside, build_folder) = (outside.path(), target().join("dist-build"));
    let install = |name: &str| {
        let mut command = cargo("install --locked --quiet --root");
        command.arg(outside.join(name)).env("CARGO_TARGET_DIR", &build_folder).current_dir(outside);
        command
    };
    run(install("git").arg("--git").arg(format!("file://{}", root().display())).arg("remarklit"))?;

    run(cargo("package --locked --no-verify --package remarklit --target-dir").arg(&build_folder))?;
    let packaged = file_ending(&build_folder.join("package"), ".crate")?;
    fs::copy(&packaged, packages.join(packaged.file_name().unwrap_or_default()))?;
    run(Command::new("tar").arg("-xf").arg(&packaged).current_dir(outside))?;
    run(install("crate").arg("--path").arg(packaged.file_stem().unwrap_or_default()))?;

    run(tools
        .command("maturin")
        .args(["build", "--release", "--locked", "--out"])
        .arg(&packages)
        .env("CARGO_TARGET_DIR", &build_folder))?;
    run(Command::new("python3").args(["-m", "venv"]).arg(outside.join("wheel")))?;
    run(Command::new(outside.join("wheel/bin/pip")).args(["install", "--quiet"]).arg(file_ending(&packages, ".whl")?))?;

    fs::write(outside.join("self.txt"), "word\nCHECK: {{^}}word\n")?;
    for name in ["git", "crate", "wheel"] {
        let programs = outside.join(name).join("bin");
        run(tools
            .command(programs.join("remarklit"))
            .args(["--succinct", "--fail-unsupported"])
            .args(TRIED.map(|path| root().join(path)))
            .current_dir(outside))?;
        run(Command::new(programs.join("filecheck")).args(["self.txt", "--input-file=self.txt"]).current_dir(outside))?;
    }
    run(Command::new(outside.join("git/bin/remarklit")).arg("man").arg(packages.join("man")))?;
    println!("The packages are in {}.", packages.display());
    Ok(())
}

fn file_ending(folder: &Path, end: &str) -> Result<PathBuf> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.to_string_lossy().ends_with(end))
        .max()
        .with_context(|| format!("no {end} file in {}", folder.display()))
}
