//! Building for another system. Rust's library is built from its source, which works whatever installed Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::setup::install_conda;
use crate::workspace::{cargo, target};

pub struct Target {
    pub triple: &'static str,
    pub linker: Option<&'static str>,
}

impl Target {
    /// The name of one of Cargo's variables for this target.
    pub fn variable(&self, setting: &str) -> String {
        format!("CARGO_TARGET_{}_{setting}", self.triple.to_uppercase().replace('-', "_"))
    }

    pub fn cargo(&self, arguments: &str) -> Result<Command> {
        let mut command = cargo(&format!("{arguments} --locked --target {}", self.triple));
        self.prepare(&mut command)?;
        Ok(command)
    }

    /// For a command that runs Cargo.
    pub fn prepare<'c>(&self, command: &'c mut Command) -> Result<&'c mut Command> {
        command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "std,panic_unwind");
        command.env("__CARGO_TESTS_ONLY_SRC_ROOT", library_source()?).env("CARGO_TARGET_DIR", target().join("cross"));
        Ok(command.envs(self.linker.map(|linker| (self.variable("LINKER"), linker))))
    }

    pub fn output(&self, profile: &str) -> PathBuf {
        target().join("cross").join(self.triple).join(profile)
    }
}

fn library_source() -> Result<PathBuf> {
    const BELOW: &str = "lib/rustlib/src/rust/library";
    let ask = |question| anyhow::Ok(String::from_utf8(Command::new("rustc").arg(question).output()?.stdout)?);
    let own = Path::new(ask("--print=sysroot")?.trim()).join(BELOW);
    if own.exists() {
        return Ok(own);
    }
    let package = format!("rust-src={}", ask("--version")?.split(' ').nth(1).unwrap_or_default());
    let folder = target().join(package.replace('=', "-"));
    if !folder.join(BELOW).exists() {
        install_conda(&folder, &["--no-deps", &package])?;
    }
    Ok(folder.join(BELOW))
}
