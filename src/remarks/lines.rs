//! Numbered lines from a stream, with one line of lookahead and bounded memory.

use std::io::{BufRead, Read};

use super::read::Damage;
use crate::limits;

pub struct Lines<'a> {
    input: &'a mut dyn BufRead,
    bytes: Vec<u8>,
    current: String,
    /// The number of the current line, from 1.
    pub number: usize,
    at_end: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Result<Self, Damage> {
        let mut lines = Self { input, bytes: Vec::new(), current: String::new(), number: 0, at_end: false };
        lines.advance()?;
        if let Some(rest) = lines.current.strip_prefix('\u{feff}') {
            lines.current = rest.to_owned();
        }
        Ok(lines)
    }

    /// The current line without its line end, or `None` past the last.
    pub fn peek(&self) -> Option<&str> {
        (!self.at_end).then_some(&self.current)
    }

    pub fn advance(&mut self) -> Result<(), Damage> {
        self.bytes.clear();
        self.number += 1;
        let mut bounded = self.input.take(limits::RECORD_BYTES as u64 + 1);
        self.at_end = bounded.read_until(b'\n', &mut self.bytes).map_err(|error| self.damage(error.to_string()))? == 0;
        if self.bytes.len() > limits::RECORD_BYTES {
            return Err(self.damage(format!("a line is longer than the limit of {} MiB", limits::RECORD_BYTES >> 20)));
        }
        let line = self.bytes.strip_suffix(b"\n").unwrap_or(&self.bytes);
        self.current.clear();
        self.current.push_str(&String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)));
        if !line.is_ascii() && has_pasted_blanks(&self.current) {
            self.current = self.current.replace('\u{a0}', " ");
        }
        Ok(())
    }

    /// Moves the current line into `line`, and advances.
    pub fn take(&mut self, line: &mut String) -> Result<(), Damage> {
        std::mem::swap(line, &mut self.current);
        self.advance()
    }

    pub fn damage(&self, cause: impl Into<String>) -> Damage {
        Damage::on_line(self.number, cause)
    }
}

/// Text copied from a web page has non-breaking spaces for its separators. One inside a file's name is meant.
fn has_pasted_blanks(line: &str) -> bool {
    line.match_indices('\u{a0}').any(|(at, _)| at == 0 || line[..at].ends_with([':', ' ', '-']))
}
