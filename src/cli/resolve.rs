//! Turns a run's options and environment into the typed settings of the layers below.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, ValueEnum};

use super::outputs;
use super::run_options::{DisplayOptions, ReportOptions, RunOptions, SelectOptions, SuiteOptions};
use crate::files::Canonical;
use crate::limits;
use crate::report::{Level, ReportFormat, Verbosity};
use crate::runner::{Code, Order, Selection, Settings, StandIns};
use crate::suite::{self, Request};
use crate::warm::WarmTools;

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Bazel's folder for a test's files.
pub fn bazel_folder() -> Option<PathBuf> {
    variable("TEST_TMPDIR").map(PathBuf::from)
}

pub fn scratch_folder() -> Result<tempfile::TempDir> {
    let parent = std::path::absolute(bazel_folder().unwrap_or_else(std::env::temp_dir))?;
    tempfile::Builder::new()
        .prefix("remarklit-")
        .tempdir_in(&parent)
        .with_context(|| format!("cannot make a temporary folder in {}", parent.display()))
}

impl SuiteOptions {
    pub fn request(&self, scratch: &Path) -> Result<Request> {
        let parameter = |text: &String| {
            text.split_once('=').map_or((text.clone(), String::new()), |(name, value)| (name.into(), value.into()))
        };
        let llvm_bindir = self
            .llvm_bindir
            .as_ref()
            .map(|folder| folder.canonical().with_context(|| format!("--llvm-bindir {}", folder.display())));
        Ok(Request {
            parameters: self.parameters.iter().map(parameter).collect(),
            extra_path: self.extra_path.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            config_prefix: self.config_prefix.clone(),
            diagnostic_level: "warning".into(),
            order: "smart".into(),
            gtest_sharding: true,
            is_shard: false,
            no_execute: false,
            update_tests: false,
            per_test_coverage: false,
            retries: None,
            build_dir: self.build_dir.clone(),
            writes_bytecode: bazel_folder().is_none(),
            llvm_bindir: llvm_bindir.transpose()?,
            scratch: scratch.into(),
        })
    }
}

impl RunOptions {
    pub fn request(&self, scratch: &Path) -> Result<Request> {
        let default_level = if self.display.quiet { "error" } else { "note" };
        Ok(Request {
            diagnostic_level: self.display.diagnostic_level.clone().unwrap_or(default_level.into()),
            order: self.select.order().to_possible_value().map(|value| value.get_name().into()).unwrap_or_default(),
            gtest_sharding: !self.execute.no_gtest_sharding,
            is_shard: self.select.shard()?.is_some(),
            no_execute: self.execute.no_execute,
            per_test_coverage: self.execute.per_test_coverage,
            retries: self.execute.max_retries_per_test,
            update_tests: self.edit.update_tests.is_some(),
            ..self.suite.request(scratch)?
        })
    }

    pub fn settings<'a>(&'a self, scratch: &Path, stand_ins: &'a StandIns, warm: &'a WarmTools) -> Settings<'a> {
        let Self { execute, select, .. } = self;
        let defaults = Settings::new(scratch, stand_ins, warm);
        let affordable =
            usize::try_from(crate::os::descriptor_limit() / limits::WORKER_DESCRIPTORS).unwrap_or(usize::MAX);
        Settings {
            workers: execute.workers.map_or(defaults.workers, NonZero::get).min(limits::WORKERS).min(affordable.max(1)),
            timeout: execute.timeout,
            max_time: execute.max_time,
            max_failures: execute.max_failures.map(NonZero::get),
            retries: execute.max_retries_per_test.unwrap_or(0),
            no_execute: execute.no_execute,
            external_filecheck: execute.external_filecheck,
            warm: (!execute.no_warm).then_some(warm),
            xfail: &select.xfail,
            xfail_not: &select.xfail_not,
            unsupported: &select.unsupported,
            unsupported_not: &select.unsupported_not,
            exclude_xfail: select.exclude_xfail,
            fail_unsupported: execute.fail_unsupported,
            output_root: bazel_folder(),
            gate: Some(crate::lint::gate),
            ..defaults
        }
    }
}

impl SelectOptions {
    fn order(&self) -> Order {
        if self.shuffle { Order::Random } else { self.order }
    }

    pub fn selection(&self) -> Result<Selection> {
        let regex = |pattern: Option<String>| {
            let compile = |pattern: String| {
                fancy_regex::Regex::new(&format!("(?i){pattern}"))
                    .with_context(|| format!("invalid filter '{pattern}'"))
            };
            pattern.filter(|pattern| !pattern.is_empty()).map(compile).transpose()
        };
        Ok(Selection {
            filter: regex(self.filter.clone().or_else(|| variable("TESTBRIDGE_TEST_ONLY")))?,
            filter_out: regex(self.filter_out.clone())?,
            only_failed: self.filter_failed,
            shard: self.shard()?,
            order: self.order(),
            most: self.max_tests.map(NonZero::get),
        })
    }

    fn shard(&self) -> Result<Option<(usize, usize)>> {
        if let Some((shard, shards)) = self.run_shard.zip(self.num_shards) {
            ensure!(shard <= shards, "--run-shard must be between 1 and --num-shards (inclusive)");
            return Ok(Some((shard.get() - 1, shards.get())));
        }
        let Some((shard, shards)) = variable("TEST_SHARD_INDEX").zip(variable("TEST_TOTAL_SHARDS")) else {
            return Ok(None);
        };
        let parsed = shard.parse().ok().zip(shards.parse().ok()).filter(|(shard, shards)| shard < shards);
        ensure!(parsed.is_some(), "TEST_SHARD_INDEX ({shard}) must be a number below TEST_TOTAL_SHARDS ({shards})");
        // Bazel takes this file as the promise that sharding is honoured.
        if let Some(file) = variable("TEST_SHARD_STATUS_FILE") {
            std::fs::write(&file, "").with_context(|| format!("cannot write {file}"))?;
        }
        Ok(parsed)
    }
}

impl DisplayOptions {
    /// As in lit, of options that disagree the later wins, and a log is never printed without its result line.
    pub fn verbosity(&self, matches: &ArgMatches) -> Verbosity {
        let mut given = [
            ("quiet", self.quiet.then_some(Level::Failed), self.quiet.then_some(Level::Off)),
            ("succinct", self.succinct.then_some(Level::Failed), None),
            ("print_result_after", self.print_result_after, None),
            ("verbose", None, (self.verbose > 0).then_some(Level::Failed)),
            ("show_all", None, self.show_all.then_some(Level::All)),
            ("test_output", None, self.test_output),
        ];
        given.sort_by_key(|(name, ..)| matches.index_of(name));
        let (mut results, mut transcripts) = (Level::All, Level::Off);
        for (_, new_results, new_transcripts) in given {
            results = new_results.unwrap_or(results).max(new_transcripts.unwrap_or(Level::Off));
            transcripts = new_transcripts.unwrap_or(transcripts).min(results);
        }
        let briefs = !self.quiet && self.test_output != Some(Level::Off);
        Verbosity { results, transcripts, briefs, progress_bar: !self.no_progress_bar && !self.quiet }
    }

    pub fn is_terse(&self) -> bool {
        self.terse_summary || (self.quiet && !self.no_terse_summary)
    }

    pub fn listed_results(&self) -> Vec<Code> {
        let asked = [
            self.show_excluded,
            self.show_skipped,
            self.show_unsupported,
            self.show_pass,
            self.show_flakypass,
            self.show_fixed,
            self.show_xfail,
        ];
        Code::ALL.iter().zip(asked).filter(|(_, asked)| *asked).map(|((code, ..), _)| *code).collect()
    }
}

impl ReportOptions {
    /// Each report and its path. A path that cannot be written is refused now, not after the run.
    pub fn destinations(&self) -> Result<Vec<(ReportFormat, PathBuf)>> {
        let asked = [
            (ReportFormat::Json, &self.output),
            (ReportFormat::Junit, &self.xunit_xml_output),
            (ReportFormat::TimeTrace, &self.time_trace_output),
        ];
        let prepare = |path: &PathBuf| -> std::io::Result<PathBuf> {
            let unique = format!("{:08x}.{}", fastrand::u32(..), path.extension().unwrap_or_default().display());
            let path = std::path::absolute(if self.use_unique_output_file_name {
                path.with_extension(unique)
            } else {
                path.clone()
            })?;
            if path.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            if let Some(folder) = path.parent().filter(|_| path.is_file() || !path.exists()) {
                std::fs::create_dir_all(folder)?;
                tempfile::tempfile_in(folder)?;
            }
            Ok(path)
        };
        let asked = asked.into_iter().filter_map(|(format, path)| Some((format, path.as_ref()?)));
        asked
            .map(|(format, path)| {
                outputs::refuse_like_input(path, |head| match path.file_name() {
                    Some(name) if path.exists() && suite::is_configuration(name) => Some("a suite's configuration"),
                    _ => suite::looks_like_test(head).then_some("a test"),
                })?;
                Ok((format, prepare(path).with_context(|| format!("cannot write the report {}", path.display()))?))
            })
            .collect()
    }
}
