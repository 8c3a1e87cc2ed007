//! Commands in the style of cl.exe, which clang-cl takes.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::os::program_name;

/// Options that choose an output, a precompiled header, or how warnings and remarks are written.
const DROPPED_LEADS: &str = "-Fa -FA -Fd -Fe -Fi -Fo -Fp -FR -Fr -FS -Yu -Yc -Y- -Z7 -Zi -ZI -WX -MP -showIncludes \
    -sourceDependencies -diagnostics: -clang:-M -clang:-fsave-optimization -clang:-foptimization-record -clang:-flto";

pub fn is_its_command(compiler: &str, words: &[String]) -> Result<bool> {
    let name = program_name(compiler.as_bytes()).to_ascii_lowercase();
    ensure!(name != b"cl", "cl.exe writes no remarks; configure the build with clang-cl");
    Ok(name.starts_with(b"clang-cl") || words.iter().any(|word| word == "--driver-mode=cl"))
}

/// Each option that is kept starts with a dash. `None` for a command that only precompiles a header.
pub fn without_outputs(words: Vec<String>, folder: &Path) -> Option<Vec<String>> {
    let (mut kept, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let option = match word.strip_prefix('/') {
            Some(name) if !folder.join(&word).exists() => format!("-{name}"),
            _ => word,
        };
        match &*option {
            "-Fo:" | "-Fd:" | "-Fp:" | "-sourceDependencies" => _ = words.next(),
            "-Xclang" | "-mllvm" | "-I" | "-D" | "-FI" | "-imsvc" => {
                kept.extend([option].into_iter().chain(words.next()))
            }
            _ if option.starts_with("-Yc") && words.as_slice().last().is_some_and(|file| file.contains("_pch.")) => {
                return None;
            }
            _ if DROPPED_LEADS.split_whitespace().any(|lead| option.starts_with(lead)) => {}
            _ => kept.push(option),
        }
    }
    Some(kept)
}

/// The option that keeps the optimizer from its usual work.
pub fn handicap(arguments: &[String]) -> Option<String> {
    let last = |options: &[&str]| arguments.iter().rfind(|word| options.contains(&word.as_str())).map(String::as_str);
    match last(&["-Od", "-O1", "-O2", "-Ox", "-Ot", "-Os"]).unwrap_or("-Od") {
        level @ ("-Od" | "-O1" | "-Os") => Some(level),
        _ => last(&["-Ob0", "-Ob1", "-Ob2", "-Ob3"]).filter(|inlining| *inlining < "-Ob2"),
    }
    .map(String::from)
}
