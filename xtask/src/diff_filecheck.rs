//! Runs `filecheck` and LLVM's FileCheck on generated cases, and compares verdicts and messages.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::cases::generate;
use crate::setup::Tools;
use crate::workspace::{build, fresh_folder};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 10_000)]
    pub cases: u64,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

#[derive(PartialEq)]
enum Comparison {
    Same { passed: bool },
    Verdict,
    Message,
    Deliberate,
}

/// Whether LLVM crashed, hung, or refused a tenth back-reference. `filecheck` differs there on purpose.
pub fn meets_llvm_limit(theirs: &Output) -> bool {
    theirs.status.code().is_none()
        || String::from_utf8_lossy(&theirs.stderr).contains("Can't back-reference more than 9 variables")
}

pub fn compare(tools: &Tools, options: &Options) -> Result<()> {
    let (ours, theirs, folder) = (build()?.filecheck, tools.llvm.join("FileCheck"), fresh_folder("diff-filecheck")?);
    let one = |number| compare_one(&ours, &theirs, options.seed << 32 | number, &folder);
    let results: Vec<_> = (0..options.cases).into_par_iter().map(one).collect::<Result<_>>()?;
    let count = |wanted: Comparison| results.iter().filter(|&result| *result == wanted).count();
    let (verdicts, messages) = (count(Comparison::Verdict), count(Comparison::Message));
    let (passing, deliberate) = (count(Comparison::Same { passed: true }), count(Comparison::Deliberate));
    println!(
        "{} cases ({passing} pass, {deliberate} meet a limit of LLVM's): {verdicts} verdicts and {messages} messages differ",
        options.cases
    );
    ensure!(verdicts + messages == 0, "the differing cases are in {}", folder.display());
    Ok(())
}

/// Keeps the case's folder if the two differ.
fn compare_one(ours: &Path, theirs: &Path, seed: u64, parent: &Path) -> Result<Comparison> {
    let (case, folder) = (generate(seed), parent.join(format!("{seed:x}")));
    fs::create_dir(&folder)?;
    for (name, text) in [("check", &case.check), ("input", &case.input), ("args", &case.arguments.join("\n"))] {
        fs::write(folder.join(name), text)?;
    }
    let run = |program| {
        let input = File::open(folder.join("input"))?;
        let child = Command::new(program)
            .arg0("FileCheck")
            .arg("check")
            .args(&case.arguments)
            .env_remove("FILECHECK_OPTS")
            .current_dir(&folder)
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // LLVM takes minutes on a few regexes.
        _ = prlimit(Some(Pid::from_child(&child)), Resource::Cpu, Rlimit { current: Some(10), maximum: Some(10) });
        child.wait_with_output()
    };
    let (ours, theirs) = (run(ours)?, run(theirs)?);
    let comparison = match ours.status == theirs.status {
        _ if meets_llvm_limit(&theirs) && ours.status.code().is_some_and(|code| code <= 2) => Comparison::Deliberate,
        false => return Ok(Comparison::Verdict),
        true if ours.stderr != theirs.stderr => return Ok(Comparison::Message),
        true => Comparison::Same { passed: ours.status.success() },
    };
    fs::remove_dir_all(folder)?;
    Ok(comparison)
}
