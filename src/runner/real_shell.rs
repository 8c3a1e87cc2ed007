//! Runs a test's RUN lines in one bash process, for suites that ask for a real shell.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::outcome::LineLog;
use super::settings::Settings;
use crate::os::{self, Status};
use crate::shell::mask::{Masked, quote};
use crate::shell::{Executed, Job, Shell, ShellError, disturbs_bash, may_lose_its_folder, means_the_same_in_bash};
use crate::suite::{RunLine, Test};
use crate::tools::filecheck::handover;

/// The script prints this and a line's index to standard error before the line runs.
const MARKER: &str = "# remarklit: starting command ";
/// A recording goes on after a line that fails, and prints this and its status.
const FAILED: &str = "# remarklit: failed with ";

/// Whether the internal shell would do just as bash does. It needs no process, and can use warm tools.
pub fn can_be_spared(lines: &[RunLine], shell: &Shell) -> bool {
    cfg!(unix)
        && shell.pipefail
        && !disturbs_bash(&shell.state.environment)
        && lines.iter().all(|line| means_the_same_in_bash(&line.command))
        && !may_lose_its_folder(lines.iter().map(|line| &line.command), &shell.state.folder)
}

pub fn run(lines: &[RunLine], mut shell: Shell, test: &Test, settings: &Settings, job: &Job) -> Vec<LineLog> {
    // As in lit, bash is found on the runner's PATH, which a suite may have replaced.
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let bash = os::find_program(b"bash", search_path.as_encoded_bytes(), Path::new("")).unwrap_or("/bin/sh".into());
    let suites_own =
        test.config.environment.get(&b"PATH"[..]).and_then(|path| os::find_program(b"FileCheck", path, Path::new("")));
    if let Some(program) = suites_own.filter(|_| !test.suite.is_native()) {
        shell
            .state
            .environment
            .insert(handover::SUITES_OWN.into(), program.into_os_string().into_encoded_bytes().into());
    }
    let (state, mut executed) = (shell.state.clone(), Vec::new());
    let recordings = settings.record.then(tempfile::tempdir).and_then(Result::ok);
    let result = write_script(lines, &shell, test, settings, recordings.as_ref().map(|folder| folder.path()))
        .map_err(|error| ShellError::Script(format!("cannot write the script: {error}")));
    let result = result.and_then(|script| {
        shell.run_program(&[&*bash, script.path()].map(|path| path.as_os_str().as_encoded_bytes()), job, &mut executed)
    });
    let stderr = executed.first_mut().map(|bash| std::mem::take(&mut bash.stderr)).unwrap_or_default();
    let (mut reached, mut failures, mut shown) = (0, BTreeMap::new(), Vec::new());
    let is_trace = |line: &[u8]| line.starts_with(b"+") && line.trim_start_with(|mark| mark == '+').starts_with(b" ");
    for line in stderr.lines_with_terminator().filter(|line| !is_trace(line)) {
        let marked = |mark: &str| {
            let (before, number) = line.split_once_str(mark)?;
            Some((before, number.trim_ascii().to_str().ok()?.parse::<usize>().ok()?))
        };
        reached = marked(MARKER).map_or(reached, |(_, index)| index);
        failures.extend(marked(FAILED).map(|(_, status)| (reached, Status::Exited(status as _))));
        shown.extend(marked(MARKER).or(marked(FAILED)).map_or(line, |(before, _)| before));
    }
    executed.iter_mut().for_each(|bash| (bash.words[0], bash.stderr) = ("bash".into(), shown.clone()));
    let count = if result == Ok(Status::SUCCESS) { lines.len() } else { lines.len().min(reached + 1) };
    let log = |(index, line): (usize, &RunLine)| {
        let failure = failures.get(&index).copied();
        let is_ending = index + 1 == count && failure.is_none();
        let as_failed = |bash: &Executed| Some(Executed { own_status: failure?, status: failure?, ..bash.clone() });
        LineLog {
            line: line.clone(),
            state: (is_ending || failure.is_some()).then(|| state.clone()),
            executed: if is_ending { executed.clone() } else { executed.iter().filter_map(as_failed).collect() },
            checks: recordings
                .iter()
                .flat_map(|folder| handover::load(&folder.path().join(index.to_string())))
                .collect(),
            differences: Vec::new(),
            result: if is_ending { result.clone() } else { Ok(failure.unwrap_or(Status::SUCCESS)) },
        }
    };
    lines.iter().enumerate().take(count).map(log).collect()
}

fn write_script(
    lines: &[RunLine],
    shell: &Shell,
    test: &Test,
    settings: &Settings,
    recordings: Option<&Path>,
) -> std::io::Result<tempfile::NamedTempFile> {
    static READ_FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\{readfile:([^}]*)\}").expect("a fixed regex is valid"));
    static CHECKER_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"((?:^|[|;&(]|\bnot)\s*["']?)/[^\s|;&"']*/FileCheck(["']?(?:\s|$))"#)
            .expect("a fixed regex is valid")
    });
    let mut script = Vec::from(if shell.pipefail { "set -o pipefail\n" } else { "" });
    // macOS takes these from the environment of its own bash.
    for (name, value) in shell.state.environment.iter().filter(|(name, _)| name.starts_with(b"DYLD_")) {
        writeln!(script, "export {}={}", quote(name), quote(value))?;
    }
    let replaces_filecheck = !settings.external_filecheck && !test.is_test_of("FileCheck");
    // A test can tell that lit traces each command, and ends it with `;`, which no comment or `&` may come before.
    let (trace, end) = if test.suite.is_native() { (":", "\n") } else { ("set -x", "; ") };
    for (index, line) in lines.iter().enumerate() {
        let mut command = READ_FILE.replace_all(line.command.syntax(), "$$(cat $1)").into_owned();
        command.extend(READ_FILE.captures_iter(line.command.syntax()).map(|file| format!(" && test -e {}", &file[1])));
        if replaces_filecheck {
            let ours = Masked::path(&settings.stand_ins.filecheck()).into_syntax();
            command = CHECKER_PATH
                .replace_all(&command, |found: &Captures| format!("{}{ours}{}", &found[1], &found[2]))
                .into_owned();
        }
        write!(script, "{{ {{ set +x; }} 2>/dev/null && echo '{MARKER}{index}' >&2 && ")?;
        if let Some(folder) = recordings {
            let folder = folder.join(index.to_string());
            write!(script, "export {}={} && ", handover::VARIABLE, quote(folder.as_os_str().as_encoded_bytes()))?;
        }
        write!(script, "{{ {trace}; }} 2>/dev/null")?;
        if !command.is_empty() {
            script.extend(bstr::concat([
                b" && { ",
                &**Masked::from_syntax(command).for_real_shell(),
                end.as_bytes(),
                b"}",
            ]));
        }
        match recordings {
            Some(_) => writeln!(script, "; }} || echo \"{FAILED}$?\" >&2")?,
            None => writeln!(script, "; }}{}", if index + 1 < lines.len() { " &&" } else { "" })?,
        }
    }
    let mut file = tempfile::Builder::new()
        .prefix("remarklit-")
        .suffix(".sh")
        .tempfile_in(settings.temporary.clone().unwrap_or_else(std::env::temp_dir))?;
    file.write_all(&script).map(|()| file)
}
