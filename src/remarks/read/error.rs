//! Why an input could not be read as remarks.

use std::{fmt, io};

use crate::limits;

pub const LONE_CARRIAGE_RETURN: &str = "its lines end in a lone carriage return; save it with LF or CRLF";

/// What is wrong with an input, and where in it.
#[derive(Debug)]
pub struct FormatError {
    position: String,
    cause: String,
}

impl FormatError {
    pub fn on_line(line: usize, cause: impl Into<String>) -> Self {
        Self { position: format!(":{line}"), cause: cause.into() }
    }

    pub fn at_byte(byte: usize, cause: impl Into<String>) -> Self {
        Self { position: format!(": byte {byte}"), cause: cause.into() }
    }

    pub fn whole(cause: impl fmt::Display) -> Self {
        Self { position: String::new(), cause: cause.to_string() }
    }

    pub fn unreadable(error: io::Error) -> Self {
        Self::whole(crate::shortage::noted(error))
    }

    pub fn record_too_large(line: usize) -> Self {
        Self::on_line(line, format!("a record is larger than the limit of {} MiB", limits::RECORD_BYTES >> 20))
    }

    pub fn in_input(self, name: impl fmt::Display) -> ReadError {
        ReadError(format!("{name}{}: {}", self.position, self.cause))
    }
}

/// `FILE:LINE: cause`.
#[derive(Debug)]
pub struct ReadError(pub(super) String);

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ReadError {}
