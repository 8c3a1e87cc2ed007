//! A file in memory that is made of huge pages.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use rustix::fs::MemfdFlags;

use super::allowance;

pub const PAGE_BYTES: u64 = 2 << 20;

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
        // On AArch64 a remapped range would lose its branch protection.
        let bytes = cfg!(target_arch = "x86_64").then(allowance::huge_page_bytes)??;
        let file = rustix::fs::memfd_create("remarklit-code", MemfdFlags::CLOEXEC).ok()?.into();
        Some(Self { file, made: 0, filled: 0, most: bytes / PAGE_BYTES, time_to_make: Duration::ZERO })
    }

    /// `None` at the limit, or where the kernel has no huge page to give.
    pub fn make_page(&mut self) -> Option<()> {
        let (started, offset) = (Instant::now(), (self.made < self.most).then_some(self.made * PAGE_BYTES)?);
        // The kernel passes over a range with nothing in it.
        self.file.write_all_at(&[0], offset + PAGE_BYTES - 1).ok().filter(|()| collapse(&self.file, offset))?;
        self.time_to_make = (self.time_to_make * self.made as u32 + started.elapsed()) / (self.made as u32 + 1);
        self.made += 1;
        Some(())
    }

    /// Copies a page of `original`, and returns the number that it has here.
    pub fn store(&mut self, mut original: &File, page: u64) -> Option<u64> {
        if self.filled == self.made {
            self.make_page()?;
        }
        original.seek(SeekFrom::Start(page * PAGE_BYTES)).ok()?;
        self.file.seek(SeekFrom::Start(self.filled * PAGE_BYTES)).ok()?;
        self.filled += 1;
        io::copy(&mut original.take(PAGE_BYTES), &mut self.file).ok().map(|_| self.filled - 1)
    }

    pub fn release_unfilled(&mut self) {
        self.made = self.filled;
        _ = self.file.set_len(self.filled * PAGE_BYTES);
    }
}

#[expect(unsafe_code, reason = "huge pages can only be asked for through a mapping, at an aligned address")]
fn collapse(file: &File, offset: u64) -> bool {
    let size = PAGE_BYTES as usize;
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
