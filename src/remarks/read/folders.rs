//! The remark files that a path stands for.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use super::error::{FormatError, ReadError};
use super::{bitstream, yaml};
use crate::files::{Canonical, walk_failure, without_bom};

const SHARD_MARK: &str = ".thin.";
const REMARK_ENDINGS: [&str; 4] = [".opt.yaml", ".opt.bitstream", ".opt.ld.yaml", ".remarks"];

/// Lists each folder once, however many of its files are named.
#[derive(Default)]
pub struct RemarkFiles {
    /// Each folder's ThinLTO shards, in order.
    shards: HashMap<PathBuf, Vec<Vec<u8>>>,
}

impl RemarkFiles {
    /// A file and its ThinLTO shards (`FILE.thin.N...`), or every remark file below a folder.
    pub fn at(&mut self, path: &Path) -> Result<Vec<PathBuf>, ReadError> {
        if path.is_dir() {
            return below(path);
        }
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if !self.shards.contains_key(folder) {
            let listed =
                shards_in(folder).map_err(|error| FormatError::unreadable(error).in_input(folder.display()))?;
            self.shards.insert(folder.into(), listed);
        }
        let lead = [path.file_name().unwrap_or_default().as_encoded_bytes(), SHARD_MARK.as_bytes()].concat();
        let shards = &self.shards[folder];
        let own =
            shards[shards.partition_point(|name| *name < lead)..].iter().take_while(|name| name.starts_with(&lead));
        let mut files: Vec<_> = own.map(|name| folder.join(name.to_path_lossy())).collect();
        // llvm-lto writes the shards alone.
        if files.is_empty() || path.exists() {
            files.insert(0, path.to_owned());
        }
        Ok(files)
    }
}

fn shards_in(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let entries = match folder.read_dir() {
        // Opening the file itself says better what is missing.
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let mut names = entries.map(|entry| Ok(entry?.file_name().into_encoded_bytes())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name.contains_str(SHARD_MARK));
    names.sort();
    Ok(names)
}

pub fn starts_as_remarks(head: &[u8]) -> bool {
    let first_line = ByteSlice::lines(without_bom(head)).next().unwrap_or_default();
    head.starts_with(bitstream::MAGIC) || yaml::starts_record(&first_line.to_str_lossy())
}

/// A build folder holds much else, so a file counts only if a compiler named it as remarks or it starts as remarks do.
fn below(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let (mut files, mut seen) = (Vec::new(), HashSet::default());
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = match entry {
            Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(Path::is_symlink) => continue,
            entry => entry.map_err(|error| ReadError(walk_failure(&error)))?.into_path(),
        };
        if !path.is_file() {
            continue;
        }
        let unreadable = |error| FormatError::unreadable(error).in_input(path.display());
        let mut head = Vec::new();
        File::open(&path).and_then(|file| file.take(32).read_to_end(&mut head)).map_err(unreadable)?;
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_remarks = REMARK_ENDINGS.iter().any(|end| name.ends_with_str(end)) || starts_as_remarks(&head);
        if is_remarks && seen.insert(path.canonical().map_err(unreadable)?) {
            files.push(path);
        }
    }
    Ok(files)
}
