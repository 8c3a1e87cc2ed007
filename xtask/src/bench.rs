//! Side-by-side timings, on inputs generated here. Only ratios from one run mean anything.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use regex::Regex;
use walkdir::WalkDir;

use crate::bench_checks::{remarks, shapes};
use crate::setup::{Tools, install_packages};
use crate::workspace::{Programs, build, fresh_folder};

const ROUNDS: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Multiplies the size of each generated input
    #[arg(long, default_value_t = 1)]
    scale: usize,
}

type Contender<'a> = &'a dyn Fn() -> Result<Command>;

/// Prints the median time of each side. They take turns, so that both meet the same noise.
fn race(name: &str, calls: usize, ours: Contender, theirs: Contender) -> Result<()> {
    let (mut times, mut statuses) = ([Vec::new(), Vec::new()], [None, None]);
    for _ in 0..ROUNDS {
        for (side, command) in [ours, theirs].into_iter().enumerate() {
            let started = Instant::now();
            for _ in 0..calls {
                statuses[side] = command()?.stdout(Stdio::null()).stderr(Stdio::null()).status()?.code();
            }
            times[side].push(started.elapsed() / calls as u32);
        }
    }
    ensure!(
        statuses[0] == statuses[1] && statuses[0] == Some(i32::from(name.contains("failure"))),
        "{name}: unexpected exit statuses {statuses:?}"
    );
    let [ours, theirs] =
        times.map(|mut times: Vec<Duration>| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
    println!("{name:<44} {ours:>9.1} ms {theirs:>9.1} ms {:>7.1}x", theirs / ours);
    Ok(())
}

fn command(program: &Path, arguments: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder);
    command
}

pub fn measure(tools: &Tools, &Options { scale }: &Options) -> Result<()> {
    let (Programs { remarklit, filecheck }, folder) = (build()?, fresh_folder("bench")?);
    println!("{:<44} {:>12} {:>12} {:>8}", "", "remarklit", "LLVM", "ratio");
    for shape in shapes(scale) {
        fs::write(folder.join("check"), &shape.check)?;
        fs::write(folder.join("input"), &shape.input)?;
        let check = |program: &Path| {
            let mut command = command(program, shape.arguments, &folder);
            command.arg("check").stdin(File::open(folder.join("input"))?);
            Ok(command)
        };
        race(&format!("FileCheck: {}", shape.name), shape.calls, &|| check(&filecheck), &|| {
            check(&tools.llvm.join("FileCheck"))
        })?;
    }

    fs::write(folder.join("big.yaml"), remarks((100 << 20) * scale))?;
    let count = |program: &Path, arguments: &[&str]| Ok(command(program, arguments, &folder));
    let remarkutil = tools.llvm.join("llvm-remarkutil");
    race("counting YAML remarks", 1, &|| count(&remarklit, &["show", "big.yaml", "--count"]), &|| {
        count(&remarkutil, &["count", "big.yaml"])
    })?;

    let suite_with = |name: &str, suite: &Path, options: &[&str], first: &Path| {
        let runner = |program: &Path, options: &[&str]| {
            let mut command = tools.command_with(program, &[first, &tools.llvm]);
            command.arg("-q").args(options).arg(suite);
            Ok(command)
        };
        race(name, 1, &|| runner(&remarklit, options), &|| runner(&tools.python.join("lit"), &[]))
    };
    let suite = |name: &str, suite: &Path, options: &[&str]| suite_with(name, suite, options, &tools.llvm);
    let tiny = echo_suite(&folder.join("echo"), 2000 * scale)?;
    suite("suite: echo into FileCheck, lit.cfg.py", &tiny, &[])?;
    fs::write(tiny.join("remarklit.toml"), "suffixes = [\".test\"]\n")?;
    suite("suite: echo into FileCheck, remarklit.toml", &tiny, &[])?;
    let real = portable_copy(&folder.join("real"), tools)?;
    suite("suite: lit-tests/remarks", &real, &[])?;
    suite("suite: lit-tests/remarks, --no-warm", &real, &["--no-warm"])?;
    let six = real.join("remarks/inline/six.ll");
    let run_line = |threshold| format!("; RUN: %inline -inline-threshold={threshold} %s 2>&1 | FileCheck %s\n");
    let body = fs::read_to_string(real.join("remarks/inline/passed.ll"))?.replace("RUN:", "");
    fs::write(&six, (100..106).map(run_line).collect::<String>() + &body)?;
    suite("one inliner test with six RUN lines", &six, &[])?;

    fs::remove_file(real.join("remarklit.toml"))?;
    let repeated = real.join("remarks/inline/many");
    fs::create_dir(&repeated)?;
    for number in 0..200 * scale {
        fs::write(repeated.join(format!("{number}.ll")), run_line(100) + &body)?;
    }
    suite_with("suite: 200 inliner tests, static opt", &repeated, &[], &link_static_opt(tools, &folder)?)?;
    fs::remove_dir_all(repeated)?;
    // lit 23 refuses this as an argument, but still follows the setting.
    let configuration = fs::read_to_string(real.join("lit.cfg.py"))?;
    fs::write(real.join("lit.cfg.py"), configuration + "config.test_format.execute_external = True\n")?;
    suite("suite: lit-tests/remarks, in bash", &real, &[])?;
    crate::bench_commands::measure(tools, &remarklit, scale)
}

/// Links `opt` as a default build of LLVM does, and returns its folder.
fn link_static_opt(tools: &Tools, folder: &Path) -> Result<std::path::PathBuf> {
    // Debian's driver also refers to Polly, which has no static library.
    const MAIN: &str = r#"#include "llvm/ADT/ArrayRef.h"
#include "llvm/Plugins/PassPlugin.h"
#include <functional>
using Extensions = llvm::ArrayRef<std::function<void(llvm::PassBuilder &)>>;
extern "C" int optMain(int, char **, Extensions);
static void addNothing(llvm::PassBuilder &) {}
llvm::PassPluginLibraryInfo getPollyPluginInfo() { return {LLVM_PLUGIN_API_VERSION, "none", "", addNothing}; }
int main(int argc, char **argv) { return optMain(argc, argv, Extensions()); }
"#;
    install_packages(&["libzstd-dev", "zlib1g-dev", "libxml2-dev", "libedit-dev"])?;
    let (prefix, programs) = (tools.llvm.with_file_name(""), folder.join("static"));
    fs::create_dir(&programs)?;
    fs::write(folder.join("opt.cpp"), MAIN)?;
    let is_archive = |path: &std::path::PathBuf| {
        path.extension().is_some_and(|end| end == "a") && path.to_string_lossy().contains("/libLLVM")
    };
    let archives = fs::read_dir(prefix.join("lib"))?.flatten().map(|entry| entry.path()).filter(is_archive);
    let options = ["opt.cpp", "-fno-rtti", "-fuse-ld=lld", "-rdynamic", "-Wl,--gc-sections", "-o", "static/opt", "-I"];
    let mut link = command(&tools.llvm.join("clang++"), &options, folder);
    ensure!(
        link.arg(prefix.join("include")).args(archives).args(["-lz", "-lzstd", "-lxml2", "-ledit"]).status()?.success()
    );
    Ok(programs)
}

const PYTHON_HEAD: &str = "import lit.formats\nconfig.name = 'bench'\nconfig.test_format = lit.formats.ShTest()\n";

fn echo_suite(folder: &Path, tests: usize) -> Result<std::path::PathBuf> {
    fs::create_dir(folder)?;
    fs::write(folder.join("lit.cfg.py"), format!("{PYTHON_HEAD}config.suffixes = ['.test']\n"))?;
    for number in 0..tests {
        fs::write(
            folder.join(format!("{number}.test")),
            format!("RUN: echo value {number} | FileCheck %s\nCHECK: value {number}\n"),
        )?;
    }
    Ok(folder.into())
}

/// The remark suites with a Python configuration beside their own, less the tests that only remarklit can run.
fn portable_copy(folder: &Path, tools: &Tools) -> Result<std::path::PathBuf> {
    let (angle, feature) = (Regex::new("<<([^<> ]+)>>")?, Regex::new("(?m)REQUIRES:.*$")?);
    for entry in WalkDir::new("lit-tests/remarks") {
        let path = entry?.into_path();
        let copy = folder.join(path.strip_prefix("lit-tests")?);
        if path.is_dir() {
            fs::create_dir_all(copy)?;
            continue;
        }
        let text = fs::read_to_string(&path)?;
        if path.ends_with("remarklit.toml") {
            let table: toml::Table = text.parse()?;
            let mut pairs: Vec<_> =
                table.get("substitutions").and_then(toml::Value::as_table).into_iter().flatten().collect();
            pairs.sort_by_key(|(name, _)| name.len());
            let here = copy.parent().unwrap_or(folder).display().to_string();
            let lines = pairs.iter().map(|(name, value)| {
                format!(
                    "config.substitutions.insert(0, ({name:?}, {:?}))\n",
                    value.as_str().unwrap_or_default().replace("%{here}", &here)
                )
            });
            fs::write(copy.with_file_name("lit.local.cfg"), lines.collect::<String>())?;
        } else if text.contains("{REMARK}") || text.contains("remarklit ") {
            continue;
        }
        fs::write(copy, feature.replace_all(&angle.replace_all(&text, "{{$1}}"), "").as_bytes())?;
    }
    let (suffixes, excludes) = (r#"[".c", ".cpp", ".ll", ".rs", ".test"]"#, r#"["Inputs"]"#);
    fs::write(
        folder.join("lit.cfg.py"),
        format!(
            "{PYTHON_HEAD}config.suffixes = {suffixes}\nconfig.excludes = {excludes}\nconfig.recursiveExpansionLimit = 10\n"
        ),
    )?;
    fs::write(
        folder.join("remarklit.toml"),
        format!("suffixes = {suffixes}\nexcludes = {excludes}\nllvm.bindir = {:?}\n", tools.llvm),
    )?;
    Ok(folder.into())
}
