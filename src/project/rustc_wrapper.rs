//! What Cargo runs in place of rustc. For a workspace's own crates, it asks rustc for optimized IR and remarks.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::model::Unused;

/// Started under this name, the program calls [`run_rustc`].
pub const WRAPPER_NAME: &str = "remarklit-rustc";
/// The path of a file that holds the [`Plan`].
pub const PLAN_VARIABLE: &str = "REMARKLIT_PLAN";

pub const ARGUMENTS_FILE: &str = "arguments";
/// Marks a build of unused functions, and names them.
pub const UNUSED_FILE: &str = "unused";
/// More take memory, and gain little.
const MOST_FRONT_END_JOBS: usize = 8;

/// What the wrapper is to make of each crate.
#[derive(Deserialize, Serialize)]
pub struct Plan {
    /// Each build's files go in a folder of their own below this one.
    pub output: PathBuf,
    /// The passes to have remarks from.
    pub passes: Vec<String>,
    /// The packages whose library another crate uses, each with the features under which it does.
    pub uses: Vec<(String, Vec<String>)>,
    pub layout: Option<Layout>,
    /// These are built apart, at the same time.
    pub unused: Unused,
    /// This makes up for the cores that one codegen unit leaves idle.
    pub has_parallel_front_end: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
pub enum Layout {
    /// The codegen units that the crate ships in.
    Shipped,
    /// One codegen unit, which gives all of the crate's remarks.
    Whole,
}

/// `words` are rustc and its arguments. For a crate of the workspace, this program comes first again. Returns a status.
pub fn run_rustc(words: &[OsString]) -> Result<u8> {
    let is_own = words.first().and_then(|first| Path::new(first).file_stem()).is_some_and(|name| name == WRAPPER_NAME);
    let words = &words[usize::from(is_own)..];
    let (rustc, arguments) = words.split_first().context("no compiler was named")?;
    let texts: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let values = |option: &'static str| texts.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1]);
    let succeeds = |command: &mut Command| command.status().context("cannot run rustc").map(|status| status.success());
    // Build scripts, macros and their libraries run on this machine, and never ship.
    let level = texts.iter().rev().find_map(|word| word.strip_prefix("opt-level=")).filter(|level| *level != "0");
    let name = values("--crate-name").find(|name| is_own && !name.starts_with("build_script_") && *name != "___");
    let Some((name, level)) = name.zip(level).filter(|_| values("--crate-type").all(|kind| kind != "proc-macro"))
    else {
        return Ok(u8::from(!succeeds(Command::new(rustc).args(arguments))?));
    };
    let plan: Plan = serde_json::from_slice(&std::fs::read(std::env::var_os(PLAN_VARIABLE).unwrap_or_default())?)?;
    let source = &Crate { rustc, arguments: without_outputs(arguments), name, level, plan: &plan };
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    // A feature of a dependency cannot be seen from here.
    let is_on =
        |feature: &String| feature.contains('/') || values("--cfg").any(|set| set == format!("feature=\"{feature}\""));
    let is_used = plan.uses.iter().any(|(used, features)| *used == package && features.iter().all(is_on))
        && values("--crate-type").any(|kind| kind != "bin");
    let unused = plan.unused.get(name).filter(|_| values("--crate-type").any(is_rust_library));
    std::thread::scope(|scope| {
        let apart = unused.map(|names| scope.spawn(|| source.build_unused(names)));
        let main = plan.layout.map(|layout| scope.spawn(move || source.build_in(layout)));
        // Other crates must see this one as it ships, with its small functions theirs to inline. They can start as soon
        // as that is written, while its code is still being optimized.
        if is_used && !succeeds(unstable(rustc).args(arguments).args(["-Zno-codegen", "--cap-lints=allow"]))? {
            return Ok(1);
        }
        // Beside the main build the other is only a guess at what will be wanted, so its failure does not count.
        let Some(deciding) = main.or(apart) else { return Ok(0) };
        let outcome = deciding.join().ok().context("a build of the crate panicked")??;
        std::io::stderr().write_all(&outcome.stderr)?;
        Ok(u8::from(!outcome.status.success()))
    })
}

/// Whether other Rust crates can use a crate of this type, and so inline its functions.
pub fn is_rust_library(kind: &str) -> bool {
    matches!(kind, "lib" | "rlib" | "dylib")
}

fn unstable(rustc: &OsStr) -> Command {
    let mut command = Command::new(rustc);
    command.env("RUSTC_BOOTSTRAP", "1");
    command
}

struct Crate<'a> {
    rustc: &'a OsStr,
    arguments: Vec<OsString>,
    name: &'a str,
    level: &'a str,
    plan: &'a Plan,
}

impl Crate<'_> {
    fn build_in(&self, layout: Layout) -> Result<Output> {
        let options: &[_] = match layout {
            // Asking rustc for IR would change how it splits the crate, and so what it inlines. Stopped before its first
            // step towards machine code, LLVM writes each codegen unit's IR in place of its object.
            Layout::Shipped => {
                &["--emit=link,dep-info", "-Zno-link", "-Cllvm-args=-stop-before=pre-isel-intrinsic-lowering"]
            }
            // The last gives code to small public functions. It also changes what is inlined.
            Layout::Whole => &["--emit=llvm-ir", "-Ccodegen-units=1", "-Zcross-crate-inline-threshold=never"],
        };
        self.build(options, None)
    }

    /// rustc hands LLVM every function, and LLVM drops all that these do not reach before it optimizes.
    fn build_unused(&self, names: &BTreeSet<String>) -> Result<Output> {
        let patterns: Vec<_> = names.iter().map(|name| symbol_pattern(name)).collect();
        let options = [
            "--emit=llvm-ir",
            "-Ccodegen-units=1",
            "-Clink-dead-code",
            "-Csymbol-mangling-version=v0",
            "-Cno-prepopulate-passes",
            &format!("-Cpasses=internalize,globaldce,default<O{}>", self.level),
            &format!("-Cllvm-args=-internalize-public-api-list={}", patterns.join(",")),
        ];
        self.build(&options, Some(names))
    }

    /// Leaves a folder behind only if rustc succeeds.
    fn build(&self, options: &[&str], unused: Option<&BTreeSet<String>>) -> Result<Output> {
        let mut folder = tempfile::Builder::new().prefix(&format!("{}-", self.name)).tempdir_in(&self.plan.output)?;
        let mut arguments = self.arguments.clone();
        arguments.extend(options.iter().map(OsString::from));
        std::fs::write(folder.path().join(ARGUMENTS_FILE), arguments.join(OsStr::new("\n")).as_encoded_bytes())?;
        if let Some(names) = unused {
            std::fs::write(folder.path().join(UNUSED_FILE), serde_json::to_vec(names)?)?;
        }
        let mut command = unstable(self.rustc);
        command.args(arguments).arg("--out-dir").arg(folder.path());
        command.args(["-Cdebuginfo=line-tables-only", "-Cstrip=none", "-Cembed-bitcode=no", "--cap-lints=allow"]);
        // This last step would leave only one of two functions that came out the same.
        command.arg("-Zmerge-functions=disabled");
        // Asking for IR would give each value a name, which slows LLVM down.
        command.arg("-Zfewer-names=yes");
        command.arg(format!("-Zremark-dir={}", folder.path().display()));
        command.args(self.plan.passes.iter().map(|pass| format!("-Cremark={pass}")));
        if self.plan.has_parallel_front_end && !self.arguments.iter().any(sets_jobs) {
            let jobs = rayon::current_num_threads().min(MOST_FRONT_END_JOBS);
            command.args(["-Zunstable-options", &format!("--jobs-frontend={jobs}")]);
        }
        let outcome = command.output().context("cannot run rustc")?;
        folder.disable_cleanup(outcome.status.success());
        Ok(outcome)
    }
}

fn sets_jobs(word: &OsString) -> bool {
    ["--jobs", "-j", "-Zthreads", "threads="].iter().any(|lead| word.to_string_lossy().starts_with(lead))
}

/// A glob for the symbols of the functions with this name. A part whose spelling is not plain matches anything.
fn symbol_pattern(name: &str) -> String {
    let part = |word: &str| {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let separator = if word.starts_with('_') { "_" } else { "" };
        is_plain.then(|| format!("{}{separator}{word}*", word.len()))
    };
    format!("_RNv*{}", name.split("::").filter_map(part).collect::<String>())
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
