//! Reads what rustc wrote for one crate: the IR and the remarks of each of its codegen units.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;

use super::compile::prerequisites;
use super::model::Compiled;
use super::rustc_wrapper::{ARGUMENTS_FILE, UNUSED_FILE, is_rust_library};
use crate::programs::output_of;

/// The compiler that a workspace uses. A project may pin an older one.
pub struct Rustc {
    /// The `N` of 1.N.
    pub minor_version: u32,
    host: String,
}

impl Rustc {
    pub fn of(workspace: &Path) -> Result<Self> {
        let mut query = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        let printed = output_of(query.arg("-vV").current_dir(workspace))?;
        let printed = String::from_utf8_lossy(&printed);
        let minor_version = after(&printed, "release: 1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        let (minor_version, host) =
            minor_version.zip(after(&printed, "host: ")).context("`rustc -vV` names no release or no host")?;
        Ok(Self { minor_version, host })
    }
}

/// Reads each crate's folder in `output`. `workspace` is the folder that rustc ran in.
pub fn read_all(output: &Path, rustc: &Rustc, workspace: &Path) -> Result<Vec<Compiled>> {
    let mut crates = Vec::new();
    for entry in fs::read_dir(output)? {
        let folder = entry?.path();
        crates.push((fs::read(folder.join(ARGUMENTS_FILE))?, folder));
    }
    // A library and a program may share a name, and their folders' names are random.
    crates.sort();
    let units = crates.iter().map(|(arguments, folder)| {
        read(folder, describe_crate(&String::from_utf8_lossy(arguments), rustc, workspace), workspace)
    });
    Ok(units.collect::<Result<Vec<_>>>()?.concat())
}

fn read(folder: &Path, whole: Compiled, workspace: &Path) -> Result<Vec<Compiled>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let ending_in = |end: &'static str| {
        files.iter().filter_map(move |file| Some((file, file.file_name()?.to_str()?.strip_suffix(end)?)))
    };
    if let Some((code, _)) = ending_in(".ll").next() {
        let remarks = ending_in(".opt.yaml").map(|(file, _)| file.clone()).collect();
        let unused =
            fs::read(folder.join(UNUSED_FILE)).map_or(Ok(BTreeSet::new()), |text| serde_json::from_slice(&text))?;
        return Ok(vec![Compiled { code: code.clone(), remarks, unused, ..whole }]);
    }
    let (rules, _) = ending_in(".d").next().with_context(|| format!("rustc listed no sources for {}", whole.name))?;
    let dependencies = prerequisites(fs::read(rules)?.lines().next().unwrap_or_default(), workspace);
    let whole = Compiled { dependencies, ..whole };
    let objects: Vec<_> = ending_in(".rcgu.o").collect();
    ensure!(!objects.is_empty(), "rustc wrote no code for {}", whole.name);
    let unit = |(object, name): (&PathBuf, &str)| {
        let remarks = ending_in(".opt.opt.yaml").filter(|(_, unit)| name.ends_with(unit));
        let code = extract_ir(object).with_context(|| format!("cannot read rustc's code for {}", whole.name))?;
        Ok(Compiled { code, remarks: remarks.map(|(file, _)| file.clone()).collect(), ..whole.clone() })
    };
    objects.into_par_iter().map(unit).collect()
}

/// The object is in LLVM's MIR format, whose first YAML document is the module's IR, indented.
fn extract_ir(object: &Path) -> Result<PathBuf> {
    let (text, code) = (fs::read(object)?, object.with_extension("ll"));
    ensure!(text.starts_with(b"--- |"), "it does not start with the module's IR");
    let lines = text.lines_with_terminator().skip(1).map_while(|line| line.strip_prefix(b"  "));
    fs::write(&code, bstr::concat(lines))?;
    Ok(code)
}

/// The rest of the line that has `lead`.
fn after(text: &str, lead: &str) -> Option<String> {
    text.split_once(lead).and_then(|(_, rest)| rest.lines().next()).map(String::from)
}

fn describe_crate(arguments: &str, rustc: &Rustc, workspace: &Path) -> Compiled {
    let target = after(arguments, "--target\n").unwrap_or_else(|| rustc.host.clone());
    let settings = || arguments.lines().filter_map(|word| word.strip_prefix("-C"));
    let last = |name: &str| settings().filter_map(|setting| setting.strip_prefix(name)).next_back();
    let level = last("opt-level=").unwrap_or("0");
    let is_about_target = |setting: &&str| setting.starts_with("target-cpu=") || setting.starts_with("target-feature=");
    Compiled {
        name: after(arguments, "--crate-name\n").unwrap_or_default(),
        folder: workspace.into(),
        compiler: format!("rustc 1.{} {target}", rustc.minor_version),
        target_options: settings().filter(is_about_target).collect::<Vec<_>>().join(" "),
        lacks_remarks: last("codegen-units=") != Some("1"),
        is_rust_library: arguments
            .split("--crate-type\n")
            .skip(1)
            .filter_map(|rest| rest.lines().next())
            .any(is_rust_library),
        handicap: (!matches!(level, "2" | "3")).then(|| format!("opt-level={level}")),
        ..Compiled::default()
    }
}
