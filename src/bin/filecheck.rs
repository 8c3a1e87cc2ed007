// Rust's own start-up reads `/proc/self/maps` and sets up a signal stack, which takes as long as a typical check.
#![cfg_attr(all(linux, target_env = "gnu", not(test)), no_main)]

#[cfg(all(linux, target_env = "gnu", not(test)))]
#[expect(unsafe_code, reason = "this is the program's only `main`")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    remarklit::cli::filecheck().into()
}

#[cfg(not(all(linux, target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    remarklit::cli::filecheck().into()
}
