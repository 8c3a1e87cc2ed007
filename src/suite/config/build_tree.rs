//! Finds the build that a suite belongs to, whose `llvm-lit` maps its source configuration to the build's own.

use std::path::{Path, PathBuf};

use super::model::{LoadError, Request};
use super::python::Bridge;
use super::python_search::starts_lit;
use crate::files::Canonical;

fn llvm_lit(build: &Path) -> Option<PathBuf> {
    let scripts = ["bin/llvm-lit", "bin/llvm-lit.py"].map(|name| build.join(name));
    scripts.into_iter().find(|script| starts_lit(script))?.canonical().ok()
}

/// Starts Python for a run's first configuration file, with the `lit` package and parameters of its build.
pub fn start_bridge(config: &Path, request: &Request) -> Result<Bridge, LoadError> {
    if let Some(build) = &request.build_dir {
        let missing = || {
            LoadError(format!(
                "--build-dir {}: it has no bin/llvm-lit; name the test by its path in the build",
                build.display()
            ))
        };
        return Bridge::start(config, Some(&llvm_lit(build).ok_or_else(missing)?), request);
    }
    if let Some(own) = config.ancestors().find_map(llvm_lit).filter(|_| is_site_file(config)) {
        return Bridge::start(config, Some(&own), request);
    }
    let mapping = |script: PathBuf| {
        let mut bridge = Bridge::start(config, Some(&script), request).ok()?;
        bridge.maps(config).then_some((script, bridge))
    };
    let here = std::env::current_dir().ok().and_then(|folder| folder.ancestors().find_map(llvm_lit));
    if let Some((_, bridge)) = here.and_then(mapping) {
        return Ok(bridge);
    }
    let siblings = config.ancestors().skip(1).flat_map(|above| above.read_dir().into_iter().flatten().flatten());
    let builds = siblings.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"build"));
    let mut scripts: Vec<_> = builds.filter_map(|entry| llvm_lit(&entry.path())).collect();
    scripts.sort();
    scripts.dedup();
    let mut found: Vec<_> = scripts.into_iter().filter_map(mapping).collect();
    if found.len() > 1 {
        let names = found.iter().filter_map(|(script, _)| Some(script.parent()?.parent()?.display().to_string()));
        let names = names.collect::<Vec<_>>().join(", ");
        return Err(LoadError(format!(
            "{}: several builds have this suite: {names}. Choose one with --build-dir",
            config.display()
        )));
    }
    found.pop().map_or_else(|| Bridge::start(config, None, request), |(_, bridge)| Ok(bridge))
}

fn is_site_file(config: &Path) -> bool {
    config.file_name().is_some_and(|name| name.to_string_lossy().contains(".site.cfg"))
}
