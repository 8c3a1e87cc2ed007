//! The runner's own descriptors: how many it may have, and that tests inherit none.

use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the most workers. macOS may refuse more than its `OPEN_MAX`, whatever the hard limit says.
const WANTED: u64 = if cfg!(target_os = "macos") { 10_240 } else { 1 << 16 };

/// The limit that this process started with, once it has raised its own.
pub(super) static ORIGINAL_LIMIT: OnceLock<Rlimit> = OnceLock::new();

pub fn descriptor_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// One process holds the pipes of every worker here, where lit has a process for each. Tests keep the old limit.
pub fn raise_descriptor_limit() {
    let original = getrlimit(Resource::Nofile);
    let raised = original.maximum.map_or(WANTED, |most| most.min(WANTED));
    if descriptor_limit() < raised && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..original }).is_ok()
    {
        _ = ORIGINAL_LIMIT.set(original);
    }
}

/// Keeps descriptors that this process inherited, such as make's job server, from reaching tests, as lit does.
#[expect(unsafe_code, reason = "an inherited descriptor has no owner to borrow it from")]
pub fn seal_inherited_descriptors() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&number: &i32| number > 2)
    {
        // SAFETY: this only sets a flag, and fails harmlessly if the descriptor is closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
