//! Builds each kind of package from the last commit, installs it outside the checkout, and runs tests with it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::setup::Tools;
use crate::windows::{self, Wine};
use crate::workspace::{cargo, fresh_folder, root, run, target};

/// Real compilers, a Python configuration and warm tools.
const TRIED: [&str; 3] = ["lit-tests/remarks/inline", "lit-tests/runner/python", "lit-tests/runner/warm"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// The crate, and an installation from git
    Source,
    /// The wheel for Linux
    Wheel,
    /// The archive and the wheel for Windows
    Windows,
}

/// With no kind named, it builds all.
pub fn build_and_try(tools: &Tools, kinds: &[Kind]) -> Result<()> {
    let (packages, outside) = (fresh_folder("dist")?, tempfile::tempdir()?);
    let packaging = Packaging { tools, packages: &packages, outside: outside.path() };
    for kind in if kinds.is_empty() { &[Kind::Source, Kind::Wheel, Kind::Windows] } else { kinds } {
        match kind {
            Kind::Source => packaging.source()?,
            Kind::Wheel => packaging.wheel()?,
            Kind::Windows => packaging.windows()?,
        }
    }
    println!("The packages are in {}.", packages.display());
    Ok(())
}

struct Packaging<'a> {
    tools: &'a Tools,
    packages: &'a Path,
    outside: &'a Path,
}

impl Packaging<'_> {
    fn source(&self) -> Result<()> {
        let (outside, build_folder) = (self.outside, target().join("dist-build"));
        let install = |name: &str| {
            let mut command = cargo("install --locked --quiet --root");
            command.arg(outside.join(name)).env("CARGO_TARGET_DIR", &build_folder).current_dir(outside);
            command
        };
        run(install("git").arg("--git").arg(format!("file://{}", root().display())).arg("remarklit"))?;
        self.try_installed("git")?;

        run(cargo("package --locked --no-verify --package remarklit --target-dir").arg(&build_folder))?;
        let packaged = file_ending(&build_folder.join("package"), ".crate")?;
        fs::copy(&packaged, self.packages.join(packaged.file_name().unwrap_or_default()))?;
        run(Command::new("tar").arg("-xf").arg(&packaged).current_dir(outside))?;
        run(install("crate").arg("--path").arg(packaged.file_stem().unwrap_or_default()))?;
        self.try_installed("crate")?;
        run(Command::new(outside.join("git/bin/remarklit")).arg("man").arg(self.packages.join("man")))
    }

    fn maturin(&self) -> Command {
        let mut command = self.tools.command("maturin");
        command.args(["build", "--release", "--locked", "--out"]).arg(self.packages);
        command
    }

    /// Zig links it against glibc 2.17, and maturin checks that it needs no later one.
    fn wheel(&self) -> Result<()> {
        run(self.tools.command("pip").args(["install", "--quiet", "maturin[zig]"]))?;
        let options = ["--zig", "--compatibility=manylinux2014"];
        run(self.maturin().args(options).env("CARGO_TARGET_DIR", target().join("dist-build")))?;
        let programs = self.outside.join("wheel/bin");
        run(Command::new("python3").args(["-m", "venv"]).arg(self.outside.join("wheel")))?;
        run(Command::new(programs.join("pip"))
            .args(["install", "--quiet", "--no-index", "remarklit", "-f"])
            .arg(self.packages))?;
        run(Command::new(programs.join("python")).args(["-m", "remarklit", "--version"]).current_dir(self.outside))?;
        self.try_installed("wheel")
    }

    fn windows(&self) -> Result<()> {
        let wine = Wine::install(self.tools)?;
        run(windows::TARGET.prepare(self.maturin().args(["--target", windows::TARGET.triple]))?)?;
        let zip = |arguments: &[&OsStr]| run(Command::new("python3").args(["-m", "zipfile"]).args(arguments));
        let (built, unpacked) = (windows::TARGET.output("release"), self.outside.join("windows"));
        let archive = self.packages.join("remarklit-x86_64-windows.zip");
        let [remarklit, filecheck] = ["remarklit.exe", "filecheck.exe"].map(|name| built.join(name));
        zip(&["-c".as_ref(), archive.as_ref(), remarklit.as_ref(), filecheck.as_ref(), "LICENSE".as_ref()])?;
        zip(&["-e".as_ref(), archive.as_ref(), unpacked.as_ref()])?;
        wine.compare_with_lit(&unpacked)?;
        let (wheel, installed) = (file_ending(self.packages, "win_amd64.whl")?, self.outside.join("windows-wheel"));
        let options = ["install", "--quiet", "--only-binary=:all:", "--platform=win_amd64", "--target"];
        run(self.tools.command("pip").args(options).arg(&installed).arg(wheel))?;
        run(wine.command(installed.join("bin/filecheck.exe")).arg("--version"))
    }

    fn try_installed(&self, name: &str) -> Result<()> {
        let (outside, programs) = (self.outside, self.outside.join(name).join("bin"));
        run(self
            .tools
            .command(programs.join("remarklit"))
            .args(["--succinct", "--fail-unsupported"])
            .args(TRIED.map(|path| root().join(path)))
            .current_dir(outside))?;
        fs::write(outside.join("self.txt"), "word\nCHECK: {{^}}word\n")?;
        run(Command::new(programs.join("filecheck")).args(["self.txt", "--input-file=self.txt"]).current_dir(outside))
    }
}

fn file_ending(folder: &Path, end: &str) -> Result<PathBuf> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.to_string_lossy().ends_with(end))
        .max()
        .with_context(|| format!("no {end} file in {}", folder.display()))
}
