//! `remarklit`'s command line: a test run by default, or one of the other commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use super::run_options::{REFUSED, RunOptions};
use super::{gate_commands, init, launcher, linting, remark_commands, run};
use crate::terminal;
use crate::tools::filecheck;

const EXAMPLES: &str = "\
Examples:
  remarklit tests/                     run a suite
  remarklit -v tests/inline.c          run one test, with its full log
  remarklit --update tests/            reword checks after a compiler change
  remarklit init                       start a suite of remark tests
  remarklit guard Cargo.toml           check the `// remarklit:` comments in a project
  remarklit diff --against main build/compile_commands.json
                                       fail if an optimization was lost";

const NOTES: &str = "\
LIT_OPTS and @FILE supply more options. Write ./lint for a path that shares a command's name.
Exit status: 0 if the run is good, 1 if a test failed or none ran, 2 if it could not start.";

/// Runs lit tests, and checks compiler optimization remarks
#[derive(Parser)]
#[command(name = "remarklit", version, before_help = EXAMPLES, after_help = NOTES, max_term_width = 110)]
#[command(
    args_override_self = true,
    infer_long_args = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
#[command(disable_help_subcommand = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Subcommands,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Write a configuration and a first remark test
    Init(init::InitOptions),
    /// Find checks that check nothing
    Lint(linting::LintOptions),
    /// List remarks, one a line
    Show(remark_commands::Show),
    /// Compare two builds, and fail if an optimization was lost
    Diff(gate_commands::DiffOptions),
    /// Write a small file of a build's optimizations, to commit and diff against
    Baseline(gate_commands::BaselineOptions),
    /// Check the `// remarklit:` guards in a project's source
    Guard(gate_commands::GuardOptions),
    /// Show the source with its remarks, in the terminal or as a web page
    Report(remark_commands::Report),
    /// Write a Python program that starts remarklit, for LLVM_EXTERNAL_LIT
    Launcher(launcher::LauncherOptions),
    /// Print a shell's completion script
    Completions {
        shell: Shell,
        /// Complete filecheck in place of remarklit
        #[arg(long)]
        filecheck: bool,
    },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
}

impl Subcommands {
    fn uses_threads(&self) -> bool {
        matches!(self, Self::Show(_) | Self::Diff(_) | Self::Baseline(_) | Self::Guard(_) | Self::Report(_))
    }
}

fn definition() -> clap::Command {
    RunOptions::augment_args(CommandLine::command())
        .subcommand_required(false)
        .about("Runs lit tests, and checks compiler optimization remarks")
}

pub fn dispatch(mut arguments: Vec<OsString>) -> Result<u8> {
    let definition = definition();
    match arguments.get(1).filter(|first| definition.find_subcommand(first).is_some()) {
        Some(name) if Path::new(name).exists() => {
            crate::terminal::warn(&format!(
                "'{0}' is taken as the command; to run the tests at that path, write ./{0}",
                name.display()
            ));
        }
        Some(_) => {}
        None => arguments = run_arguments(arguments)?,
    }
    let matches = definition.get_matches_from(arguments);
    if matches.subcommand().is_none() {
        let options = RunOptions::from_arg_matches(&matches)?;
        return run::main(&options, options.display.verbosity(&matches));
    }
    let command = Subcommands::from_arg_matches(&matches)?;
    if command.uses_threads() {
        super::process::start_threads()?;
    }
    match command {
        Subcommands::Init(options) => init::run(&options),
        Subcommands::Lint(options) => linting::run(&options),
        Subcommands::Show(show) => show.run(),
        Subcommands::Diff(diff) => diff.run(),
        Subcommands::Baseline(baseline) => baseline.run(),
        Subcommands::Guard(guard) => guard.run(),
        Subcommands::Report(report) => report.run(),
        Subcommands::Launcher(launcher) => launcher.run(),
        Subcommands::Completions { shell, filecheck } => {
            completions(shell, if filecheck { filecheck::command() } else { self::definition() })
        }
        Subcommands::Man { folder } => {
            man_pages(&folder).with_context(|| format!("cannot write to {}", folder.display()))
        }
    }
}

/// Adds LIT_OPTS, which overrides the command line as it does in lit, and reads each `@FILE` as one argument a line.
fn run_arguments(given: Vec<OsString>) -> Result<Vec<OsString>> {
    let extra =
        shlex::split(&std::env::var("LIT_OPTS").unwrap_or_default()).context("LIT_OPTS has an unclosed quote")?;
    let mut arguments = Vec::new();
    for argument in given.into_iter().chain(extra.into_iter().map(OsString::from)) {
        match argument.to_str().and_then(|text| text.strip_prefix('@')) {
            Some(file) => {
                let text = crate::files::read(Path::new(file)).with_context(|| format!("cannot read @{file}"))?;
                let text = String::from_utf8_lossy(&text);
                arguments.extend(
                    text.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty()).map(OsString::from),
                );
            }
            None => arguments.push(argument),
        }
    }
    let mut names = arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .filter_map(|argument| argument.to_str()?.split('=').next());
    if let Some(refused) = names.find(|name| REFUSED.contains(name)) {
        bail!("lit's option {refused} is not supported");
    }
    Ok(arguments)
}

fn completions(shell: Shell, mut command: clap::Command) -> Result<u8> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    terminal::print(&String::from_utf8_lossy(&script));
    Ok(0)
}

fn man_pages(folder: &Path) -> std::io::Result<u8> {
    std::fs::create_dir_all(folder)?;
    [definition(), filecheck::command()]
        .into_iter()
        .try_for_each(|command| clap_mangen::generate_to(command, folder))
        .map(|()| 0)
}
