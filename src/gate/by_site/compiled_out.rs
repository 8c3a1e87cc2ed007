//! Finds the vector code that is still written and no longer compiled.
//!
//! Other code does its work, or nothing does. That cannot be told, so it is a loss.

use std::path::Path;
use std::sync::Arc;

use super::findings::Findings;
use super::guarded::Guarded;
use super::packing::MUCH_PACKED;
use super::pairing::NewFunction;
use crate::gate::Change;
use crate::outline::Language;
use crate::remarks::passes::SLP;
use crate::sites::{Build, Region, Sources};

pub fn find_compiled_out(
    old: &Guarded,
    new: &Build,
    functions: &[NewFunction],
    sources: &Sources,
    findings: &mut Findings,
) {
    let is_new = |function: &&NewFunction| function.old.is_none_or(|was| old.functions[was].name != function.name);
    let loops = functions.iter().filter(is_new).flat_map(|function| function.sites.loops.values().flatten());
    let fallbacks: foldhash::HashMap<_, _> =
        loops.filter(|copy| copy.width.is_none()).map(|copy| (&copy.site.file.path, &copy.site)).collect();
    for was in &old.functions {
        let fallback = fallbacks.get(&was.file);
        let is_telling = was.packed_lines.len() >= if fallback.is_some() { 1 } else { MUCH_PACKED };
        let Some(file) = is_telling.then(|| sources.own(&sources.tree.root.join(&was.file))).flatten() else {
            continue;
        };
        let written = file.functions.iter().filter(|written| written.name == was.name);
        let written: Vec<_> =
            written.map(|written| Region { file: Arc::clone(&file), range: written.tokens.clone() }).collect();
        if let Some(unused) =
            written.first().filter(|_| !written.iter().any(|region| new.functions.contains_key(region)))
        {
            let is_rust = Language::of(Path::new(&was.file)) == Some(Language::Rust);
            let advice = if is_rust { "; if it is now generic, use it in an example and pass --examples" } else { "" };
            let lost = Change {
                pass: SLP.into(),
                function: Some(was.name.clone()),
                location: Some(fallback.copied().unwrap_or(unused).location().to_string()),
                reason: Some(format!("its vector code at line {} is no longer compiled{advice}", unused.start().line)),
                ..Change::default()
            };
            findings.lost.push((lost, None));
        }
    }
}
