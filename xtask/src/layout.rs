//! Holds the code to the layout that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::workspace::{cargo, root};

/// A path of module names, such as `["check", "regex"]`.
type Module = Vec<String>;

/// Each module's text, without its tests and comments.
fn modules() -> BTreeMap<Module, String> {
    let source = root().join("src");
    // An indented `use` is in an inner module, where `super` is the file itself.
    let is_code = |line: &&str| !line.trim_start().starts_with("//") && !line.starts_with("    use super::");
    let module = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&source).ok()?.to_str()?.strip_suffix(".rs")?.trim_end_matches("/mod");
        let text = fs::read_to_string(entry.path()).unwrap();
        let code = text.split("#[cfg(test)]\n#[test]").next()?.lines().filter(is_code);
        let is_own_crate = path == "lib" || path.starts_with("bin/") || path.starts_with("warm/shim/");
        (!is_own_crate && !path.ends_with("tests"))
            .then(|| (path.split('/').map(String::from).collect(), code.collect::<Vec<_>>().join("\n")))
    };
    WalkDir::new(&source).into_iter().flatten().filter_map(module).collect()
}

/// The other modules that each one names.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let (modules, path) = (modules(), Regex::new(r"\b((?:\w+::)+)(\w+|\{[^;]*\})").unwrap());
    let named_in = |own: &Module, text: &str| {
        let mut found = BTreeSet::new();
        for captures in path.captures_iter(text) {
            for last in captures[2].split([',', '{', '}']).map(str::trim).filter(|last| !last.is_empty()) {
                let mut full = own.clone();
                for (index, name) in captures[1].split_terminator("::").chain(last.split("::")).enumerate() {
                    match name {
                        "crate" => full.clear(),
                        "super" => _ = full.pop(),
                        "self" if index == 0 => {}
                        _ => full.push(name.into()),
                    }
                }
                let mut starts = (1..=full.len()).rev().map(|length| full[..length].to_vec());
                found.extend(starts.find(|start| modules.contains_key(start)).filter(|module| module != own));
            }
        }
        found
    };
    modules.iter().map(|(module, text)| (module.clone(), named_in(module, text))).collect()
}

#[test]
fn a_module_imports_only_from_the_layers_below_it() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Module")).take_while(|line| line.starts_with('|'));
    let rows: Vec<&str> = table.filter_map(|row| row.split('|').nth(1)).collect();
    let layer = |module: &Module| {
        let row = rows.iter().position(|row| row.contains(&format!("`{}`", module[0])));
        row.unwrap_or_else(|| panic!("{} is not in the table", module[0]))
    };
    for (module, imported) in imports() {
        for other in imported.iter().filter(|other| other[0] != module[0]) {
            assert!(layer(other) > layer(&module), "{} imports {}", module.join("::"), other.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports();
    let reaches_itself = |start: &Module| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(&imports[start]));
        while let Some(module) = next.pop() {
            if seen.insert(module) {
                next.extend(&imports[module]);
            }
        }
        seen.contains(start)
    };
    let on_circles: Vec<_> =
        imports.keys().filter(|module| reaches_itself(module)).map(|module| module.join("::")).collect();
    assert_eq!(on_circles, [""; 0]);
}

#[test]
fn only_os_and_warm_call_the_system() {
    for (module, text) in modules().iter().filter(|(module, _)| !["os", "warm"].contains(&&*module[0])) {
        let calls_system =
            ["os::unix", "os::fd", "libc::", "rustix::", "procfs::"].iter().any(|name| text.contains(name));
        assert!(!calls_system, "{}", module.join("::"));
    }
}

#[test]
fn the_library_alone_needs_at_most_thirty_crates() {
    let mut tree = cargo("tree --package remarklit --no-default-features --locked --edges normal,build --prefix none");
    let listed = String::from_utf8(tree.current_dir(root()).output().unwrap().stdout).unwrap();
    let crates: BTreeSet<_> = listed.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    assert!((2..=30).contains(&crates.len()), "{} crates: {crates:#?}", crates.len());
}
