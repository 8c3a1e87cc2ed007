//! What Cargo runs in place of rustc for a workspace's own crates: rustc, asked for optimized IR and remarks.

use std::ffi::{OsStr, OsString};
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
/// Set if each crate is to be one codegen unit, which gives all of its remarks, with code for its small functions.
pub const WHOLE_VARIABLE: &str = "REMARKLIT_WHOLE";
/// The packages whose library another crate of the workspace uses, separated by blanks.
pub const USED_VARIABLE: &str = "REMARKLIT_USED";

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
    let mut kept = without_outputs(arguments);
    let is_whole = !variable(WHOLE_VARIABLE).is_empty();
    kept.extend(is_whole.then(|| "-Ccodegen-units=1".into()));
    std::fs::write(folder.join(ARGUMENTS_FILE), kept.join(OsStr::new("\n")).as_encoded_bytes())?;
    let unstable = || {
        let mut command = Command::new(rustc);
        command.env("RUSTC_BOOTSTRAP", "1");
        command
    };
    let is_used = variable(USED_VARIABLE).split(' ').any(|package| package == variable("CARGO_PKG_NAME"))
        && value("--crate-type").is_some_and(|kind| kind != "bin");
    let mut command = unstable();
    command.args(kept).arg("--out-dir").arg(&folder);
    if is_whole {
        // Without the second, rustc makes no code for a small public function. It also changes what is inlined.
        command.args(["--emit=llvm-ir", "-Zcross-crate-inline-threshold=never"]);
    } else {
        // Asking rustc for IR would change how it splits the crate, and so what it inlines. Stopped before its first
        // step towards machine code, LLVM writes each codegen unit's IR in place of its object.
        command.args(["--emit=link,dep-info", "-Zno-link", "-Cllvm-args=-stop-before=pre-isel-intrinsic-lowering"]);
    }
    command.args(["-Cdebuginfo=line-tables-only", "-Cstrip=none", "-Cembed-bitcode=no", "--cap-lints=allow"]);
    command.arg(format!("-Zremark-dir={}", folder.display()));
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

/// Leaves out the options that say what to write, and those for LTO, under which a crate's own IR is not yet vectorized.
fn without_outputs(arguments: &[OsString]) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), arguments.iter().cloned());
    while let Some(mut word) = words.next() {
        if word == "-C" || word == "--out-dir" {
            word.extend(words.next());
        }
        let text = word.to_string_lossy();
        let is_dropped =
            ["--emit", "--out-dir", "-Clto", "-Clinker-plugin-lto"].iter().any(|lead| text.starts_with(lead));
        // This one also keeps a crate's own units apart.
        if !is_dropped || text == "-Clto=off" {
            kept.push(word);
        }
    }
    kept
}
