//! Builds the shim for warm tools, and links `filecheck` so that it starts quickly.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Leaves out what only Linux has, so that the code for other Unix systems can be tested there.
const PORTABLE: &str = "REMARKLIT_PORTABLE";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(linux, warm_tools, fuzzing)");
    println!("cargo::rerun-if-env-changed={PORTABLE}");
    if variable("CARGO_FEATURE_CLI").is_empty()
        || variable("CARGO_CFG_TARGET_OS") != "linux"
        || !variable(PORTABLE).is_empty()
    {
        return;
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rustc-cfg=linux");
    if variable("CARGO_CFG_TARGET_ENV") == "gnu" {
        link_filecheck_statically(&out);
        if matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64") {
            build_shim(&out);
        }
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The shim is a small crate with no dependencies, so that the published package needs no second one.
fn build_shim(out: &Path) {
    const SOURCE: &str = "src/warm/shim/lib.rs";
    println!("cargo::rerun-if-changed=src/warm/shim");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args([
            SOURCE,
            "--edition=2024",
            "--crate-name=shim",
            "--crate-type=cdylib",
            "--target",
            &variable("TARGET"),
            "--out-dir",
        ])
        .arg(out);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| flag.starts_with("--sysroot=")));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().is_ok_and(|status| status.success()), "{SOURCE} did not compile");
    println!("cargo::rustc-cfg=warm_tools");
}

/// A typical check takes less time than loading shared libraries and relocating a position-independent program.
/// `crt-static` cannot be set for one binary or survive `cargo install`, so linker scripts stand in for the shared
/// libraries that rustc names. Without glibc's archives the binary stays dynamic.
fn link_filecheck_statically(out: &Path) {
    let has_archive = |name: &str| {
        let found = Command::new("cc").arg(format!("-print-file-name={name}")).output();
        found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
    };
    let is_plain_build = variable("HOST") == variable("TARGET")
        && variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("sanitizer")
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !is_plain_build || !["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(has_archive) {
        return;
    }
    let scripts = out.join("static");
    fs::create_dir_all(&scripts).expect("OUT_DIR is writable");
    for library in ["c", "m", "gcc_s", "util", "rt", "pthread", "dl"] {
        let script = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)";
        fs::write(scripts.join(format!("lib{library}.so")), script).expect("OUT_DIR is writable");
    }
    for argument in ["-no-pie", "-static", &format!("-L{}", scripts.display())] {
        println!("cargo::rustc-link-arg-bin=filecheck={argument}");
    }
}
