//! How commands, variables and statuses are written.

use std::io;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

use super::files::NULL_DEVICE;
use crate::os::launch::Environment;

pub const PATH_SEPARATOR: &str = ";";
pub const BACKSLASH_ESCAPES: bool = false;
pub const HAS_LIMITS: bool = false;
pub const LIT_SEES_CRASHES: bool = false;
pub const NOT_RUN_CODES: &[i32] = &[];
pub const ABORT_CODES: &[i32] = &[3];
pub const NEEDED_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "INCLUDE",
    "LIB",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "USERPROFILE",
    "VCINSTALLDIR",
    "VCTOOLSINSTALLDIR",
    "VSINSTALLDIR",
    "WINDIR",
    "WINDOWSSDKDIR",
    "WINDOWSSDKLIBVERSION",
];

const UNIX_NULL: &str = "/dev/null";

/// A file with no ending cannot be started, and is often a script for bash beside the real program.
pub fn program_endings(name: &[u8]) -> Vec<String> {
    let listed = std::env::var("PATHEXT").unwrap_or(".com;.exe;.bat;.cmd".into()).to_ascii_lowercase();
    let own = name.to_path_lossy().extension().map(|_| String::new());
    listed.split(';').filter(|ending| !ending.is_empty()).map(String::from).chain(own).collect()
}

pub fn program_name(path: &[u8]) -> &[u8] {
    let file = path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or(path);
    let name = file.rsplit_once_str(".").filter(|(_, ending)| ending.eq_ignore_ascii_case(b"exe"));
    let name = name.map_or(file, |(stem, _)| stem);
    // lit writes the paths of the tools that it finds in small letters.
    if name != path && name.eq_ignore_ascii_case(b"FileCheck") { b"FileCheck" } else { name }
}

pub fn variable_key(environment: &Environment, name: &[u8]) -> BString {
    environment.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned().unwrap_or(name.into())
}

#[expect(unsafe_code, reason = "the system's own splitter has no safe interface")]
pub fn split_command(command: &str) -> Option<Vec<String>> {
    // The first word has rules of its own, and a response file has no such word.
    let wide: Vec<u16> = format!("x {}\0", command.replace('\n', " ")).encode_utf16().collect();
    let mut count = 0;
    // SAFETY: the result has `count` strings that end in a zero, and is freed once they are copied.
    unsafe {
        let words = std::ptr::NonNull::new(CommandLineToArgvW(wide.as_ptr(), &raw mut count))?;
        let word = |index| {
            let start = words.add(index).read();
            String::from_utf16_lossy(std::slice::from_raw_parts(
                start,
                (0..).take_while(|&at| *start.add(at) != 0).count(),
            ))
        };
        let copied = (1..count as usize).map(word).collect();
        LocalFree(words.as_ptr().cast());
        Some(copied)
    }
}

/// One argument, as the C runtime reads it back. MSYS tools also act on `[` and `;` unless they are quoted.
pub(super) fn quoted(word: &str) -> String {
    if !word.is_empty() && !word.contains([' ', '\t', '"', '[', ';']) {
        return word.into();
    }
    let doubled = |part: &str| [part, &part[part.trim_end_matches('\\').len()..]].concat();
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}

pub fn redirected_file(folder: &Path, name: &[u8]) -> PathBuf {
    match name {
        _ if name == UNIX_NULL.as_bytes() => NULL_DEVICE.into(),
        b"/dev/tty" => "CON".into(),
        _ => folder.join(name.to_path_lossy()),
    }
}

/// `NUL` would not do, since tools rename and map their files.
pub fn replace_null_device(words: &mut [BString]) -> io::Result<Vec<tempfile::TempPath>> {
    let replace = |word: &mut BString| {
        let file = tempfile::NamedTempFile::new()?.into_temp_path();
        *word = word.replace(UNIX_NULL, file.as_os_str().as_encoded_bytes()).into();
        Ok(file)
    };
    words.iter_mut().filter(|word| word.contains_str(UNIX_NULL)).map(replace).collect()
}

#[cfg(test)]
#[test]
fn a_quoted_argument_is_read_back_whole() {
    for word in ["", "a", "a b", r"a\b", r"a b\", r#"a\"b"#, r#"""#, r#"\\" \\"#, "[a];"] {
        assert_eq!(split_command(&format!("x {}", quoted(word))).unwrap(), ["x", word]);
    }
}
