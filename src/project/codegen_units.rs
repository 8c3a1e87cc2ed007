//! Reads what rustc wrote for one crate: the IR and the remarks of each of its codegen units.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;

use super::compile::prerequisites;
use super::model::Compiled;
use super::rustc_wrapper::{ARGUMENTS_FILE, UNUSED_FILE, is_rust_library};

/// `version` is what `rustc -vV` printed, and `workspace` the folder that rustc ran in.
pub fn read(folder: &Path, version: &str, workspace: &Path) -> Result<Vec<Compiled>> {
    let whole = describe_crate(&String::from_utf8_lossy(&fs::read(folder.join(ARGUMENTS_FILE))?), version, workspace);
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

fn describe_crate(arguments: &str, version: &str, workspace: &Path) -> Compiled {
    let after =
        |text: &'_ str, lead: &str| text.split_once(lead).and_then(|(_, rest)| rest.lines().next()).map(String::from);
    let release = after(version, "release: ").unwrap_or_default();
    let target = after(arguments, "--target\n").or_else(|| after(version, "host: ")).unwrap_or_default();
    let settings = || arguments.lines().filter_map(|word| word.strip_prefix("-C"));
    let last = |name: &str| settings().filter_map(|setting| setting.strip_prefix(name)).next_back();
    let level = last("opt-level=").unwrap_or("0");
    let is_about_target = |setting: &&str| setting.starts_with("target-cpu=") || setting.starts_with("target-feature=");
    Compiled {
        name: after(arguments, "--crate-name\n").unwrap_or_default(),
        folder: workspace.into(),
        compiler: format!("rustc {} {target}", release.rsplit_once('.').map_or(&*release, |(minor, _)| minor)),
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
