//! Where a Python that has the `lit` package may be.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::os::find_program;

pub const HOW_TO_INSTALL: &str = "a Python configuration needs the `lit` package, and no Python that has it was found.\n\
    Install it with `pip install lit`, or name its interpreter in REMARKLIT_PYTHON.";

/// An interpreter, and a folder to add to its search path.
pub type Interpreter = (PathBuf, Option<PathBuf>);

/// Likeliest first. `config` is the configuration file to be loaded.
pub fn candidates(config: &Path) -> Vec<Interpreter> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let search_path = variable("PATH").unwrap_or_default().into_encoded_bytes();
    let on_path = |name: &[u8]| find_program(name, &search_path, Path::new(""));
    if let Some(named) = variable("REMARKLIT_PYTHON") {
        return on_path(&named.into_encoded_bytes()).map(|python| (python, None)).into_iter().collect();
    }
    let in_environment = |root: PathBuf| root.join("bin/python3");
    let active =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).map(PathBuf::from).map(in_environment);
    // A wheel installs remarklit into an environment of its own.
    let own = std::env::current_exe()
        .ok()
        .and_then(|exe| Some(exe.parent()?.parent()?.to_owned()))
        .filter(|root| root.join("pyvenv.cfg").exists());
    let nearby = config.ancestors().flat_map(|folder| [".venv", "venv"].map(|name| in_environment(folder.join(name))));
    let lit = on_path(b"lit");
    let interpreters =
        lit.iter().filter_map(|script| interpreter_of(script)).chain(active).chain(own.map(in_environment));
    let interpreters = interpreters
        .chain(on_path(b"python3"))
        .chain(nearby)
        .chain(on_path(b"python"))
        .filter(|python| python.is_file());
    // Debian ships lit inside LLVM's folder, for the system's Python.
    let bundled = glob::glob("/usr/lib/llvm-*/build/utils/lit").into_iter().flatten().flatten().last();
    let bundled = bundled.zip(on_path(b"python3")).map(|(folder, python)| (python, Some(folder)));
    interpreters.map(|python| (python, None)).chain(bundled).collect()
}

/// The Python in a script's `#!` line.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(std::fs::File::open(script).ok()?.take(4096)).read_line(&mut line).ok()?;
    let program = Path::new(line.strip_prefix("#!")?.split_whitespace().next()?);
    program.file_name()?.to_str()?.starts_with("python").then(|| program.to_owned())
}
