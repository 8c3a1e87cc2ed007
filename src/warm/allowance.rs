//! How much of the runner's resources warm tools may take, so that they never fail a run that would pass cold.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use procfs::{Current, Meminfo};
use rustix::process::{Resource, getrlimit};

use crate::limits;

fn limit(resource: Resource) -> u64 {
    getrlimit(resource).current.unwrap_or(u64::MAX)
}

/// What a server of `opt` or `clang` keeps for itself, with room to spare.
const SERVER_BYTES: u64 = 8 << 20;

/// Templates count as servers. Each holds a descriptor, and memory that cannot be dropped when it runs short.
pub fn servers() -> u64 {
    static MOST: LazyLock<u64> = LazyLock::new(|| {
        let room = limit(Resource::Nofile).min(available_memory().unwrap_or(u64::MAX) / SERVER_BYTES);
        limits::WARM_SERVERS.min(room / limits::WARM_SHARE)
    });
    *MOST
}

/// Writing more, even to a file in memory, would kill the runner.
pub fn file_bytes() -> u64 {
    limit(Resource::Fsize)
}

/// The machine's, or the limit of a control group around this process.
fn available_memory() -> Option<u64> {
    let groups = procfs::process::Process::myself().ok()?.cgroups().ok()?;
    let group_limits = groups.into_iter().flat_map(|group| {
        let (root, name) = if group.hierarchy == 0 {
            ("/sys/fs/cgroup", "memory.max")
        } else {
            ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
        };
        let limit = |folder: &Path| fs::read_to_string(format!("{root}{}/{name}", folder.display())).ok();
        let limits = Path::new(&group.pathname).ancestors().filter_map(limit);
        limits.filter_map(|text| text.trim().parse().ok()).collect::<Vec<u64>>()
    });
    Some(group_limits.fold(Meminfo::current().ok()?.mem_available?, u64::min))
}
