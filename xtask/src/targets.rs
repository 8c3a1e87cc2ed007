//! Building for another system, with conda-forge's Rust, whose library is built from its source.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::setup::install_conda;
use crate::workspace::{fresh_folder, run, target};

/// The newest Rust whose library's source conda-forge has. Only the same release can compile that.
const RUST: &str = "1.96.0";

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
        let mut command = Command::new(toolchain()?.join("bin/cargo"));
        command.args(arguments.split(' ')).args(["--locked", "--ignore-rust-version", "--target", self.triple]);
        self.prepare(&mut command)?;
        Ok(command)
    }

    /// For a command that runs Cargo.
    pub fn prepare<'c>(&self, command: &'c mut Command) -> Result<&'c mut Command> {
        let programs = toolchain()?.join("bin");
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = [programs.clone()].into_iter().chain(std::env::split_paths(&inherited));
        command.env("PATH", std::env::join_paths(path)?).env("CARGO", programs.join("cargo"));
        command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "std,panic_unwind");
        command.env("CARGO_TARGET_DIR", target().join("cross"));
        if self.triple.contains("windows") {
            // MinGW's dlltool leaves two empty files behind on each call.
            let scratch = target().join("cross/tmp");
            std::fs::create_dir_all(&scratch)?;
            command.env("TMPDIR", scratch);
        }
        Ok(command.envs(self.linker.map(|linker| (self.variable("LINKER"), linker))))
    }

    /// A sysroot with `core`, for the shim of warm tools, which Cargo does not build.
    pub fn core_sysroot(&self) -> Result<PathBuf> {
        // Any small dependency has `core` built.
        let mut build = self.cargo("build --release --package tinyvec")?;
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

fn toolchain() -> Result<PathBuf> {
    let folder = target().join(format!("rust-{RUST}"));
    if !folder.join("bin/cargo").exists() {
        let host_library = format!("rust-std-{}-unknown-linux-gnu", std::env::consts::ARCH);
        let [compiler, source, library] = ["rust", "rust-src", &host_library].map(|name| format!("{name}={RUST}"));
        install_conda(&folder, &["--no-deps", &compiler, &source, &library])?;
    }
    Ok(folder)
}
