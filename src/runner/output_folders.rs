//! The `Output` folders that `%t` points into.
//!
//! A run locks each one that it uses. If another run holds the lock, this one takes `Output/run-2` and so on.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bstr::ByteSlice;
use foldhash::HashMap;
use walkdir::WalkDir;

/// Each lock is an open descriptor, so idle ones are let go beyond this many.
const KEPT_LOCKS: usize = 64;

pub struct OutputFolder {
    pub path: PathBuf,
    /// What earlier runs left here.
    stale: BTreeSet<Vec<u8>>,
    _lock: File,
}

#[derive(Default)]
pub struct OutputFolders(Mutex<HashMap<PathBuf, Arc<OutputFolder>>>);

/// Makes a folder, and if it is a new `Output`, one that git ignores.
pub fn create(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
        if folder.ends_with("Output") {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
    }
    Ok(())
}

impl OutputFolders {
    pub fn claim(&self, exec_folder: &Path) -> io::Result<Arc<OutputFolder>> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = held.get(exec_folder) {
            return Ok(Arc::clone(known));
        }
        if held.len() >= KEPT_LOCKS {
            held.retain(|_, folder| Arc::strong_count(folder) > 1);
        }
        let first = exec_folder.join("Output");
        let mut path = first.clone();
        for run in 2.. {
            create(&path)?;
            let lock = crate::os::lock_file(&path)?;
            // A file system with no locks gets none.
            if !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                let stale = fs::read_dir(&path)?
                    .map(|entry| entry.map(|entry| entry.file_name().into_encoded_bytes()))
                    .collect::<io::Result<_>>()?;
                let folder = Arc::new(OutputFolder { path, stale, _lock: lock });
                held.insert(exec_folder.to_owned(), Arc::clone(&folder));
                return Ok(folder);
            }
            path = first.join(format!("run-{run}"));
        }
        unreachable!("some folder is free")
    }
}

impl OutputFolder {
    /// Removes the `%t` files that the test at `source` left in earlier runs.
    pub fn clear(&self, source: &Path) -> io::Result<()> {
        let own = [source.file_name().unwrap_or_default().as_encoded_bytes(), b".tmp"].concat();
        for name in self.stale.range(own.clone()..).take_while(|name| name.starts_with(&own)) {
            // `a.tmp.c.tmp` belongs to the test `a.tmp.c`, not to `a`.
            let mut longer_owners = name.find_iter(".tmp").filter(|&at| at >= own.len());
            if !longer_owners.any(|at| source.with_file_name(name[..at].to_os_str_lossy()).exists()) {
                remove(&self.path.join(name.to_os_str_lossy()))?;
            }
        }
        Ok(())
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            // Tests of permissions leave folders that cannot be emptied as they are.
            let folders = WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
            folders.for_each(|folder| _ = crate::os::make_removable(folder.path()));
            fs::remove_dir_all(path)
        }),
    }
}
