//! The default account of a failure: the RUN line, what went wrong in it, and a command to reproduce it.

use bstr::{BString, ByteSlice};
use owo_colors::OwoColorize;

use crate::check::Diagnostic;
use crate::runner::{Code, LineLog, Outcome, REAL_SHELL_HINT};
use crate::shell::mask::{Masked, quote};
use crate::shell::{Executed, Invocation, ShellError, State, is_filecheck, syntax};
use crate::suite::Test;
use crate::terminal::{diagnostic_text, shown_path};

const OUTPUT_LINES: usize = 12;
const LINE_WIDTH: usize = 300;
/// Variables that only matter inside a run.
const UNREPRODUCED: [&str; 6] =
    ["LIT_CURRENT_TESTCASE", "LLVM_DISABLE_CRASH_REPORT", "TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// What went wrong, most telling first.
pub fn causes(test: &Test, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut causes = outcome.diagnostics.clone();
    let said = |headline: String, output: &[u8]| Diagnostic { place: None, headline, rows: excerpt(output) };
    causes.extend(
        outcome
            .parts
            .iter()
            .filter(|part| part.code.is_failure())
            .map(|part| said(part.path.clone(), part.output.as_bytes())),
    );
    if outcome.code == Code::Xpass && outcome.parts.is_empty() {
        causes.push(said("the test passes, but is expected to fail; remove its XFAIL".into(), b""));
    }
    let Some(log) = outcome.failed_line() else { return causes };
    let mut checks = log.checks.iter().filter(|check| check.status != 0);
    for command in
        log.executed.iter().filter(|command| !command.status.succeeded() || log.result == Err(ShellError::Stopped))
    {
        let is_check =
            command.in_process && !command.own_status.succeeded() && Invocation::of(&command.words).is_filecheck();
        match is_check.then(|| checks.next()).flatten().filter(|check| !check.diagnostics.is_empty()) {
            Some(check) => causes.extend(check.diagnostics.iter().cloned()),
            None => causes.push(said(ending(command, test), &[&command.stdout[..], &command.stderr].concat())),
        }
    }
    if let Err(error @ (ShellError::Command(_) | ShellError::Script(_))) = &log.result {
        causes.push(said(error.to_string(), b""));
    }
    // With `2>&1`, a failed tool's own error went to FileCheck; without it, a tool that succeeded may have said why.
    let quiet_failure = log
        .executed
        .iter()
        .filter(|command| command.status.succeeded() && !command.in_process && !command.stderr.is_empty());
    causes.extend(quiet_failure.map(|command| {
        said(format!("{} also wrote to standard error, which no check read", tool_name(command)), &command.stderr)
    }));
    causes.extend(shell_hint(log).filter(|_| !test.config.real_shell).map(|hint| said(hint.into(), b"")));
    causes
}

pub fn shell_hint(log: &LineLog) -> Option<&'static str> {
    let ran_in_bash = log
        .executed
        .first()
        .is_some_and(|command| command.words[0] == "bash" && !log.line.command.syntax().starts_with("bash"));
    (!log.succeeded() && !ran_in_bash && syntax::needs_real_shell(&log.line.command)).then_some(REAL_SHELL_HINT)
}

fn tool_name(command: &Executed) -> String {
    let tool = Invocation::of(&command.words).tool();
    format!("`{}`", if tool.is_empty() { b"env" } else { tool }.as_bstr())
}

fn ending(command: &Executed, test: &Test) -> String {
    let tool = if test.config.real_shell { "the line".into() } else { tool_name(command) };
    let surprise = if command.negated { ", which its `not` does not accept" } else { "" };
    format!("{tool} {}{surprise}", command.own_status)
}

/// The start of some output, where a compiler's first error is.
fn excerpt(output: &[u8]) -> Vec<(&'static str, String)> {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim_ascii().is_empty()).collect();
    let mut rows: Vec<_> =
        lines.iter().take(OUTPUT_LINES).map(|line| ("", line.chars().take(LINE_WIDTH).collect())).collect();
    rows.extend(
        (lines.len() > OUTPUT_LINES)
            .then(|| ("", format!("... and {} more lines; -v shows them", lines.len() - OUTPUT_LINES))),
    );
    rows
}

pub fn brief(test: &Test, outcome: &Outcome) -> String {
    let failed = outcome.failed_line();
    let run_line = failed.map(|log| {
        let place = format!("{}:{}:", shown_path(test.source()), log.line.number.unwrap_or(1));
        format!("{} RUN: {}", place.bold(), log.line.written)
    });
    let reproduce = failed
        .and_then(|log| Some(format!("{} {}", "to reproduce:".dimmed(), reproduction(test, log, log.state.as_ref()?))));
    let blocks = run_line
        .into_iter()
        .chain(causes(test, outcome).into_iter().map(|cause| diagnostic_text(&cause)))
        .chain(reproduce);
    blocks.flat_map(|block| block.lines().map(|line| format!("  {line}\n")).collect::<Vec<_>>()).collect()
}

/// A subshell that sets up what differs from the caller's own shell, and runs the line.
fn reproduction(test: &Test, log: &LineLog, state: &State) -> String {
    let mut steps = vec![format!("cd {}", quote(state.folder.as_os_str().as_encoded_bytes()))];
    for (name, value) in
        state.environment.iter().filter(|(name, _)| !UNREPRODUCED.iter().any(|skipped| name == skipped))
    {
        let own = std::env::var_os(name.to_os_str_lossy()).map(|own| BString::from(own.as_encoded_bytes()));
        match own.as_ref().filter(|own| !own.is_empty()).and_then(|own| value.split_once_str(own)) {
            Some((b"", b"")) => {}
            Some((before, after)) if name == "PATH" => {
                let [before, after] =
                    [before, after].map(|part| if part.is_empty() { BString::default() } else { quote(part) });
                steps.push(format!("export PATH={before}\"$PATH\"{after}"));
            }
            _ => steps.push(format!("export {}={}", quote(name), quote(value))),
        }
    }
    if log.line.command.syntax().contains('|')
        && log.executed.last().is_none_or(|last| last.status.succeeded() || last.words[0] == "bash")
    {
        steps.push("set -o pipefail".into());
    }
    // LLVM's FileCheck would pass over a remark check. In a native suite the bare name already finds ours.
    let ours = std::env::current_exe().ok().map(|exe| Masked::path(&exe.with_file_name("filecheck")).into_syntax());
    let ran_in_process = |word: &str| {
        is_filecheck(word.as_bytes())
            && (word.contains('/') || !test.suite.is_native())
            && log.executed.iter().any(|command| command.in_process && command.words.iter().any(|own| own == word))
    };
    let words = log
        .line
        .command
        .syntax()
        .split(' ')
        .map(|word| ours.as_deref().filter(|_| ran_in_process(word)).unwrap_or(word));
    format!("({} && {})", steps.join(" && "), Masked::from_syntax(words.collect::<Vec<_>>().join(" ")).for_real_shell())
}
