//! How commands, variables and statuses are written.

use std::io;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use crate::os::launch::Environment;

pub const PATH_SEPARATOR: &str = ":";
/// Whether a backslash outside quotes escapes the next character of a RUN line.
pub const BACKSLASH_ESCAPES: bool = true;
/// Whether there is a `umask` and a `ulimit`.
pub const HAS_LIMITS: bool = true;
/// Whether lit's own `not` can tell a crash from a failure.
pub const LIT_SEES_CRASHES: bool = true;
/// The statuses that LLVM's `not` takes for "could not run".
pub const NOT_RUN_CODES: &[i32] = &[126, 127];
/// The statuses that `abort` ends with, where it is no signal.
pub const ABORT_CODES: &[i32] = &[];
/// The variables that programs cannot start or find their compiler without.
pub const NEEDED_VARIABLES: &[&str] = &[];

pub fn program_endings(_name: &[u8]) -> Vec<String> {
    vec![String::new()]
}

/// A command's name without its folders.
pub fn program_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or(path)
}

/// The key under which an environment has, or would have, a variable.
pub fn variable_key(_: &Environment, name: &[u8]) -> BString {
    name.into()
}

/// Splits a command from a build's own files.
pub fn split_command(command: &str) -> Option<Vec<String>> {
    shlex::split(command)
}

/// The file that a redirection names.
pub fn redirected_file(folder: &Path, name: &[u8]) -> PathBuf {
    folder.join(name.to_path_lossy())
}

/// Gives a command files in place of `/dev/null`, where there is none. They last as long as the result.
pub fn replace_null_device(_words: &mut [BString]) -> io::Result<Vec<tempfile::TempPath>> {
    Ok(Vec::new())
}
