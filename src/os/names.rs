//! The names of files and programs.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use bstr::ByteSlice;

#[cfg(unix)]
use super::unix::{PATH_SEPARATOR, program_endings};
#[cfg(windows)]
use super::windows::{PATH_SEPARATOR, program_endings};

/// Whether a word has folders in it.
pub fn is_path(word: &[u8]) -> bool {
    word.iter().any(|&byte| std::path::is_separator(byte.into()))
}

/// A path as reports and stored files spell it on every system.
pub fn with_slashes(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Where a folder would have a compiled program.
pub fn program_file(folder: &Path, name: &str) -> PathBuf {
    folder.join([name, std::env::consts::EXE_SUFFIX].concat())
}

/// The file that a command's name stands for. As in lit, it need not be executable.
pub fn find_program(name: &[u8], search_path: &[u8], folder: &Path) -> Option<PathBuf> {
    let here = is_path(name).then(|| folder.to_owned());
    let on_path = search_path.split_str(PATH_SEPARATOR).map(|entry| folder.join(entry.to_path_lossy()));
    let files: Vec<_> = program_endings(name).iter().map(|ending| [name, ending.as_bytes()].concat()).collect();
    let file_in =
        |place: PathBuf| files.iter().map(|file| place.join(file.to_path_lossy())).find(|path| path.is_file());
    here.into_iter().chain(on_path).find_map(file_in)
}
