//! Files, links and modes.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const NULL_DEVICE: &str = "/dev/null";
/// The kernel follows no more.
const LONGEST_CHAIN: usize = 40;

/// Replaces the content of `path` in one step, keeping its mode and any link to it. What is not a regular file is
/// written to in place.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    let target = final_name(path)?.filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file));
    let Some((target, folder)) = target.as_ref().and_then(|target| Some((target, target.parent()?))) else {
        return fs::OpenOptions::new().append(true).open(path)?.write_all(content);
    };
    let mut file = tempfile::Builder::new()
        .prefix(".remarklit-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(content)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(target).map(drop).map_err(|error| error.error)
}

/// Where a chain of links ends, whether or not a file is there. `None` if it leads to an open descriptor, as
/// `/dev/stdout` does, since whoever opened that file would not see a new one.
fn final_name(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..LONGEST_CHAIN {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity =
        |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|found| (found.dev(), found.ino()));
    identity(a).is_some_and(|first| identity(b) == Some(first))
}

/// Unlike the modification time, this cannot be set back, and a rename moves it too.
pub fn changed_at(file: &fs::Metadata) -> Option<SystemTime> {
    Some(SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}

pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

/// Makes `program` start under another name in a folder, unless it already does.
pub fn link_program(program: &Path, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let file = folder.join(name);
    let points_here = || file.read_link().is_ok_and(|target| target == program);
    if !points_here() {
        fs::create_dir_all(folder)?;
        _ = file.read_link().is_ok_and(|target| target != program).then(|| fs::remove_file(&file));
        // Another run may have got there first.
        link(program, &file).or_else(|error| if points_here() { Ok(()) } else { Err(error) })?;
    }
    Ok(file)
}

/// What to lock so as to have a folder to oneself.
pub fn lock_file(folder: &Path) -> io::Result<fs::File> {
    fs::File::open(folder)
}

/// Lets a folder be emptied.
pub fn make_removable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

pub fn make_executable(file: &Path) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    fs::set_permissions(file, Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

pub fn is_executable(file: &Path) -> bool {
    rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
}

/// Where a virtual or conda environment may have its interpreter.
pub fn pythons_in(environment: PathBuf) -> Vec<PathBuf> {
    vec![environment.join("bin/python3")]
}

/// Where the user's programs keep what they can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))
}
