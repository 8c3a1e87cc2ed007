//! A file in memory that is made of huge pages.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use procfs::{Current, Meminfo};
use rustix::fs::MemfdFlags;
use rustix::process::{Resource, getrlimit};

use crate::limits::HUGE_PAGE_SHARE;

/// What one page of page-table entries covers.
pub fn page_bytes() -> u64 {
    procfs::page_size().pow(2) / 8
}

/// Pages are made, which is the slow part, and then filled in order.
pub struct HugePages {
    pub file: File,
    made: u64,
    filled: u64,
    most: u64,
    /// What each of the pages that were made took, on average.
    pub time_to_make: Duration,
}

impl HugePages {
    pub fn new() -> Option<Self> {
        let file = rustix::fs::memfd_create("remarklit-code", MemfdFlags::CLOEXEC).ok()?.into();
        // Unlike the page cache, this memory cannot be dropped when it runs short. Passing the limit on file size
        // would kill the runner.
        let bytes = (available_memory()? / HUGE_PAGE_SHARE).min(getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX));
        Some(Self { file, made: 0, filled: 0, most: bytes / page_bytes(), time_to_make: Duration::ZERO })
    }

    /// `None` at the limit, or where the kernel has no huge page to give.
    pub fn make_page(&mut self) -> Option<()> {
        let (started, offset) = (Instant::now(), (self.made < self.most).then_some(self.made * page_bytes())?);
        // The kernel passes over a range with nothing in it.
        self.file.write_all_at(&[0], offset + page_bytes() - 1).ok().filter(|()| collapse(&self.file, offset))?;
        self.time_to_make = (self.time_to_make * self.made as u32 + started.elapsed()) / (self.made as u32 + 1);
        self.made += 1;
        Some(())
    }

    /// Copies a page of `original`, and returns the number that it has here.
    pub fn store(&mut self, mut original: &File, page: u64) -> Option<u64> {
        if self.filled == self.made {
            self.make_page()?;
        }
        original.seek(SeekFrom::Start(page * page_bytes())).ok()?;
        self.file.seek(SeekFrom::Start(self.filled * page_bytes())).ok()?;
        self.filled += 1;
        io::copy(&mut original.take(page_bytes()), &mut self.file).ok().map(|_| self.filled - 1)
    }

    pub fn release_unfilled(&mut self) {
        self.made = self.filled;
        _ = self.file.set_len(self.filled * page_bytes());
    }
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

#[expect(unsafe_code, reason = "huge pages can only be asked for through a mapping, at an aligned address")]
fn collapse(file: &File, offset: u64) -> bool {
    let size = page_bytes() as usize;
    // SAFETY: the file is mapped inside a reservation made here, which is never read or written and is then released.
    unsafe {
        let room = libc::mmap(null_mut(), 2 * size, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        if room == libc::MAP_FAILED {
            return false;
        }
        let start = room.map_addr(|address| address.next_multiple_of(size));
        let flags = libc::MAP_SHARED | libc::MAP_FIXED;
        let is_huge = libc::mmap(start, size, libc::PROT_READ, flags, file.as_raw_fd(), offset as i64) == start
            && libc::madvise(start, size, libc::MADV_COLLAPSE) == 0;
        libc::munmap(room, 2 * size);
        is_huge
    }
}
