//! What every layer needs of files: reading one within the limit, and reading past a byte order mark.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::{limits, shortage};

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_all(&mut File::open(path).map_err(shortage::noted)?)
}

/// Refuses a stream that never ends.
pub fn read_all(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    // Most inputs then take one read.
    let mut bytes = Vec::with_capacity(8 << 10);
    if stream.take(limits::INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(shortage::noted)? as u64
        > limits::INPUT_BYTES
    {
        let cause = format!("larger than the limit of {} GiB", limits::INPUT_BYTES >> 30);
        shortage::note(format!("an input is {cause}"));
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// `PATH: cause`. walkdir's own text leaves the cause out.
pub fn walk_failure(error: &walkdir::Error) -> String {
    error.io_error().filter(|cause| shortage::is_shortage(cause)).into_iter().for_each(shortage::note);
    error.path().zip(error.io_error()).map_or(error.to_string(), |(path, cause)| format!("{}: {cause}", path.display()))
}

/// `path` with its `.` and `..` folded away, and its links left alone.
pub fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut out, part| {
        if part != Component::ParentDir {
            out.push(part)
        } else {
            _ = out.pop()
        }
        out
    })
}

/// Where an absolute path would be if `root` were the top of its file system.
pub fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}

pub trait Canonical {
    /// `canonicalize`, without the `\\?\` that Windows puts in front and that most programs cannot read.
    fn canonical(&self) -> io::Result<PathBuf>;
}

impl Canonical for Path {
    fn canonical(&self) -> io::Result<PathBuf> {
        let real = self.canonicalize()?;
        Ok(match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
            Some(plain) => plain.strip_prefix("UNC").map_or(plain.into(), |share| format!(r"\{share}").into()),
            None => real,
        })
    }
}

/// Resolves the links in a path, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonical(), path.parent(), path.components().next_back()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(last)) => normalized(&real_path(parent).join(last)),
        _ => path.to_owned(),
    }
}
