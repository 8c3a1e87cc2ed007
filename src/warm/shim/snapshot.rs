//! A copy of the held tool's writable memory, by which a server undoes what a call did to it.
//!
//! That is far less work than a fork, which faults in each page that a call touches and then frees them all.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use core::slice::{from_raw_parts, from_raw_parts_mut};

use crate::libc::*;

const MAPS: &CStr = c"/proc/self/maps";
const PAGE: usize = 4096;
const WORD: usize = size_of::<usize>();
/// Comparing more than this after each call would cost more than a fork.
const MOST_WRITABLE_BYTES: usize = 32 << 20;
const MAPS_BYTES: usize = 512 << 10;
const READ_ONLY: usize = 1;
/// Where a program's addresses end.
const TOP: usize = (1 << 47) - PAGE;

type Page = [u8; PAGE];

static ZEROS: Page = [0; PAGE];

/// Valid when it is all zeros.
struct Ranges {
    all: [Range<usize>; 4096],
    count: usize,
}

pub struct Snapshot {
    writable: Ranges,
    /// Those of `writable`, in order.
    pages: *mut Page,
    unmapped: Ranges,
    /// The tables through which the loader binds each function on its first call.
    bindings: Ranges,
    maps: [u8; MAPS_BYTES],
    maps_length: usize,
    settings: [c_int; 4],
    buffer: [u8; MAPS_BYTES],
}

impl Ranges {
    fn as_slice(&self) -> &[Range<usize>] {
        self.all.get(..self.count).unwrap_or_default()
    }

    fn push(&mut self, range: Range<usize>) -> Option<()> {
        if !range.is_empty() {
            *self.all.get_mut(self.count)? = range;
            self.count += 1;
        }
        Some(())
    }

    fn pages(&self) -> impl Iterator<Item = usize> {
        self.as_slice().iter().flat_map(|range| range.clone().step_by(PAGE))
    }
}

/// Each mapping's addresses, and whether it is writable.
fn mappings(maps: &[u8]) -> impl Iterator<Item = (Range<usize>, bool)> {
    maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let mut fields = line.splitn(3, |byte| b"- ".contains(byte));
        let range = parse_number(fields.next()?, 16)?..parse_number(fields.next()?, 16)?;
        Some((range, fields.next()?.get(1) == Some(&b'w'))).filter(|(range, _)| range.end <= TOP)
    })
}

/// What the kernel keeps with a process's memory: whether it may be dumped, get huge pages, become code, or be merged.
fn settings() -> [c_int; 4] {
    // SAFETY: these options only ask.
    [3, 42, 66, 68].map(|option| unsafe { prctl(option, 0_usize, 0_usize, 0_usize, 0_usize) })
}

/// Otherwise a call would report the peak of the one before it.
fn reset_peak_memory() -> bool {
    write_file(c"/proc/self/clear_refs", b"5")
}

impl Snapshot {
    /// `own` is the shim's memory, which is left out.
    pub unsafe fn take(&mut self, own: Range<usize>) -> Option<()> {
        self.settings = reset_peak_memory().then(settings)?;
        let own = own.start..own.end.next_multiple_of(PAGE);
        for (range, _) in mappings(read_file(MAPS, &mut self.buffer)?).filter(|(_, is_writable)| *is_writable) {
            self.writable.push(range.start..range.end.min(own.start))?;
            self.writable.push(range.start.max(own.end)..range.end)?;
        }
        let bytes = Some(self.writable.pages().count() * PAGE).filter(|&bytes| bytes <= MOST_WRITABLE_BYTES)?;
        self.pages = allocate(bytes)?.cast();
        // SAFETY: the ranges are mapped, and `pages` has room for them.
        unsafe {
            dl_iterate_phdr(add_bindings, (&raw mut self.bindings).cast());
            let mut saved = self.pages;
            for range in self.writable.as_slice() {
                save(range, saved);
                saved = saved.add(range.len() / PAGE);
            }
            madvise(self.pages.addr(), bytes, MADV_POPULATE_READ);
            (syscall(MPROTECT, self.pages, bytes, READ_ONLY) == 0).then_some(())?;
        }
        let (maps, mut end) = (read_file(MAPS, &mut self.maps)?, 0);
        for (range, _) in mappings(maps) {
            self.unmapped.push(core::mem::replace(&mut end, range.end)..range.start)?;
        }
        self.maps_length = maps.len();
        self.unmapped.push(end..TOP)
    }

    /// Returns false if the call has changed a setting, or a mapping that cannot be put back.
    pub unsafe fn restore(&mut self) -> bool {
        // SAFETY: the call has ended, and this process uses nothing that it mapped. The writable ranges are then as
        // they were mapped, and nothing of the tool's is running.
        unsafe {
            self.unmapped.as_slice().iter().for_each(|range| _ = munmap(range.start, range.len()));
            // A large block that the call has freed leaves a hole. If more than that has changed, the maps show it.
            self.writable.as_slice().iter().filter(|range| has_hole(range)).for_each(|range| map_anew(range));
            let is_mapped_alike = read_file(MAPS, &mut self.buffer) == self.maps.get(..self.maps_length);
            if !(is_mapped_alike && settings() == self.settings && reset_peak_memory()) {
                return false;
            }
            let mut saved = self.pages.cast::<u8>();
            for range in self.writable.as_slice() {
                self.restore_range(range, saved);
                saved = saved.add(range.len());
            }
        }
        true
    }

    /// A function that a call has bound stays so, if it is in one of the tool's own libraries. The next call would only
    /// look it up again.
    unsafe fn restore_range(&self, range: &Range<usize>, saved: *const u8) {
        let is_loaded = |address: &usize| !self.unmapped.as_slice().iter().any(|gap| gap.contains(address));
        let table = self.bindings.as_slice().iter().find(|table| range.start <= table.start && table.end <= range.end);
        let table = table.cloned().unwrap_or(range.end..range.end);
        let saved_at = |address: usize| saved.wrapping_add(address - range.start);
        // SAFETY: each part is inside the range, whose bytes are at `saved`.
        unsafe {
            restore_bytes(range.start..table.start, saved);
            restore_bytes(table.end..range.end, saved_at(table.end));
            let slots = from_raw_parts_mut(table.start as *mut usize, table.len() / WORD);
            let unbound = from_raw_parts(saved_at(table.start).cast::<usize>(), slots.len());
            for (slot, unbound) in slots.iter_mut().zip(unbound) {
                if slot != unbound && !is_loaded(slot) {
                    *slot = *unbound;
                }
            }
        }
    }
}

/// Pages are mapped many at a time, since a fault for each would cost as much as loading the tool. A page of zeros is
/// not written, and so takes no memory.
unsafe fn save(range: &Range<usize>, mut saved: *mut Page) {
    // SAFETY: the caller's two ranges are mapped, and apart. The advice changes no byte.
    unsafe {
        madvise(range.start, range.len(), MADV_POPULATE_READ);
        let pages = from_raw_parts(range.start as *const Page, range.len() / PAGE);
        for run in pages.chunk_by(|first, second| (*first == ZEROS) == (*second == ZEROS)) {
            if run.first() != Some(&ZEROS) {
                madvise(saved.addr(), size_of_val(run), MADV_POPULATE_WRITE);
                saved.copy_from_nonoverlapping(run.as_ptr(), run.len());
            }
            saved = saved.add(run.len());
        }
    }
}

/// A page that no call writes stays shared with the template.
unsafe fn restore_bytes(range: Range<usize>, saved: *const u8) {
    let mut start = range.start;
    while start < range.end {
        let length = range.end.min((start + 1).next_multiple_of(PAGE)) - start;
        // SAFETY: the caller's two ranges are mapped, and apart.
        let (from, to) = unsafe {
            (from_raw_parts(saved.add(start - range.start), length), from_raw_parts_mut(start as *mut u8, length))
        };
        if from != to {
            to.copy_from_slice(from);
        }
        start += length;
    }
}

unsafe extern "C" fn add_bindings(object: &LoadedObject, _: usize, bindings: *mut c_void) -> c_int {
    const PT_DYNAMIC: u32 = 2;
    const DT_PLTRELSZ: usize = 2;
    const DT_JMPREL: usize = 23;
    const R_X86_64_JUMP_SLOT: u32 = 7;
    type Relocation = [usize; 3];
    // SAFETY: the loader has mapped the segments, the dynamic section and the relocations that it names.
    unsafe {
        let segments = from_raw_parts(object.segments, object.segment_count.into());
        let Some(dynamic) = segments.iter().find(|segment| segment.kind == PT_DYNAMIC) else { return 0 };
        let entries = (0..).map(|index| *((object.base + dynamic.address) as *const [usize; 2]).add(index));
        let value = |wanted| entries.clone().take_while(|[tag, _]| *tag != 0).find(|[tag, _]| *tag == wanted);
        let (Some([_, address]), Some([_, bytes])) = (value(DT_JMPREL), value(DT_PLTRELSZ)) else { return 0 };
        // The loader has added the base, unless the section is read-only.
        let address = if address < object.base { object.base + address } else { address };
        let relocations = from_raw_parts(address as *const Relocation, bytes / size_of::<Relocation>());
        let slots = relocations.iter().filter(|[_, kind, _]| *kind as u32 == R_X86_64_JUMP_SLOT);
        let slots = slots.map(|[offset, ..]| object.base + offset);
        if let (Some(first), Some(last)) = (slots.clone().min(), slots.max()) {
            (*bindings.cast::<Ranges>()).push(first..last + WORD);
        }
    }
    0
}
