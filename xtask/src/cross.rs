//! Builds for the other systems, and tests each as far as Linux can.

use anyhow::Result;

use crate::setup::{Tools, install_conda, install_programs};
use crate::targets::Target;
use crate::windows::{self, Wine};
use crate::workspace::{cargo, run, target};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum System {
    Windows,
    Macos,
    Aarch64,
}

/// With none named, it tests all.
pub fn test(tools: &Tools, systems: &[System]) -> Result<()> {
    let is_wanted = |system| systems.is_empty() || systems.contains(&system);
    if is_wanted(System::Windows) {
        let wine = Wine::install(tools)?;
        clippy(&windows::TARGET)?;
        wine.test()?;
    }
    if is_wanted(System::Macos) {
        clippy(&Target { triple: "aarch64-apple-darwin", linker: None })?;
        without_linux_code(tools)?;
    }
    if is_wanted(System::Aarch64) {
        emulated(tools)?;
    }
    check_workflows()
}

/// They run the same tests on the real systems.
fn check_workflows() -> Result<()> {
    let program = target().join("actionlint/bin/actionlint");
    if !program.exists() {
        install_conda(&target().join("actionlint"), &["actionlint"])?;
    }
    run(&mut std::process::Command::new(program))
}

fn clippy(target: &Target) -> Result<()> {
    run(target.cargo("clippy --all-targets")?.args(["--", "-D", "warnings"]))
}

/// The code that macOS runs, on Linux.
fn without_linux_code(tools: &Tools) -> Result<()> {
    // Finding daemons needs Linux, and the tests of limits need an optimized build.
    const LEFT_OUT: &str = ":: windows/|runner/warm/|own-processes|timeouts|limits/";
    let folder = target().join("portable");
    run(cargo("build --locked --target-dir").arg(&folder).env("REMARKLIT_PORTABLE", "1"))?;
    let options = ["lit-tests", "--succinct", "--fail-unsupported", "--filter-out", LEFT_OUT];
    run(tools.command(folder.join("debug/remarklit")).args(options))
}

fn emulated(tools: &Tools) -> Result<()> {
    const LINKER: &str = "aarch64-linux-gnu-gcc";
    const EMULATOR: [&str; 3] = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];
    install_programs(&[
        (LINKER, "gcc-aarch64-linux-gnu"),
        (LINKER, "libc6-dev-arm64-cross"),
        (EMULATOR[0], "qemu-user"),
    ])?;
    let target = Target { triple: "aarch64-unknown-linux-gnu", linker: Some(LINKER) };
    // QEMU 7 can deadlock in a fork while another thread holds a lock of GLib's allocator.
    let plain_allocator = [("G_SLICE", "always-malloc")];
    // The skipped tests would take the emulator minutes.
    let sysroot = format!("--sysroot={}", target.core_sysroot()?.display());
    run(target
        .cargo("test --lib")?
        .args(["--", "--test-threads=1", "--skip=every_edit", "--skip=spared_bash"])
        .envs(plain_allocator)
        .env(target.variable("RUSTFLAGS"), &sysroot)
        .env(target.variable("RUNNER"), EMULATOR.join(" ")))?;
    run(target.cargo("build")?.env(target.variable("RUSTFLAGS"), &sysroot))?;
    // An emulated program cannot start another, so these are the tests that call remarklit only as a built-in.
    let mut runner = tools.command(EMULATOR[0]);
    runner.envs(plain_allocator).args(&EMULATOR[1..]).arg(target.output("debug").join("remarklit"));
    run(runner.args(["--succinct", "-j1", "lit-tests/filecheck", "lit-tests/remarks/inline", "--filter-out=errors"]))
}
