//! What Cargo runs in place of rustc for a workspace's own crates: rustc, asked for optimized IR and remarks.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

/// Started under this name, the program calls [`run_rustc`].
pub const WRAPPER_NAME: &str = "remarklit-rustc";
/// Each crate's files go in a folder of their own below this one.
pub const OUTPUT_VARIABLE: &str = "REMARKLIT_OUTPUT";
/// The passes to have remarks from, separated by blanks.
pub const PASSES_VARIABLE: &str = "REMARKLIT_PASSES";
/// The packages whose library another crate of the workspace uses, separated by blanks.
pub const USED_VARIABLE: &str = "REMARKLIT_USED";

pub const CODE_FILE: &str = "code.ll";
pub const ARGUMENTS_FILE: &str = "arguments";

/// `words` are rustc and its arguments. Returns its exit status.
pub fn run_rustc(words: &[OsString]) -> Result<u8> {
    let (rustc, arguments) = words.split_first().context("no compiler was named")?;
    let texts: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let value = |option: &str| texts.windows(2).find(|pair| pair[0] == option).map(|pair| &*pair[1]);
    let variable = |name| std::env::var(name).unwrap_or_default();
    let run = |command: &mut Command| Ok(u8::from(!command.status().context("cannot run rustc")?.success()));
    // Build scripts, macros and their libraries run on this machine, and never ship.
    let is_shipped = texts.iter().any(|word| word.starts_with("opt-level=") && word != "opt-level=0");
    let name = value("--crate-name").filter(|name| !name.starts_with("build_script_") && *name != "___");
    let Some(name) = name.filter(|_| is_shipped && value("--crate-type") != Some("proc-macro")) else {
        return run(Command::new(rustc).args(arguments));
    };
    let folder = tempfile::Builder::new()
        .prefix(&format!("{name}-"))
        .tempdir_in(PathBuf::from(variable(OUTPUT_VARIABLE)))?
        .keep();
    std::fs::write(folder.join(ARGUMENTS_FILE), texts.join("\n"))?;
    let unstable = || {
        let mut command = Command::new(rustc);
        command.env("RUSTC_BOOTSTRAP", "1");
        command
    };
    let is_used = variable(USED_VARIABLE).split(' ').any(|package| package == variable("CARGO_PKG_NAME"))
        && value("--crate-type") != Some("bin");
    let (mut command, code) = (unstable(), folder.join(CODE_FILE));
    command.args(arguments.iter().filter(|word| !word.to_string_lossy().starts_with("--emit")));
    command.arg(format!("--emit={}llvm-ir={}", if is_used { "" } else { "dep-info," }, code.display()));
    command.args(["-Ccodegen-units=1", "-Cdebuginfo=line-tables-only", "-Cstrip=none", "--cap-lints=allow"]);
    // Asking for IR turns on the names of values, which a real build does without.
    command.arg("-Zfewer-names=yes");
    // Without this, rustc makes no code for a small public function.
    command.arg("-Zcross-crate-inline-threshold=never").arg(format!("-Zremark-dir={}", folder.display()));
    command.args(variable(PASSES_VARIABLE).split(' ').map(|pass| format!("-Cremark={pass}")));
    if !is_used {
        return run(&mut command);
    }
    // Other crates must see this one as it ships, with its small functions theirs to inline. They can start as soon as
    // that is written, while its code is still being optimized.
    let (shipped, optimized) = rayon::join(|| run(unstable().args(arguments).arg("-Zno-codegen")), || command.output());
    let optimized = optimized.context("cannot run rustc")?;
    if shipped? != 0 {
        return Ok(1);
    }
    std::io::stderr().write_all(&optimized.stderr)?;
    Ok(u8::from(!optimized.status.success()))
}
