//! Runs libFuzzer on each entry point of `src/fuzzing.rs`, starting from the project's own tests.

use std::fs;

use anyhow::Result;

use crate::workspace::{cargo, root, run, target};

/// Each parser, with the folder that its first inputs come from.
const PARSERS: [(&str, &str); 7] = [
    ("check", "lit-tests/filecheck"),
    ("regex", "lit-tests/filecheck"),
    ("script", "lit-tests/runner"),
    ("condition", "lit-tests/runner"),
    ("shell", "lit-tests/runner"),
    ("remarks", "src/remarks/samples"),
    ("update", "lit-tests/editing"),
];

#[derive(clap::Args)]
pub struct Options {
    /// How long each parser gets
    #[arg(long, default_value_t = 180)]
    seconds: u32,
    /// The parsers to fuzz [default: all]
    #[arg(value_parser = PARSERS.map(|(name, _)| name))]
    parsers: Vec<String>,
}

const TARGET: &str = r#"#![no_main]
static PARSER: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("PARSER").unwrap());
libfuzzer_sys::fuzz_target!(|data: &[u8]| remarklit::fuzzing::feed(&PARSER, data));
"#;

pub fn fuzz(options: &Options) -> Result<()> {
    if which::which("cargo-fuzz").is_err() {
        run(&mut cargo("install cargo-fuzz --locked"))?;
    }
    let folder = target().join("fuzz");
    fs::create_dir_all(&folder)?;
    let dependencies = format!("libfuzzer-sys = \"0.4\"\nremarklit = {{ path = {:?} }}", root());
    let package = "name = \"fuzz\"\nedition = \"2024\"\nmetadata.cargo-fuzz = true";
    fs::write(
        folder.join("Cargo.toml"),
        format!(
            "[workspace]\n[package]\n{package}\n[dependencies]\n{dependencies}\n[[bin]]\nname = \"parsers\"\npath = \"main.rs\"\n"
        ),
    )?;
    if !folder.join("main.rs").exists() {
        fs::write(folder.join("main.rs"), TARGET)?;
    }
    for (parser, seeds) in PARSERS
        .into_iter()
        .filter(|(name, _)| options.parsers.is_empty() || options.parsers.iter().any(|asked| asked == name))
    {
        let corpus = folder.join("corpus").join(parser);
        fs::create_dir_all(&corpus)?;
        let mut fuzzer =
            cargo("fuzz run parsers --sanitizer none --debug-assertions --release --codegen-units 16 --fuzz-dir");
        fuzzer.arg(&folder).arg(corpus).arg(seeds).args([
            "--",
            "-max_len=2048",
            "-timeout=20",
            "-verbosity=0",
            "-print_final_stats=1",
        ]);
        run(fuzzer.arg(format!("-max_total_time={}", options.seconds)).env("PARSER", parser))?;
    }
    Ok(())
}
