//! Runs a helper such as git, Cargo or CMake to its end.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

/// What it prints. If it fails, the error is its own message.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{}", output.stderr.to_str_lossy().trim_start_matches("error: ").trim_end());
    Ok(output.stdout)
}
