//! What every layer needs of files: writing one whole, telling when one changed, and reading past a byte order mark.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Replaces the content of `path` in one step, keeping its mode and any link to it.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = path.metadata().ok();
    // A device or a pipe, such as /dev/stdout, cannot be renamed over.
    let Some(folder) = path.parent().filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file)) else {
        return fs::write(path, content);
    };
    let mut file = tempfile::Builder::new()
        .prefix(".remarklit-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(content)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(&path).map(drop).map_err(|error| error.error)
}

/// Unlike the modification time, this cannot be set back, and a rename moves it too.
pub fn changed_at(file: &fs::Metadata) -> Option<SystemTime> {
    Some(SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}

pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// `PATH: cause`. walkdir's own text leaves the cause out.
pub fn walk_failure(error: &walkdir::Error) -> String {
    error.path().zip(error.io_error()).map_or(error.to_string(), |(path, cause)| format!("{}: {cause}", path.display()))
}
