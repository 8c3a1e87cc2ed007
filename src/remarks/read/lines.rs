//! Numbered lines from a stream, with one line of lookahead and bounded memory.

use std::io::{BufRead, Read};

use bstr::ByteSlice;

use super::error::FormatError;
use super::log;
use crate::files::without_bom;
use crate::limits;

pub struct Lines<'a> {
    input: &'a mut dyn BufRead,
    bytes: Vec<u8>,
    current: String,
    /// The number of the current line, from 1.
    pub number: usize,
    at_end: bool,
    /// Whether the current line had a log's prefix, and whether to look for one on the next.
    had_prefix: bool,
    strips_prefix: bool,
    /// Bytes since the last remark.
    pub idle_bytes: u64,
}

impl<'a> Lines<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Result<Self, FormatError> {
        let mut lines = Self {
            input,
            bytes: Vec::new(),
            current: String::new(),
            number: 0,
            at_end: false,
            had_prefix: false,
            strips_prefix: true,
            idle_bytes: 0,
        };
        lines.advance().map(|()| lines)
    }

    /// A YAML record with no prefix on its first line has none on the others, whatever they look like.
    pub fn expect_this_prefix(&mut self) {
        self.strips_prefix = self.had_prefix;
    }

    pub fn expect_any_prefix(&mut self) {
        self.strips_prefix = true;
    }

    /// The current line without its line end, or `None` past the last.
    pub fn peek(&self) -> Option<&str> {
        (!self.at_end).then_some(&self.current)
    }

    pub fn advance(&mut self) -> Result<(), FormatError> {
        self.bytes.clear();
        self.number += 1;
        let mut bounded = self.input.take(limits::RECORD_BYTES as u64 + 1);
        self.at_end = bounded.read_until(b'\n', &mut self.bytes).map_err(FormatError::unreadable)? == 0;
        if self.bytes.len() > limits::RECORD_BYTES {
            return Err(
                self.malformed(format!("a line is longer than the limit of {} MiB", limits::RECORD_BYTES >> 20))
            );
        }
        self.idle_bytes += self.bytes.len() as u64;
        if self.idle_bytes > limits::INPUT_BYTES {
            return Err(self.malformed(format!("no remark within the limit of {} GiB", limits::INPUT_BYTES >> 30)));
        }
        let line = without_bom(self.bytes.strip_suffix(b"\n").unwrap_or(&self.bytes));
        self.current.clear();
        line.strip_suffix(b"\r").unwrap_or(line).to_str_lossy_into(&mut self.current);
        if !line.is_ascii() && has_pasted_blanks(&self.current) {
            self.current = self.current.replace('\u{a0}', " ");
        }
        if self.strips_prefix {
            self.had_prefix = log::undress(&mut self.current);
        }
        Ok(())
    }

    /// Moves the current line into `line`, and advances.
    pub fn take(&mut self, line: &mut String) -> Result<(), FormatError> {
        std::mem::swap(line, &mut self.current);
        self.advance()
    }

    pub fn malformed(&self, cause: impl Into<String>) -> FormatError {
        FormatError::on_line(self.number, cause)
    }
}

/// Text copied from a web page has non-breaking spaces for its separators. One inside a file's name is meant.
fn has_pasted_blanks(line: &str) -> bool {
    line.match_indices('\u{a0}').any(|(at, _)| at == 0 || line[..at].ends_with([':', ' ', '-']))
}
