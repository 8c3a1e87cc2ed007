//! An error in a check file or a definition.

use bstr::BString;

#[derive(Clone, Debug)]
pub struct CheckError<'a> {
    /// A slice of one of the [`super::source::Sources`].
    pub at: Option<&'a [u8]>,
    pub message: BString,
    /// LLVM follows errors about variables and expressions with an empty line.
    pub spaced: bool,
    /// LLVM exits with 1, not 2, on one syntax error.
    pub exit_status: u8,
}

impl<'a> CheckError<'a> {
    pub fn new(at: &'a [u8], message: impl Into<BString>) -> Self {
        Self { at: Some(at), ..Self::unplaced(message) }
    }

    pub fn spaced(at: &'a [u8], message: impl Into<BString>) -> Self {
        Self { spaced: true, ..Self::new(at, message) }
    }

    pub fn unplaced(message: impl Into<BString>) -> Self {
        Self { at: None, message: message.into(), spaced: false, exit_status: 2 }
    }
}

/// `before`, then `name` in single quotes, then `after`. Names keep their bytes, valid UTF-8 or not.
pub fn quoting(before: &str, name: &[u8], after: &str) -> Vec<u8> {
    [before.as_bytes(), b"'", name, b"'", after.as_bytes()].concat()
}
