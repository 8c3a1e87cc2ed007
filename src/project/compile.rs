//! Runs clang or gcc on each file of a compilation database, as far as its optimized code and no further.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::arguments::CompileCommand;
use super::model::{Compiled, Depth, Tree};
use crate::files::normalized;
use crate::os::NULL_DEVICE;
use crate::terminal::shown_path;

/// Also matches the names that the other inliners have.
const GATE_PASSES: &str = "inline|loop-vectorize|slp-vectorizer|transform-warning|^$";

struct CompilerIdentity {
    is_clang: bool,
    description: String,
}

/// A command that goes around a cache, also where the cache is installed under the compiler's name.
fn compiler(command: &CompileCommand) -> Command {
    let program = if command.compiler.contains('/') {
        command.folder.join(&command.compiler)
    } else {
        command.compiler.clone().into()
    };
    let mut process = Command::new(program);
    process.current_dir(&command.folder).env("CCACHE_DISABLE", "1").env("LC_ALL", "C").stdin(Stdio::null());
    process.env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
    process
}

fn identify(command: &CompileCommand) -> Result<CompilerIdentity> {
    ensure!(
        command.folder.is_dir(),
        "the folder {} does not exist; configure the build again",
        command.folder.display()
    );
    let output = compiler(command)
        .arg("-v")
        .output()
        .with_context(|| format!("cannot run the compiler {}", command.compiler))?;
    let text = String::from_utf8_lossy(&output.stderr);
    let after = |lead: &str, end: char| text.split_once(lead).and_then(|(_, rest)| rest.split(end).next());
    let known = ["clang", "gcc"].into_iter().find_map(|name| Some((name, after(&format!("{name} version "), '.')?)));
    let (name, version) = known.with_context(|| format!("{} is neither clang nor gcc", command.compiler))?;
    Ok(CompilerIdentity {
        is_clang: name == "clang",
        description: format!("{name} {version} {}", after("Target: ", '\n').unwrap_or_default()),
    })
}

pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("compiling [{bar:24}] {pos}/{len} {elapsed} {wide_msg}");
    ProgressBar::new(length as u64).with_style(style.expect("a fixed template is valid").progress_chars("=> "))
}

/// Compiles into `scratch`, and has `digest` look at each unit while the others compile. Each unit's files are then
/// removed, since a project's IR can be many times the size of its build.
pub fn compile_all<T: Send>(
    commands: &[CompileCommand],
    tree: &Tree,
    depth: Depth,
    scratch: &Path,
    digest: &(dyn Fn(&Compiled) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut compilers = BTreeMap::new();
    for command in commands {
        if !compilers.contains_key(&command.compiler) {
            compilers.insert(&command.compiler, identify(command)?);
        }
    }
    // The largest go first, so that none is left to run alone at the end.
    let mut order: Vec<_> = commands.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, command)| std::cmp::Reverse(command.file.metadata().map_or(0, |file| file.len())));
    let bar = progress_bar(commands.len());
    let one = |(index, command): (usize, &CompileCommand)| {
        bar.set_message(shown_path(&command.file));
        let folder = tempfile::tempdir_in(scratch)?;
        let digested = digest(&compile(command, &compilers[&command.compiler], tree, depth, folder.path())?)?;
        bar.inc(1);
        Ok((index, digested))
    };
    let done: Result<BTreeMap<usize, T>> = order.into_iter().par_bridge().map(one).collect();
    bar.finish_and_clear();
    Ok(done?.into_values().collect())
}

fn compile(
    command: &CompileCommand,
    identity: &CompilerIdentity,
    tree: &Tree,
    depth: Depth,
    folder: &Path,
) -> Result<Compiled> {
    let [code, remarks, dependencies] = ["code", "remarks", "dependencies"].map(|name| folder.join(name));
    let mut process = compiler(command);
    // Only a first header can be a precompiled one, so this keeps a stale one from being found.
    process
        .args(["-include", NULL_DEVICE])
        .args(&command.arguments)
        .args(["-w", "-S", "-MD", "-MF"])
        .arg(&dependencies);
    if identity.is_clang {
        process.args(["-emit-llvm", "-gline-tables-only", "-o"]).arg(&code);
        process.arg(format!("-foptimization-record-file={}", remarks.display()));
        process.args((depth == Depth::Gate).then(|| format!("-foptimization-record-passes={GATE_PASSES}")));
    } else {
        process
            .args(["-g0", "-o"])
            .arg(folder.join("assembly.s"))
            .arg(format!("-fdump-tree-optimized-lineno={}", code.display()));
        process.arg(format!("-fopt-info-optall-optimized-missed={}", remarks.display()));
    }
    run(process, command)?;
    Ok(Compiled {
        name: tree.own_path(&command.file).unwrap_or_else(|| command.file.clone()).display().to_string(),
        folder: command.folder.clone(),
        compiler: identity.description.clone(),
        target_options: command.target_options(),
        code,
        is_gimple: !identity.is_clang,
        remarks: Vec::from_iter(remarks.exists().then_some(remarks)),
        handicap: command.handicap(),
        uses_lto: command.uses_lto,
        dependencies: prerequisites(&std::fs::read(dependencies).unwrap_or_default(), &command.folder),
    })
}

/// The files that a unit reads, found by preprocessing alone.
pub fn dependencies(command: &CompileCommand) -> Result<Vec<PathBuf>> {
    let mut process = compiler(command);
    process.args(["-include", NULL_DEVICE]).args(&command.arguments).args(["-w", "-M"]);
    Ok(prerequisites(&run(process, command)?, &command.folder))
}

fn run(mut process: Command, command: &CompileCommand) -> Result<Vec<u8>> {
    let output = process.output().with_context(|| format!("cannot run the compiler {}", command.compiler))?;
    if !output.status.success() {
        bail!(
            "{} does not compile:\n{}",
            shown_path(&command.file),
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
    }
    Ok(output.stdout)
}

/// Reads a rule for make.
fn prerequisites(rule: &[u8], folder: &Path) -> Vec<PathBuf> {
    let rule =
        String::from_utf8_lossy(rule).replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let names = rule.split_once(": ").map_or("", |(_, names)| names).split_whitespace();
    names
        .map(|name| folder.join(name.replace('\0', " ")))
        .map(|path| path.canonicalize().unwrap_or_else(|_| normalized(&path)))
        .collect()
}
