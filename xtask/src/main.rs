//! The project's tasks: `cargo xtask --help` lists them.

mod bench;
mod bench_checks;
mod bench_commands;
mod cases;
mod corpus;
mod cross;
mod diff_filecheck;
mod dist;
mod docs;
mod fuzz;
#[cfg(test)]
mod layout;
mod page;
mod setup;
mod targets;
mod windows;
mod workspace;

use anyhow::Result;
use clap::Parser;

use crate::setup::Tools;
use crate::workspace::{build, cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install what is missing, and run lit-tests/
    Lit {
        /// Passed on to remarklit
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Install what is missing, and run the lints and every test
    Test,
    /// Compare with LLVM's tools on the corpus in ../shared, if it is there
    Corpus,
    /// Build for Windows, macOS and AArch64, and test each as far as Linux can
    Cross { systems: Vec<cross::System> },
    /// Compare filecheck with LLVM's on generated cases
    DiffFilecheck(diff_filecheck::Options),
    /// Measure speed beside LLVM's tools
    Bench(bench::Options),
    /// Try the HTML report in headless Chromium
    Page,
    /// Fuzz the parsers
    Fuzz(fuzz::Options),
    /// Build each kind of package, install it and try it
    Dist { kinds: Vec<dist::Kind> },
}

fn main() -> Result<()> {
    let task = Task::parse();
    std::env::set_current_dir(workspace::root())?;
    let tools = Tools::install()?;
    match task {
        Task::Lit { arguments } => run(tools.command(build()?.remarklit).arg("lit-tests").args(arguments)),
        Task::Test => test(&tools),
        Task::Corpus => corpus::compare(&tools),
        Task::Cross { systems } => cross::test(&tools, &systems),
        Task::DiffFilecheck(options) => diff_filecheck::compare(&tools, &options),
        Task::Bench(options) => bench::measure(&tools, &options),
        Task::Page => page::try_in_browser(&tools),
        Task::Fuzz(options) => fuzz::fuzz(&options),
        Task::Dist { kinds } => dist::build_and_try(&tools, &kinds),
    }
}

fn test(tools: &Tools) -> Result<()> {
    const PYTHON: &str = "src";
    run(&mut cargo("fmt --all --check"))?;
    run(tools.command("rustfmt").args(["--check", "--edition=2024", workspace::SHIM]))?;
    run(&mut cargo("clippy --workspace --all-targets --locked -- -D warnings"))?;
    run(&mut cargo("clippy --no-default-features --locked -- -D warnings"))?;
    let shim = [
        workspace::SHIM,
        "--edition=2024",
        "--crate-name=shim",
        "--crate-type=cdylib",
        "-Cpanic=abort",
        "-Dwarnings",
        "--emit=metadata",
        "--out-dir=target",
    ];
    run(tools.command("clippy-driver").args(shim))?;
    run(tools.command("ruff").args(["check", PYTHON]))?;
    run(tools.command("ruff").args(["format", "--check", PYTHON]))?;
    run(tools.command("mypy").arg(PYTHON))?;
    run(&mut cargo("test --workspace --locked"))?;
    let suites = ["lit-tests", "--succinct", "--fail-unsupported", "--filter-out=:: windows/"];
    run(tools.command(build()?.remarklit).args(suites))?;
    docs::run_examples(tools)?;
    diff_filecheck::compare(tools, &diff_filecheck::Options { cases: 3000, seed: 1 })
}
