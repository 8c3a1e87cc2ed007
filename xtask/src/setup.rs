//! Installs what the tests need, where it is missing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::{run, target};

const DEBIAN_BINDIR: &str = "/usr/lib/llvm-22/bin";

/// A file relative to LLVM's `bin`, with the Debian package that has it.
const LLVM_FILES: [(&str, &str); 7] = [
    ("opt", "llvm-22"),
    ("../lib/cmake/llvm/AddLLVM.cmake", "llvm-22-dev"),
    ("FileCheck", "llvm-22-tools"),
    ("clang", "clang-22"),
    ("ld.lld", "lld-22"),
    ("mlir-opt", "mlir-22-tools"),
    ("../lib/LLVMgold.so", "llvm-22-linker-tools"),
];
const HEADERS: [(&str, &str); 1] = [("/usr/include/gtest/gtest.h", "libgtest-dev")];
const PROGRAMS: [(&str, &str); 7] = [
    ("gcc", "gcc"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    ("g++", "g++"),
    ("cmake", "cmake"),
    ("make", "make"),
    ("ld.gold", "binutils"),
    ("python3", "python3"),
];
/// A program in the virtual environment, with the requirement that has it.
const PYTHON_PROGRAMS: [(&str, &str); 4] =
    [("lit", "lit>=23,<24"), ("ruff", "ruff>=0.17,<0.18"), ("mypy", "mypy>=2,<3"), ("maturin", "maturin>=1,<2")];

pub struct Tools {
    pub llvm: PathBuf,
    /// The programs of the virtual environment.
    pub python: PathBuf,
}

impl Tools {
    pub fn install() -> Result<Self> {
        let llvm = std::env::var_os("REMARKLIT_LLVM_BINDIR").map_or(DEBIAN_BINDIR.into(), PathBuf::from);
        let files = LLVM_FILES.into_iter().filter(|(file, _)| !llvm.join(file).exists());
        let programs = PROGRAMS.into_iter().filter(|(program, _)| which::which(program).is_err());
        let headers =
            HEADERS.into_iter().filter(|(file, _)| llvm == Path::new(DEBIAN_BINDIR) && !Path::new(file).exists());
        install_packages(&files.chain(programs).chain(headers).map(|(_, package)| package).collect::<Vec<_>>())?;

        let environment = target().join("venv");
        let python = environment.join("bin");
        if !PYTHON_PROGRAMS.iter().all(|(program, _)| python.join(program).exists()) {
            if !Command::new("python3").args(["-c", "import ensurepip"]).stderr(Stdio::null()).status()?.success() {
                install_packages(&["python3-venv"])?;
            }
            run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
            run(Command::new(python.join("pip"))
                .args(["install", "--quiet", "psutil"])
                .args(PYTHON_PROGRAMS.map(|(_, requirement)| requirement)))?;
        }
        Ok(Self { llvm, python })
    }

    /// A command that finds lit and the Python lints on its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.command_with(program, &[])
    }

    /// Like [`Self::command`], with more folders at the front of PATH.
    pub fn command_with(&self, program: impl AsRef<OsStr>, folders: &[&Path]) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path =
            folders.iter().map(PathBuf::from).chain([self.python.clone()]).chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.env("PATH", std::env::join_paths(path).unwrap_or_default());
        command
    }
}

/// Each program comes with its Debian package.
pub fn install_programs(programs: &[(&str, &str)]) -> Result<()> {
    let missing = programs.iter().filter(|(program, _)| which::which(program).is_err());
    install_packages(&missing.map(|(_, package)| *package).collect::<Vec<_>>())
}

/// Makes a new environment from conda-forge.
pub fn install_conda(folder: &Path, arguments: &[&str]) -> Result<()> {
    ensure!(
        which::which("micromamba").is_ok(),
        "this needs micromamba, to install {} from conda-forge",
        arguments.join(" ")
    );
    _ = std::fs::remove_dir_all(folder);
    let options = ["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge", "--prefix"];
    run(Command::new("micromamba").args(options).arg(folder).args(arguments).stdin(Stdio::null()))
}

pub fn is_root() -> Result<bool> {
    Ok(Command::new("id").arg("-u").output()?.stdout == b"0\n")
}

pub fn install_packages(packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let names = packages.join(" ");
    let advice = format!(
        "install what Debian calls {names}. Homebrew has `llvm@22` and `lld`, and conda-forge has `llvm-tools`, `clang`, `lld` and `mlir`. \
         Then name LLVM's bin folder in REMARKLIT_LLVM_BINDIR"
    );
    ensure!(which::which("apt-get").is_ok(), advice);
    eprintln!("Installing {names} with apt-get.");
    let is_root = is_root()?;
    let apt = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
        command
    };
    // One unreachable source fails the update, though the packages may come from another.
    _ = run(apt().arg("update"));
    run(apt().args(["install", "-y"]).args(packages)).context(advice)
}
