//! Files and links.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::files::Canonical;

pub const NULL_DEVICE: &str = "NUL";

pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = path.canonical().or_else(|_| std::path::absolute(path))?;
    let is_device = target.as_os_str().as_encoded_bytes().starts_with(br"\\.\");
    let Some(folder) = target.parent().filter(|_| !is_device) else { return fs::write(path, content) };
    let mut file = tempfile::Builder::new().prefix(".remarklit-").tempfile_in(folder)?;
    file.write_all(content)?;
    // Unlike the temporary file's own way, this takes a long path.
    fs::rename(file.keep()?.1, target)
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

pub fn changed_at(file: &fs::Metadata) -> Option<SystemTime> {
    file.modified().ok().max(file.created().ok())
}

/// A symbolic link would need a privilege that most users lack.
pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    if target.is_dir() {
        return junction::create(target, name);
    }
    fs::hard_link(target, name).or_else(|_| fs::copy(target, name).map(drop))
}

pub fn link_program(program: &Path, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let file = folder.join(format!("{name}.exe"));
    let stamp = |path: &Path| path.metadata().and_then(|found| Ok((found.len(), found.modified()?))).ok();
    if stamp(&file) != stamp(program) {
        fs::create_dir_all(folder)?;
        _ = fs::remove_file(&file);
        link(program, &file)?;
    }
    Ok(file)
}

/// A folder itself cannot be locked.
pub fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join(".lock"))
}

#[expect(clippy::permissions_set_readonly_false, reason = "its risk is on Unix")]
pub fn make_removable(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| {
        let path = entry?.path();
        let mut permissions = path.symlink_metadata()?.permissions();
        permissions.set_readonly(false);
        fs::set_permissions(path, permissions)
    })
}

pub fn make_executable(_file: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_executable(file: &Path) -> bool {
    file.is_file()
}

pub fn pythons_in(environment: PathBuf) -> Vec<PathBuf> {
    vec![environment.join(r"Scripts\python.exe"), environment.join("python.exe")]
}

pub fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("LOCALAPPDATA").map(PathBuf::from)
}
