//! A test's full log, in the layout of `lit -v`.

use std::fmt::Write;

use bstr::ByteSlice;

use crate::os::Status;
use crate::runner::{LineLog, Outcome};
use crate::shell::mask::quote;
use crate::shell::{Executed, ShellError};
use crate::terminal::plain_diagnostic;

pub fn transcript(outcome: &Outcome) -> String {
    let mut text: String =
        outcome.parts.iter().filter(|part| part.code.is_failure()).map(|part| part.output.as_str()).collect();
    let reasons: Vec<_> = outcome.diagnostics.iter().map(plain_diagnostic).collect();
    if outcome.lines.is_empty() {
        return text + &reasons.join("\n");
    }
    let status = match outcome.failed_line().map(|line| &line.result) {
        None => 0,
        Some(Ok(status)) => status.code(),
        Some(Err(ShellError::Stopped)) => crate::os::KILLED.code(),
        Some(Err(_)) => 127,
    };
    _ = writeln!(text, "Exit Code: {status}");
    reasons.iter().for_each(|reason| _ = writeln!(text, "{reason}"));
    text.push_str("\nCommand Output (stdout):\n--\n");
    outcome.lines.iter().for_each(|line| write_line(line, &mut text));
    text + "\n--\n"
}

fn write_line(log: &LineLog, text: &mut String) {
    let place = log.line.number.map_or("preamble command line".into(), |number| format!("RUN: at line {number}"));
    _ = writeln!(text, "# {place}\n{}", log.line.command.for_real_shell());
    for command in &log.executed {
        _ = writeln!(text, "# executed command: {}", command_line(command));
        command.cold.iter().for_each(|cause| _ = writeln!(text, "# note: it ran cold, because {cause}"));
        write_box("command stdout", &command.stdout, text);
        write_box("command stderr", &command.stderr, text);
        if command.status != Status::SUCCESS {
            _ = writeln!(text, "# error: command failed with exit status: {}", command.status.code());
        }
    }
    if let Err(error) = &log.result {
        _ = writeln!(text, "# error: {error}");
    }
    if let Some(hint) = super::brief::shell_hint(log) {
        _ = writeln!(text, "# note: {hint}");
    }
}

pub fn command_line(command: &Executed) -> String {
    bstr::join(" ", command.words.iter().map(|word| quote(word))).to_str_lossy().into()
}

fn write_box(title: &str, content: &[u8], text: &mut String) {
    if !content.trim_ascii().is_empty() {
        _ = writeln!(text, "# .---{title:-<26}");
        content.lines().for_each(|line| _ = writeln!(text, "# | {}", line.as_bstr()));
        _ = writeln!(text, "# `{:-<29}", "");
    }
}
