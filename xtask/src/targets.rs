//! Building for another system. Rust's library is built from conda-forge's copy of its source.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::setup::install_conda;
use crate::workspace::{cargo, fresh_folder, run, target};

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
        command.env("__CARGO_TESTS_ONLY_SRC_ROOT", library_source()?);
        command.env("CARGO_TARGET_DIR", target().join("cross"));
        Ok(command.envs(self.linker.map(|linker| (self.variable("LINKER"), linker))))
    }

    /// A sysroot with `core`, for the shim of warm tools, which Cargo does not build.
    pub fn core_sysroot(&self) -> Result<PathBuf> {
        // Any small dependency has `core` built.
        let mut build = self.cargo("build --release --package smallvec")?;
        run(build.env("CARGO_PROFILE_RELEASE_PANIC", "abort").env("CARGO_UNSTABLE_BUILD_STD", "core,alloc"))?;
        let libraries = fresh_folder(&format!("cross/sysroot/lib/rustlib/{}/lib", self.triple))?;
        for file in self.output("release/deps").read_dir()?.flatten() {
            std::fs::copy(file.path(), libraries.join(file.file_name()))?;
        }
        Ok(target().join("cross/sysroot"))
    }

    pub fn output(&self, profile: &str) -> PathBuf {
        target().join("cross").join(self.triple).join(profile)
    }
}

fn library_source() -> Result<PathBuf> {
    let banner = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    let version = banner.split(' ').nth(1).unwrap_or_default();
    let folder = target().join(format!("rust-src-{version}"));
    let library = folder.join("lib/rustlib/src/rust/library");
    if !library.exists() {
        install_conda(&folder, &["--no-deps", &format!("rust-src={version}")])?;
    }
    Ok(library)
}
