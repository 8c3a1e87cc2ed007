//! What a process starts with, and how it ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use bstr::BString;

pub type Environment = BTreeMap<BString, BString>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    AddressSpace,
    Stack,
    Descriptors,
    FileSize,
    CoreSize,
}

/// What `umask` and `ulimit` set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub umask: Option<u16>,
    /// `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub path: &'a Path,
    /// The program's name, then its arguments.
    pub words: &'a [BString],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no such limits"))]
    pub limits: &'a Limits,
    pub streams: [&'a File; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    /// By a signal, or on Windows by an exception.
    Killed(i32),
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);

    pub fn succeeded(self) -> bool {
        self == Self::SUCCESS
    }

    /// As lit reports it: negative for a signal.
    pub fn code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::Killed(signal) if signal > 0 => -signal,
            Self::Killed(exception) => exception,
        }
    }
}

/// How a redirection opens its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Overwrite,
    Append,
}
