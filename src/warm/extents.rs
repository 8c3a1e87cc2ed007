//! Where a server maps a file read-only, in pieces that each lie within one huge page of the file.

use std::path::Path;

use procfs::ProcResult;
use procfs::process::{MMPermissions, MMapPath, MemoryPageFlags, PageInfo, Process};
use rustix::process::Pid;

use super::huge_pages::PAGE_BYTES;

/// It holds the file's bytes and nothing else, so any copy of the file can stand in for it.
pub struct Extent {
    pub address: u64,
    pub offset: u64,
    pub length: u64,
    pub is_code: bool,
    /// How much of it the server has faulted in.
    pub touched_bytes: u64,
}

impl Extent {
    /// The number of its huge page.
    pub fn page(&self) -> u64 {
        self.offset / PAGE_BYTES
    }

    pub fn moved_to(self, page: u64) -> Self {
        Self { offset: page * PAGE_BYTES + self.offset % PAGE_BYTES, ..self }
    }

    pub fn is_followed_by(&self, next: &Self) -> bool {
        (self.address + self.length, self.offset + self.length, self.is_code)
            == (next.address, next.offset, next.is_code)
    }
}

/// `file` is a canonical path.
pub fn extents(server: Pid, file: &Path) -> ProcResult<Vec<Extent>> {
    let server = Process::new(server.as_raw_nonzero().get())?;
    let (mut found, mut page_table) = (Vec::new(), server.pagemap()?);
    let small = procfs::page_size();
    for mapping in server.maps()? {
        let is_read_only = mapping.perms - MMPermissions::EXECUTE == MMPermissions::READ | MMPermissions::PRIVATE;
        if !is_read_only || !matches!(&mapping.pathname, MMapPath::Path(path) if path == file) {
            continue;
        }
        let (mut address, end) = mapping.address;
        while address < end {
            let offset = mapping.offset + address - mapping.address.0;
            let length = (PAGE_BYTES - offset % PAGE_BYTES).min(end - address);
            let pages = page_table.get_range_info((address / small) as usize..((address + length) / small) as usize)?;
            let is_code = mapping.perms.contains(MMPermissions::EXECUTE);
            found.extend(file_pages(&pages).map(|touched| Extent {
                address,
                offset,
                length,
                is_code,
                touched_bytes: touched * small,
            }));
            address += length;
        }
    }
    Ok(found)
}

/// How many are present, or `None` if one is the process's own, as relocating or patching it leaves it.
fn file_pages(pages: &[PageInfo]) -> Option<u64> {
    let count = |page: &PageInfo| match page {
        PageInfo::MemoryPage(flags) if !flags.contains(MemoryPageFlags::PRESENT) => Some(0),
        PageInfo::MemoryPage(flags) if flags.contains(MemoryPageFlags::FILE) => Some(1),
        _ => None,
    };
    pages.iter().map(count).sum()
}
