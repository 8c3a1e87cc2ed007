//! Runs a test's RUN lines in one bash process, for suites that ask for a real shell.

use std::io::Write;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::outcome::LineLog;
use super::settings::Settings;
use crate::os::Status;
use crate::shell::mask::Masked;
use crate::shell::{Job, Shell, ShellError};
use crate::suite::RunLine;

/// The script prints this and a line's index to standard error before the line runs.
const MARKER: &str = "# remarklit: starting command ";

pub fn run(lines: &[RunLine], mut shell: Shell, settings: &Settings, job: &Job) -> Vec<LineLog> {
    let state = Some(shell.state.clone());
    let mut executed = Vec::new();
    let result = write_script(lines, &shell, settings)
        .map_err(|error| ShellError::Script(format!("cannot write the script: {error}")));
    let result = result.and_then(|script| {
        shell.run_program(&["bash".as_bytes(), script.path().as_os_str().as_encoded_bytes()], job, &mut executed)
    });
    let mut reached = 0;
    for command in &mut executed {
        let index = |marked: &[u8]| marked.lines().next()?.to_str().ok()?.parse::<usize>().ok();
        reached = command.stderr.rsplit_once_str(MARKER).and_then(|(_, marked)| index(marked)).unwrap_or(0);
        command.stderr = command
            .stderr
            .lines_with_terminator()
            .flat_map(|line| line.split_str(MARKER).next().unwrap_or(line))
            .copied()
            .collect();
    }
    let log = |line: &RunLine| LineLog {
        line: line.clone(),
        state: None,
        executed: Vec::new(),
        checks: Vec::new(),
        result: Ok(Status::SUCCESS),
    };
    let mut logs: Vec<_> =
        lines.iter().take(if result == Ok(Status::SUCCESS) { usize::MAX } else { reached + 1 }).map(log).collect();
    if let Some(last) = logs.last_mut() {
        (last.state, last.executed, last.result) = (state, executed, result);
    }
    logs
}

fn write_script(lines: &[RunLine], shell: &Shell, settings: &Settings) -> std::io::Result<tempfile::NamedTempFile> {
    static READ_FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\{readfile:([^}]*)\}").expect("a fixed regex is valid"));
    static CHECKER_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"((?:^|[|;&(]|\bnot)\s*["']?)/[^\s|;&"']*/FileCheck(["']?(?:\s|$))"#)
            .expect("a fixed regex is valid")
    });
    let mut script = Vec::from(if shell.pipefail { "set -o pipefail\n" } else { "" });
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.command.syntax().is_empty()) {
        let mut command = READ_FILE.replace_all(line.command.syntax(), "$$(cat $1)").into_owned();
        if !settings.external_filecheck {
            let ours = Masked::path(&settings.stand_ins.filecheck()).into_syntax();
            command = CHECKER_PATH
                .replace_all(&command, |found: &Captures| format!("{}{ours}{}", &found[1], &found[2]))
                .into_owned();
        }
        write!(script, "echo '{MARKER}{index}' >&2 && {{ ")?;
        script.extend(Masked::from_syntax(command).for_real_shell().iter().chain(b"\n} &&\n"));
    }
    script.extend(b":\n");
    let mut file = tempfile::Builder::new()
        .prefix("remarklit-")
        .suffix(".sh")
        .tempfile_in(settings.temporary.clone().unwrap_or_else(std::env::temp_dir))?;
    file.write_all(&script).map(|()| file)
}
