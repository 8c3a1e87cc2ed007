//! A file's new text, and how it is saved.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use bstr::ByteSlice;

pub struct Rewrite {
    pub file: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// The distances by which its lines move.
    pub shifts: BTreeSet<i64>,
}

impl Rewrite {
    pub fn diff(&self, name: &str) -> String {
        let (old, new) = (self.old.to_str_lossy(), self.new.to_str_lossy());
        similar::TextDiff::from_lines(&*old, &*new).unified_diff().context_radius(1).header(name, name).to_string()
    }

    /// Refuses a file that has changed since the edits were planned.
    pub fn save(&self) -> io::Result<()> {
        if std::fs::read(&self.file)? != self.old {
            return Err(io::Error::other("it changed after the test ran"));
        }
        if self.file.metadata()?.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        crate::os::replace_file(&self.file, &self.new)
    }
}
