//! Runs clang or gcc on each file of a compilation database, as far as its optimized code and no further.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::arguments::CompileCommand;
use super::model::{Compiled, Depth, Digest, Tree};
use crate::files::{Canonical, normalized};
use crate::os;
use crate::terminal::shown_path;

/// Also matches the names that the other inliners have.
const GATE_PASSES: &str = "inline|loop-vectorize|slp-vectorizer|transform-warning|^$";

struct CompilerIdentity {
    is_clang: bool,
    description: String,
}

/// A command that goes around a cache, also where the cache is installed under the compiler's name.
fn compiler(command: &CompileCommand) -> Command {
    let program = if os::is_path(command.compiler.as_bytes()) {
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
        description: format!("{name} {version} {}", after("Target: ", '\n').unwrap_or_default().trim_end()),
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
    digest: Digest<T>,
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
    let joined = |option: &str, path: &Path| format!("{option}{}", path.display());
    let mut added = Vec::from(["-S", "-MD"].map(String::from));
    added.push(joined("-MF", &dependencies));
    if identity.is_clang {
        added.extend(["-emit-llvm".into(), "-gline-tables-only".into(), "-gcolumn-info".into(), joined("-o", &code)]);
        added.push(joined("-foptimization-record-file=", &remarks));
        added.extend((depth != Depth::AllPasses).then(|| format!("-foptimization-record-passes={GATE_PASSES}")));
    } else {
        // gcc writes no dump for a file with no functions, and none for a function that it merges with its twin.
        std::fs::write(&code, "")?;
        added.extend(["-g0".into(), "-fno-ipa-icf".into(), joined("-o", &folder.join("assembly.s"))]);
        added.push(joined("-fdump-tree-optimized-lineno=", &code));
        added.push(joined("-fopt-info-optall-optimized-missed=", &remarks));
    }
    run(command, &added)?;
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
        ..Compiled::default()
    })
}

/// The files that a unit reads, found by preprocessing alone.
pub fn dependencies(command: &CompileCommand) -> Result<Vec<PathBuf>> {
    Ok(prerequisites(&run(command, &["-M".into()])?, &command.folder))
}

/// `added` are options in the style of gcc.
fn run(command: &CompileCommand, added: &[String]) -> Result<Vec<u8>> {
    let (mut process, mut empty) = (compiler(command), ["/dev/null".into()]);
    let _stand_in = os::replace_null_device(&mut empty)?;
    if command.is_cl {
        // Without this, a path such as /Users/a.c is an option.
        let is_source = |word: &&String| normalized(&command.folder.join(word)) == command.file;
        process.args(command.arguments.iter().filter(|word| !is_source(word))).args(["-w", "-c"]);
        process.args(added.iter().map(|option| format!("-clang:{option}"))).arg("--").arg(&command.file);
    } else {
        // Only a first header can be a precompiled one, so this keeps a stale one from being found.
        process.arg("-include").arg(empty[0].to_os_str_lossy()).args(&command.arguments).arg("-w").args(added);
    }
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
pub fn prerequisites(rule: &[u8], folder: &Path) -> Vec<PathBuf> {
    let rule = String::from_utf8_lossy(rule)
        .replace('\r', "")
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let names = rule.split_once(": ").map_or("", |(_, names)| names).split_whitespace();
    names
        .map(|name| folder.join(name.replace('\0', " ")))
        .map(|path| path.canonical().unwrap_or_else(|_| normalized(&path)))
        .collect()
}
