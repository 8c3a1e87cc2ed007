//! Compares both programs with LLVM's on the corpus of public LLVM tests, which is kept beside the checkout.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::diff_filecheck::meets_llvm_limit;
use crate::setup::Tools;
use crate::workspace::{build, fresh_folder, run};

pub fn compare(tools: &Tools) -> Result<()> {
    let shared = Path::new("../shared");
    if !shared.join("corpus").is_dir() {
        eprintln!("There is no corpus in ../shared, so there is nothing to compare on.");
        return Ok(());
    }
    let (programs, cases) = (build()?, fresh_folder("corpus")?);
    for name in ["remarks", "edge"] {
        run(Command::new("tar")
            .arg("-xf")
            .arg(shared.join(format!("corpus/cases/{name}.tar.xz")))
            .arg("-C")
            .arg(&cases))?;
    }
    for case in fs::read_dir(&cases)? {
        let case = case?.path();
        let theirs = Command::new(tools.llvm.join("FileCheck"))
            .arg(case.join("check"))
            .stdin(File::open(case.join("input"))?)
            .output()?;
        if meets_llvm_limit(&theirs) {
            eprintln!("Leaving out {}: it meets a limit that only LLVM has.", case.display());
            fs::remove_dir_all(case)?;
        }
    }
    run(tools.command("python3").arg(shared.join("tools/compare-filecheck")).arg(programs.filecheck).arg(cases))?;
    for suite in ["seeds", "filecheck"] {
        let archive = shared.join(format!("corpus/suites/{suite}.tar.xz"));
        run(tools.command("python3").arg(shared.join("tools/compare-lit")).arg(&programs.remarklit).arg(archive))?;
    }
    let native = fresh_folder("corpus-native")?;
    run(Command::new("tar").arg("-xf").arg(shared.join("corpus/suites/seeds.tar.xz")).arg("-C").arg(&native))?;
    fs::write(native.join("remarklit.toml"), include_str!("llvm-tests.toml"))?;
    run(Command::new(&programs.remarklit).args(["--succinct", "--fail-unsupported"]).arg(native))
}
