//! Output in LLVM's colours and in the layout of its diagnostics.

use std::io::Write;
use std::ops::Range;

use crate::check::source::Source;

/// The escape sequences are LLVM's own, since tests match on them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Colour(&'static str);

impl Colour {
    pub const RESET: Self = Self("\x1b[0m");
    pub const BOLD: Self = Self("\x1b[1m");
    pub const BLACK: Self = Self("\x1b[0;1;30m");
    pub const RED: Self = Self("\x1b[0;1;31m");
    pub const GREEN: Self = Self("\x1b[0;1;32m");
    pub const BLUE: Self = Self("\x1b[0;1;34m");
    pub const MAGENTA: Self = Self("\x1b[0;1;35m");
    pub const CYAN: Self = Self("\x1b[0;1;36m");
    pub const ON_CYAN: Self = Self("\x1b[0;1;46m");
}

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Remark,
    Note,
}

/// Writes and ignores errors: a closed pipe must not change the verdict.
pub struct Printer<'w> {
    pub out: &'w mut dyn Write,
    pub coloured: bool,
}

const TAB_STOP: usize = 8;

impl Printer<'_> {
    pub fn put(&mut self, text: impl AsRef<[u8]>) {
        _ = self.out.write_all(text.as_ref());
    }

    pub fn line(&mut self, text: impl AsRef<[u8]>) {
        self.put(text);
        self.put("\n");
    }

    pub fn switch(&mut self, colour: Colour) {
        if self.coloured {
            self.put(colour.0);
        }
    }

    pub fn paint(&mut self, colour: Colour, text: impl AsRef<[u8]>) {
        self.switch(colour);
        self.put(text);
        self.switch(Colour::RESET);
    }

    /// `FILE:LINE:COLUMN: severity: message`, then the line, with a caret at the start of `range` and the rest underlined.
    pub fn diagnostic(&mut self, source: &Source, range: Range<usize>, severity: Severity, message: impl AsRef<[u8]>) {
        let place = format!(":{}:{}: ", source.line(range.start), source.column(range.start));
        self.paint(Colour::BOLD, [&source.name, place.as_bytes()].concat());
        match severity {
            Severity::Error => self.paint(Colour::RED, "error: "),
            Severity::Remark => self.paint(Colour::BLUE, "remark: "),
            Severity::Note => self.paint(Colour::BLACK, "note: "),
        }
        self.paint(Colour::BOLD, [message.as_ref(), b"\n"].concat());
        let span = source.visual_line(range.start);
        let text = &source.text[span.clone()];
        self.line(expand_tabs(text, text, |_| b' '));
        // Columns mean nothing beside multi-byte characters.
        if text.is_ascii() {
            let mut marks = vec![b' '; range.start - span.start];
            marks.push(b'^');
            marks.resize(marks.len().max(range.end.min(span.end) - span.start), b'~');
            self.paint(Colour::GREEN, [&expand_tabs(&marks, text, |mark| mark), &b"\n"[..]].concat());
        }
    }
}

/// Widens each byte of `row` that lines up with a tab in `text`.
fn expand_tabs(row: &[u8], text: &[u8], filler: impl Fn(u8) -> u8) -> Vec<u8> {
    if !text.contains(&b'\t') {
        return row.to_vec();
    }
    let mut out = Vec::with_capacity(row.len());
    for (index, &byte) in row.iter().enumerate() {
        match text.get(index) {
            Some(b'\t') => out.resize((out.len() + 1).next_multiple_of(TAB_STOP), filler(byte)),
            _ => out.push(byte),
        }
    }
    out
}
