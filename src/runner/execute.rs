//! One test, from reading its file to its result.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::lines::ParsedLines;
use super::outcome::{Code, LineLog, Outcome};
use super::output_folders::OutputFolders;
use super::settings::Settings;
use super::{foreign, real_shell};
use crate::check::syntax::directives::first_remark_modifier;
use crate::shell::{Job, Shell, ShellError, Warmth};
use crate::suite::script::keywords::Keyword;
use crate::suite::{self, Script, ScriptError, Test};
use crate::tools::EXTERNAL_IGNORES_REMARKS;
use crate::{files, shortage};

pub struct Execution<'a> {
    pub test: &'a Test,
    pub settings: &'a Settings<'a>,
    pub folders: &'a OutputFolders,
    pub job: &'a Job,
}

impl Execution<'_> {
    pub fn run(&self) -> Outcome {
        let (outcome, shortage) = shortage::during(|| self.attempt());
        let outcome = shortage
            .map_or(outcome, |cause| Err(ScriptError::whole(format!("remarklit could not run this test: {cause}"))));
        let mut outcome = outcome.unwrap_or_else(|error| Outcome::of_error(Code::Unresolved, self.test, error));
        if outcome.code == Code::Unsupported && self.settings.fail_unsupported {
            outcome.code = Code::Fail;
        }
        outcome
    }

    /// Whether the test would run here, without running it.
    pub fn is_supported(test: &Test, settings: &Settings) -> bool {
        let settings = Settings { no_execute: true, gate: None, ..settings.clone() };
        let (folders, job) = (&OutputFolders::default(), &Job::new(&Default::default()));
        Execution { test, settings: &settings, folders, job }.run().code.ran()
    }

    fn is_listed_in(&self, names: &[String]) -> bool {
        names.iter().any(|name| *name == self.test.name || name == self.test.relative_name())
    }

    fn attempt(&self) -> Result<Outcome, ScriptError> {
        let Self { test, settings, .. } = *self;
        let may_be_unsupported = !self.is_listed_in(settings.unsupported_not);
        if test.config.unsupported || (may_be_unsupported && self.is_listed_in(settings.unsupported)) {
            return Ok(Outcome::because(Code::Unsupported, "Test is unsupported"));
        }
        if let Some(foreign) = &test.foreign {
            let marks = [
                ("xfail", self.is_listed_in(settings.xfail)),
                ("xfail_not", self.is_listed_in(settings.xfail_not)),
                ("unsupported_not", !may_be_unsupported),
                ("exclude_xfail", settings.exclude_xfail),
            ];
            let marks: Vec<_> = marks.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect();
            return Ok(foreign::run(foreign, self.job, &marks));
        }
        let bytes = files::read(&test.source())
            .map_err(|error| ScriptError::whole(format!("cannot read the test: {error}")))?;
        let script = Script::parse(&bytes)?;
        if !script.has_run_line() && test.config.preamble.is_empty() {
            return Err(ScriptError::whole("Test has no 'RUN:' line"));
        }
        let diagnostics = settings
            .gate
            .filter(|_| test.config.fails_on_lint)
            .map(|gate| gate(test, &bytes, &script))
            .unwrap_or_default();
        if !diagnostics.is_empty() {
            return Ok(Outcome { code: Code::Fail, diagnostics, ..Outcome::default() });
        }
        let is_stated = script.stated(Keyword::Xfail, true, &test.config.features).next().is_some();
        let expects_failure =
            (is_stated || self.is_listed_in(settings.xfail)) && !self.is_listed_in(settings.xfail_not);
        if expects_failure && settings.exclude_xfail {
            return Ok(Outcome::because(Code::Excluded, "excluding XFAIL tests"));
        }
        if let Some(outcome) = self.unsupported(&script, may_be_unsupported) {
            return Ok(outcome);
        }
        let remark_check = first_remark_modifier(&bytes).map(|at| bytes[..at].lines().count());
        if let Some(line) = remark_check.filter(|_| settings.external_filecheck) {
            return Ok(Outcome::of_error(Code::Fail, test, ScriptError::on(line, EXTERNAL_IGNORES_REMARKS)));
        }
        let mut outcome = if settings.no_execute {
            Outcome { code: Code::Pass, ..Outcome::default() }
        } else {
            self.run_script(&script, &bytes, remark_check.is_some())?
        };
        if expects_failure {
            outcome.code = outcome.code.against_xfail();
        }
        Ok(outcome)
    }

    fn unsupported(&self, script: &Script, may_be_unsupported: bool) -> Option<Outcome> {
        let config = &self.test.config;
        let missing_features = script.missing_features(config);
        let excluded: Vec<_> =
            script.stated(Keyword::Unsupported, true, &config.features).map(|stated| stated.text.as_str()).collect();
        let reason = if !missing_features.is_empty() {
            format!("Test requires the following unavailable features: {}", missing_features.join(", "))
        } else if !excluded.is_empty() && may_be_unsupported {
            format!("Test does not support the following features and/or targets: {}", excluded.join(", "))
        } else if !script.is_within_limits(config) {
            format!(
                "Test does not require any of the features specified in limit_to_features: {}",
                config.limit_to_features.join(", ")
            )
        } else {
            return None;
        };
        Some(Outcome { missing_features, ..Outcome::because(Code::Unsupported, reason) })
    }

    fn run_script(&self, script: &Script, text: &[u8], has_remark_checks: bool) -> Result<Outcome, ScriptError> {
        let Self { test, settings, job, .. } = *self;
        let (source, exec_folder) = (test.source(), test.exec_folder());
        let is_in_runfiles = || test.suite.exec_root.iter().any(|part| part.as_encoded_bytes().ends_with(b".runfiles"));
        let relocated = settings
            .output_root
            .as_ref()
            .filter(|_| test.suite.exec_root == test.suite.source_root || is_in_runfiles());
        let output_parent = relocated.map_or(exec_folder.clone(), |root| files::below(root, &exec_folder));
        let output = self.folders.claim(&output_parent);
        let lines = suite::expand(test, script, output.as_ref().map_or(&output_parent, |output| &output.path))?;
        // A test that writes nothing can run in a read-only tree.
        if lines.iter().any(|line| line.uses_output) || !(output.is_ok() || exec_folder.is_dir()) {
            let unwritable = |error: &std::io::Error| {
                ScriptError::whole(format!(
                    "cannot write in {}: {error}; point the suite's output at a writable folder",
                    output_parent.join("Output").display()
                ))
            };
            output.as_ref().map_err(unwritable)?.clear(&source).map_err(|error| unwritable(&error))?;
        }
        // Under Bazel, a command that writes in its own folder must not write among the runfiles either.
        let mut shell = self.shell(
            if is_in_runfiles() && relocated.is_some() { output_parent } else { exec_folder },
            has_remark_checks,
        );
        let needs_bash = test.config.real_shell && !real_shell::can_be_spared(&lines, &shell);
        if test.config.real_shell && !needs_bash {
            shell.act_as_bash();
        }
        let parsed =
            (!needs_bash).then(|| ParsedLines::parse(&lines, text, test, settings, shell.state.dialect)).transpose()?;
        let allowed = script.retries.or(test.config.retries).unwrap_or(settings.retries).saturating_add(1);
        for attempt in 1..=allowed {
            let logs = parsed.as_ref().map_or_else(
                || real_shell::run(&lines, shell.clone(), test, settings, job),
                |parsed| parsed.run(shell.clone(), job),
            );
            let code = match code_of(&logs) {
                Code::Fail if attempt < allowed => continue,
                Code::Pass if attempt > 1 => Code::FlakyPass,
                code => code,
            };
            return Ok(Outcome { code, attempts: (attempt, allowed), lines: logs, ..Outcome::default() });
        }
        unreachable!("the last attempt returns")
    }

    fn shell(&self, folder: PathBuf, has_remark_checks: bool) -> Shell<'_> {
        let Self { test, settings, .. } = *self;
        let mut environment = test.config.environment.clone();
        environment.insert("LIT_CURRENT_TESTCASE".into(), test.name.as_str().into());
        if let Some(folder) = &settings.temporary {
            environment.extend(
                ["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
                    .map(|name| (name.into(), folder.as_os_str().as_encoded_bytes().into())),
            );
        }
        let wants_ours =
            test.suite.is_native() || has_remark_checks || (test.config.real_shell && !test.is_test_of("FileCheck"));
        if !settings.external_filecheck && wants_ours {
            settings.stand_ins.add_to(&mut environment, !test.suite.is_native());
        }
        let warm = settings.warm.map(|tools| Warmth { tools, named: &test.config.warm_tools, may_be_compared: true });
        let mut shell = Shell { pipefail: test.config.pipefail, warm, ..Shell::new(folder, environment) };
        (shell.state.dialect, shell.lit_package) = (test.config.dialect, test.config.lit_package.as_deref());
        shell
    }
}

/// A stopped test counts as skipped until the scheduler says that it timed out.
fn code_of(logs: &[LineLog]) -> Code {
    match logs.iter().find(|log| !log.succeeded()).map(|log| &log.result) {
        None => Code::Pass,
        Some(Ok(_) | Err(ShellError::Command(_))) => Code::Fail,
        Some(Err(ShellError::Script(_))) => Code::Unresolved,
        Some(Err(ShellError::Stopped)) => Code::Skipped,
    }
}
