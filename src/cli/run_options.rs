//! The options of a test run: lit's, and a few more.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, Args, ValueHint};

use crate::report::Level;
use crate::runner::Order;
use crate::update::{Scope, Update};

#[derive(Args, Debug)]
pub struct RunOptions {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub suite: SuiteOptions,
    #[command(flatten)]
    pub select: SelectOptions,
    #[command(flatten)]
    pub execute: ExecuteOptions,
    #[command(flatten)]
    pub edit: EditOptions,
    #[command(flatten)]
    pub display: DisplayOptions,
    #[command(flatten)]
    pub reports: ReportOptions,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Configuration")]
pub struct SuiteOptions {
    /// Set a parameter: lit_config.params in Python, %{NAME} in a native suite
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub parameters: Vec<String>,
    /// Put a folder first on the tests' PATH
    #[arg(long = "path", value_name = "DIR")]
    pub extra_path: Vec<PathBuf>,
    /// Use the LLVM tools in this folder for native suites
    #[arg(long, value_name = "DIR", env = "REMARKLIT_LLVM_BINDIR", hide_env_values = true)]
    pub llvm_bindir: Option<PathBuf>,
    /// The build whose bin/llvm-lit maps tests' source paths to it [default: one that is near]
    #[arg(long, value_name = "DIR")]
    pub build_dir: Option<PathBuf>,
    /// Look for NAME.cfg.py and the like in place of lit.cfg.py
    #[arg(long, value_name = "NAME", default_value = "lit", hide_default_value = true)]
    pub config_prefix: String,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Choosing tests")]
pub struct SelectOptions {
    /// Run only tests whose names match, in any case
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER", hide_env_values = true)]
    pub filter: Option<String>,
    /// Leave out tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT", hide_env_values = true)]
    pub filter_out: Option<String>,
    /// Run only tests that failed last time
    #[arg(long)]
    pub filter_failed: bool,
    /// The order to run tests in
    #[arg(long, value_enum, default_value_t)]
    pub order: Order,
    #[arg(long, hide = true)]
    pub shuffle: bool,
    #[arg(short, long, hide = true)]
    pub incremental: bool,
    /// Run at most N tests
    #[arg(long, value_name = "N")]
    pub max_tests: Option<NonZero<usize>>,
    /// Cut the tests into M shards
    #[arg(long, value_name = "M", env = "LIT_NUM_SHARDS", hide_env_values = true, requires = "run_shard")]
    pub num_shards: Option<NonZero<usize>>,
    /// Run shard N, counting from 1
    #[arg(long, value_name = "N", env = "LIT_RUN_SHARD", hide_env_values = true, requires = "num_shards")]
    pub run_shard: Option<NonZero<usize>>,
    /// Expect these tests to fail; a list is separated by ';'
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL", hide_env_values = true, value_delimiter = ';', action = ArgAction::Set)]
    pub xfail: Vec<String>,
    /// Do not expect these tests to fail
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL_NOT", hide_env_values = true, value_delimiter = ';', action = ArgAction::Set)]
    pub xfail_not: Vec<String>,
    /// Leave out tests that are expected to fail
    #[arg(long)]
    pub exclude_xfail: bool,
    /// Treat these tests as unsupported
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED", hide_env_values = true, value_delimiter = ';', action = ArgAction::Set)]
    pub unsupported: Vec<String>,
    /// Ignore the UNSUPPORTED lines of these tests
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED_NOT", hide_env_values = true, value_delimiter = ';', action = ArgAction::Set)]
    pub unsupported_not: Vec<String>,
    /// Exit 0 when the filters leave no test
    #[arg(long)]
    pub allow_empty_runs: bool,
    /// List the tests and exit
    #[arg(long)]
    pub show_tests: bool,
    /// List the suites, with their features and substitutions, and exit
    #[arg(long)]
    pub show_suites: bool,
    /// List the features that tests name, and exit
    #[arg(long)]
    pub show_used_features: bool,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Running")]
pub struct ExecuteOptions {
    /// How many tests run at once [default: the number of cores]
    #[arg(short = 'j', long, alias = "threads", value_name = "N", env = "LIT_MAX_WORKERS", hide_env_values = true)]
    pub workers: Option<NonZero<usize>>,
    /// Stop a test after this long; 0 means never
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Stop the whole run after this long, and fail
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub max_time: Option<Duration>,
    /// Stop after N failures
    #[arg(long, value_name = "N")]
    pub max_failures: Option<NonZero<usize>>,
    /// Retry a failing test up to N times
    #[arg(long, value_name = "N")]
    pub max_retries_per_test: Option<usize>,
    /// Count an unsupported test as a failure
    #[arg(long)]
    pub fail_unsupported: bool,
    /// Exit 0 even if tests fail
    #[arg(long)]
    pub ignore_fail: bool,
    /// Run the FileCheck program that a test names, not the built-in one
    #[arg(long)]
    pub external_filecheck: bool,
    /// Give each RUN line of a Python suite its own LLVM_PROFILE_FILE
    #[arg(long)]
    pub per_test_coverage: bool,
    /// Start every tool afresh
    #[arg(long)]
    pub no_warm: bool,
    /// Run no commands, and count each supported test as passed
    #[arg(long)]
    pub no_execute: bool,
    /// Do not save test times for ordering later runs
    #[arg(long)]
    pub skip_test_time_recording: bool,
    /// Run each GoogleTest program as one test
    #[arg(long, overrides_with = "gtest_sharding")]
    pub no_gtest_sharding: bool,
    #[arg(long, hide = true)]
    pub gtest_sharding: bool,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Editing tests", group = clap::ArgGroup::new("updating").multiple(true))]
pub struct EditOptions {
    /// Rewrite failing checks from the real output
    #[arg(long, group = "updating", value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "wording")]
    pub update: Option<Update>,
    /// Do as --update does, and also renew `diff` references and call the configuration's test_updaters
    #[arg(long, group = "updating", value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "wording")]
    pub update_tests: Option<Update>,
    /// With --update, print the changes and write nothing
    #[arg(long, requires = "updating")]
    pub dry_run: bool,
    /// Keep running, and rerun tests whose file, inputs or tools change
    #[arg(long, conflicts_with = "updating")]
    pub watch: bool,
}

impl EditOptions {
    pub fn scope(&self) -> Option<Scope> {
        let like_lit = self.update_tests.is_some();
        self.update.or(self.update_tests).map(|what| Scope { what, like_lit, dry_run: self.dry_run })
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct DisplayOptions {
    /// Print the full log of each failing test
    #[arg(short, long, alias = "echo-all-commands", action = ArgAction::Count)]
    pub verbose: u8,
    /// Print the full log of every test
    #[arg(short = 'a', long)]
    pub show_all: bool,
    /// Name only the failing tests
    #[arg(short, long)]
    pub succinct: bool,
    /// Name only the failing tests, with no detail and a short summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Which tests have their full log printed
    #[arg(long, value_name = "WHICH")]
    pub test_output: Option<Level>,
    /// Which tests have their result printed
    #[arg(long, value_name = "WHICH")]
    pub print_result_after: Option<Level>,
    /// The least severe messages that a Python configuration may print
    #[arg(long, value_name = "LEVEL", value_parser = ["error", "warning", "note"])]
    pub diagnostic_level: Option<String>,
    /// Count only failures in the summary
    #[arg(long, overrides_with = "no_terse_summary")]
    pub terse_summary: bool,
    #[arg(long, hide = true)]
    pub no_terse_summary: bool,
    /// Draw no progress bar
    #[arg(long, overrides_with = "progress_bar")]
    pub no_progress_bar: bool,
    #[arg(long, hide = true)]
    pub progress_bar: bool,
    #[arg(long, hide = true, value_parser = seconds)]
    pub min_output_interval: Option<Duration>,
    /// Name tests by path in the summary
    #[arg(short, long)]
    pub relative_paths: bool,
    /// Print the N slowest tests, or all, and a histogram
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "20", value_parser = count_or_all)]
    pub time_tests: Option<usize>,
    /// List unsupported tests in the summary
    #[arg(long)]
    pub show_unsupported: bool,
    /// List expected failures; so do --show-pass, -flakypass, -fixed, -skipped and -excluded for their results
    #[arg(long)]
    pub show_xfail: bool,
    #[arg(long, hide = true)]
    pub show_pass: bool,
    #[arg(long, hide = true)]
    pub show_flakypass: bool,
    #[arg(long, hide = true)]
    pub show_fixed: bool,
    #[arg(long, hide = true)]
    pub show_skipped: bool,
    #[arg(long, hide = true)]
    pub show_excluded: bool,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Report files")]
pub struct ReportOptions {
    /// Write results as lit's JSON
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write results as JUnit XML
    #[arg(long, value_name = "FILE", env = "XML_OUTPUT_FILE", hide_env_values = true)]
    pub xunit_xml_output: Option<PathBuf>,
    /// Write a timeline for Chrome's trace viewer
    #[arg(long, value_name = "FILE")]
    pub time_trace_output: Option<PathBuf>,
    /// Put only failures in the reports
    #[arg(long)]
    pub report_failures_only: bool,
    /// Add a random part to each report's name
    #[arg(long)]
    pub use_unique_output_file_name: bool,
}

/// lit's options that have no counterpart here.
pub const REFUSED: [&str; 5] = ["--vg", "--vg-leak", "--vg-arg", "--resultdb-output", "--debug"];

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected 0 or more seconds")
}

fn count_or_all(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text.eq_ignore_ascii_case("all") { Ok(usize::MAX) } else { text.parse() }
}
