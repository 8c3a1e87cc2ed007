//! `remarklit lint`.

use std::path::PathBuf;

use anyhow::Result;

use super::resolve::scratch_folder;
use super::run_options::SuiteOptions;
use crate::lint::{Rule, Since, examine_runs, examine_sources};
use crate::os;
use crate::report::LintFormat;
use crate::runner::{Settings, StandIns};
use crate::suite::{self, Test};
use crate::terminal;
use crate::warm::WarmTools;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if nothing was found, 1 if something was, 2 if the tests could not be read.")]
pub struct LintOptions {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also run the tests, and compare the checks with the real output
    #[arg(long)]
    run: bool,
    /// Use only these rules, separated by commas
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    only: Vec<Rule>,
    /// Leave out these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', hide_possible_values = true)]
    skip: Vec<Rule>,
    /// Report only what is new since a git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: LintFormat,
    #[command(flatten)]
    suite: SuiteOptions,
}

pub fn run(options: &LintOptions) -> Result<u8> {
    if let Some(rule) = options.only.iter().find(|rule| rule.needs_run() && !options.run) {
        anyhow::bail!("the rule {rule} needs --run");
    }
    super::process::start_threads()?;
    let scratch = scratch_folder()?;
    let discovered = suite::discover(&options.paths, &options.suite.request(scratch.path())?)?;
    let mut tests: Vec<&Test> = discovered.tests.iter().filter(|test| test.foreign.is_none()).collect();
    let since = options
        .since
        .as_ref()
        .zip(tests.first())
        .map(|(name, test)| Since::new(&test.suite.source_root, name))
        .transpose()?;
    tests.retain(|test| since.as_ref().is_none_or(|since| since.has_changed(&test.source())));
    let mut lints = examine_sources(&tests, since.as_ref())?;
    if options.run {
        os::seal_inherited_descriptors();
        let (stand_ins, warm, interrupt) =
            (StandIns::create(scratch.path())?, WarmTools::default(), super::process::prepare_to_run()?);
        let settings = Settings { record: true, ..Settings::new(scratch.path(), &stand_ins, &warm) };
        examine_runs(&discovered, &tests, &settings, interrupt, &mut lints)?;
        if let Some(signal) = interrupt.signal() {
            return Ok(128 + signal);
        }
    }
    let is_chosen = |rule: Rule| {
        !options.skip.contains(&rule)
            && if options.only.is_empty() { rule.is_default() } else { options.only.contains(&rule) }
    };
    let all = lints.iter().flat_map(|(file, lints)| lints.iter().map(move |lint| (&**file, lint)));
    let findings: Vec<_> = all.filter(|(_, lint)| is_chosen(lint.rule)).collect();
    terminal::print(&options.format.render(&findings, tests.len()));
    Ok(u8::from(!findings.is_empty()))
}
