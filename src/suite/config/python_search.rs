//! Where a Python that has the `lit` package may be.

use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::os::{self, find_program};

pub const HOW_TO_INSTALL: &str = "a Python configuration needs the `lit` package, and no Python that has it was found.\n\
    Install it with `pip install lit`, or name its interpreter in REMARKLIT_PYTHON.";

/// The launcher names its own interpreter in this.
pub const LAUNCHER_VARIABLE: &str = "REMARKLIT_LAUNCHER_PYTHON";

#[derive(Clone, Default)]
pub struct Interpreter {
    pub program: PathBuf,
    /// A script that starts lit, and so says which `lit` package to use, and with what parameters.
    pub lit_script: Option<PathBuf>,
    /// A folder to add to its search path.
    pub lit_folder: Option<PathBuf>,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    find_program(name.as_ref().as_os_str().as_encoded_bytes(), search_path.as_encoded_bytes(), Path::new(""))
}

/// Likeliest first. `config` is the configuration file to be loaded, and `llvm_lit` its build's own script.
pub fn candidates(config: &Path, llvm_lit: Option<&Path>) -> Vec<Interpreter> {
    let with_script =
        |program, script: Option<&Path>| Interpreter { program, lit_script: script.map(Into::into), lit_folder: None };
    if let Some(named) = variable("REMARKLIT_PYTHON") {
        return Vec::from_iter(on_path(named).map(|program| with_script(program, llvm_lit)));
    }
    let script = llvm_lit.map(PathBuf::from).or_else(|| on_path("lit").filter(|lit| starts_lit(lit)));
    let scripts_own = script.as_deref().and_then(|script| Some(with_script(interpreter_of(script)?, Some(script))));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    // A wheel installs remarklit into an environment of its own.
    let own = std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.parent()?.to_owned()));
    let own = own.filter(|root| root.join("pyvenv.cfg").exists());
    let nearby = config.ancestors().flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)));
    let others = (active.chain(own).flat_map(os::pythons_in))
        .chain(variable(LAUNCHER_VARIABLE))
        .chain(on_path("python3"))
        .chain(nearby.flat_map(os::pythons_in))
        .chain(on_path("python"))
        .filter(|python| python.is_file());
    let bundled = newest_bundled().zip(on_path("python3")).filter(|_| llvm_lit.is_none());
    let bundled = bundled.map(|(folder, program)| Interpreter { program, lit_script: None, lit_folder: Some(folder) });
    scripts_own.into_iter().chain(others.map(|program| with_script(program, llvm_lit))).chain(bundled).collect()
}

/// Debian ships lit inside each LLVM's folder, for the system's Python.
fn newest_bundled() -> Option<PathBuf> {
    let folders =
        |version| ["utils", "build/utils"].map(|utils| PathBuf::from(format!("/usr/lib/llvm-{version}/{utils}/lit")));
    (13..40).rev().flat_map(folders).find(|folder| folder.is_dir())
}

/// Whether a file is a Python script that hands over to lit's `main`.
pub fn starts_lit(script: &Path) -> bool {
    let mut head = Vec::new();
    let read = std::fs::File::open(script).and_then(|file| file.take(1 << 20).read_to_end(&mut head));
    read.is_ok() && !head.contains(&0) && head.contains_str("from lit.main import main")
}

/// The Python in a script's `#!` line.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let text = std::fs::read(script).ok()?;
    let mut words = text.strip_prefix(b"#!")?.lines().next()?.fields().map(|word| word.to_path_lossy());
    on_path(words.find(|word| word.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python")))?)
}
