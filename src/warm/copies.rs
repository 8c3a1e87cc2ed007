//! Copies, in huge pages, of the busy parts of large libraries. All of a run's servers share them.
//!
//! A fork does not inherit the page tables of mapped files, so each call would fault in thousands of libLLVM's pages
//! and unmap them again as it exits. The same bytes in huge pages take a few dozen faults.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::Duration;

use foldhash::HashMap;
use rustix::process::Pid;

use super::extents::{Extent, extents};
use super::huge_pages::{HugePages, PAGE_BYTES};
use super::stamp::Stamp;

/// A file with fewer busy huge pages has too few faults to save.
const LEAST_PAGES: u64 = 8;
/// An extent is busy when loading touched one part in this many. Constructors lie all over the code that calls run.
const BUSY_SHARE: u64 = 8;
/// What one huge page saves each call, as measured on `opt`.
const SAVING: Duration = Duration::from_micros(40);
/// What copying into a page that is already made takes.
const TIME_TO_FILL: Duration = Duration::from_micros(300);
/// Enough for libLLVM.
const SPARE_BYTES: u64 = 80 << 20;
/// A shorter wait is not worth making spare pages in.
const LONG_WAIT: Duration = Duration::from_millis(10);
const SPARES_KEPT_FOR: Duration = Duration::from_secs(2);

pub struct Copies {
    by_file: Mutex<HashMap<Stamp, Arc<Library>>>,
    pages: LazyLock<Option<Mutex<HugePages>>>,
    /// The calls after which a copy would have paid for itself. New memory costs thirty times more on some virtual
    /// machines, so each copy sets this for the next. It is out of reach while one is made, and after one fails.
    calls_to_earn: AtomicU64,
}

pub struct Library {
    path: PathBuf,
    stamp: Stamp,
    calls: AtomicU64,
    /// `None` if it was decided against.
    copy: OnceLock<Option<Copy>>,
}

struct Copy {
    file: File,
    /// From the library's pages to those of `file`.
    pages: BTreeMap<u64, u64>,
}

impl Default for Copies {
    fn default() -> Self {
        Self {
            by_file: Mutex::default(),
            pages: LazyLock::new(|| HugePages::new().map(Mutex::new)),
            calls_to_earn: calls_to_earn(Duration::ZERO).into(),
        }
    }
}

fn calls_to_earn(time_to_make: Duration) -> u64 {
    (time_to_make + TIME_TO_FILL).div_duration_f64(SAVING) as u64
}

impl Copies {
    /// Makes spare pages on another core for as long as `wait` takes.
    pub fn prepare_during<T>(self: &Arc<Self>, wait: impl FnOnce() -> T) -> T {
        let (copies, (_waiting, ended)) = (Arc::clone(self), mpsc::channel::<()>());
        _ = thread::Builder::new().spawn(move || {
            (ended.recv_timeout(LONG_WAIT) == Err(RecvTimeoutError::Timeout)).then_some(())?;
            (0..SPARE_BYTES / PAGE_BYTES)
                .take_while(|_| ended.try_recv() == Err(TryRecvError::Empty))
                .all(|_| copies.pages().and_then(|mut pages| pages.make_page()).is_some());
            _ = ended.recv();
            thread::sleep(SPARES_KEPT_FOR);
            copies.pages().map(|mut pages| pages.release_unfilled())
        });
        wait()
    }

    /// `None` if the file is too small to be worth copying.
    pub fn library(&self, path: &Path, stamp: Stamp) -> Option<Arc<Library>> {
        let path = (stamp.size >= LEAST_PAGES * PAGE_BYTES).then(|| path.canonicalize())?.ok()?;
        let library = Library { path, stamp, calls: AtomicU64::new(0), copy: OnceLock::new() };
        Some(Arc::clone(self.by_file.lock().ok()?.entry(stamp).or_insert(library.into())))
    }

    /// The call that earns a copy does not wait for it.
    pub fn count_call(self: &Arc<Self>, library: &Arc<Library>, server: Pid) {
        let calls = library.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let claim = |needed| (calls >= needed && !library.is_settled()).then_some(u64::MAX);
        let Ok(needed) = self.calls_to_earn.fetch_update(Ordering::AcqRel, Ordering::Acquire, claim) else { return };
        let busy = library.busy_pages(server);
        if (busy.len() as u64) < LEAST_PAGES {
            _ = library.copy.set(None);
            return self.calls_to_earn.store(needed, Ordering::Release);
        }
        let (copies, library) = (Arc::clone(self), Arc::clone(library));
        _ = thread::Builder::new().spawn(move || {
            let mut pages = copies.pages()?;
            library.copy.get_or_init(|| library.make_copy(busy, &mut pages)).as_ref()?;
            copies.calls_to_earn.store(calls_to_earn(pages.time_to_make), Ordering::Release);
            Some(())
        });
    }

    fn pages(&self) -> Option<MutexGuard<'_, HugePages>> {
        self.pages.as_ref()?.lock().ok()
    }
}

impl Library {
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// Whether it has its copy, or will never have one.
    pub fn is_settled(&self) -> bool {
        self.copy.get().is_some()
    }

    /// The copy's file, and the server's extents that it can stand in for, with their offsets in it.
    pub fn replacements(&self, server: Pid) -> Option<(&File, Vec<Extent>)> {
        let Copy { file, pages } = self.copy.get()?.as_ref()?;
        let replace = |extent: Extent| pages.get(&extent.page()).map(|&page| extent.moved_to(page));
        Some((file, extents(server, &self.path).ok()?.into_iter().filter_map(replace).collect()))
    }

    fn busy_pages(&self, server: Pid) -> BTreeSet<u64> {
        let is_busy = |extent: &&Extent| extent.touched_bytes * BUSY_SHARE >= PAGE_BYTES;
        extents(server, &self.path).iter().flatten().filter(is_busy).map(Extent::page).collect()
    }

    fn make_copy(&self, busy: BTreeSet<u64>, into: &mut HugePages) -> Option<Copy> {
        let (original, file) = (File::open(&self.path).ok()?, into.file.try_clone().ok()?);
        let pages = busy.into_iter().map(|page| Some((page, into.store(&original, page)?))).collect::<Option<_>>()?;
        (Stamp::of(&self.path)? == self.stamp).then_some(Copy { file, pages })
    }
}
