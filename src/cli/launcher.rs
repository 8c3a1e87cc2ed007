//! `remarklit launcher`: a Python program that starts remarklit, for builds that start lit through Python.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::os;
use crate::suite::LAUNCHER_VARIABLE;

const SOURCE: &str = include_str!("../python/remarklit/__main__.py");

#[derive(clap::Args)]
#[command(
    after_help = "Example: remarklit launcher -o remarklit.py && cmake -DLLVM_EXTERNAL_LIT=$PWD/remarklit.py ..."
)]
pub struct LauncherOptions {
    /// Where to write it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl LauncherOptions {
    pub fn run(&self) -> Result<u8> {
        let name = self.output.display();
        // A build's own llvm-lit is what maps its sources to it.
        let is_other =
            std::fs::read(&self.output).is_ok_and(|old| !old.is_empty() && !old.contains_str(LAUNCHER_VARIABLE));
        ensure!(!is_other, "{name} exists, and is not a launcher; choose another name");
        let program = std::env::current_exe()?;
        let program = serde_json::to_string(&program).with_context(|| format!("{} is not UTF-8", program.display()))?;
        let text =
            format!("#!/usr/bin/env python3\n{}", SOURCE.replace("PROGRAM = \"\"", &format!("PROGRAM = {program}")));
        let written = os::replace_file(&self.output, text.as_bytes()).and_then(|()| os::make_executable(&self.output));
        written.map(|()| 0).with_context(|| format!("cannot write {name}"))
    }
}
