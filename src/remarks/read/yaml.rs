//! LLVM's and MLIR's YAML remarks: documents from `--- !Kind` to `...`.
//!
//! Only the layout that LLVM's writer produces is accepted, and anything else inside a record is an error.

use super::error::FormatError;
use super::lines::Lines;
use super::yaml_scalar::{flow_scalar, read_scalar};
use crate::limits;
use crate::remarks::record::{Dialect, Kind, Record};
use crate::remarks::wordings::fill_empty_pass;

pub const STRING_TABLE: &str =
    "these are yaml-strtab remarks, whose strings are stored in the object file; write them as yaml or bitstream";

pub fn kind(line: &str) -> Option<Kind> {
    Kind::from_tag(line.strip_prefix("--- !")?.trim_end())
}

pub fn starts_record(line: &str) -> bool {
    kind(line).is_some()
}

#[derive(Default)]
pub struct YamlReader {
    line: String,
    value: String,
    seen_record: bool,
}

impl YamlReader {
    /// Whether a line outside any record is plainly a piece of one.
    pub fn is_stray(&self, line: &str) -> bool {
        let is_key = |key: &str| line.strip_prefix(key).is_some_and(|rest| rest.starts_with("    "));
        ["Pass:", "DebugLoc:", "  - String:"].into_iter().any(is_key)
            || (self.seen_record && (line.starts_with('-') || line == "..."))
    }

    pub fn read(&mut self, lines: &mut Lines, record: &mut Record) -> Result<(), FormatError> {
        self.seen_record = true;
        let first_line = lines.number;
        record.reset(Dialect::Serialized, first_line);
        record.kind = lines.peek().and_then(kind);
        lines.expect_this_prefix();
        lines.advance()?;
        let (mut has_pass, mut has_function) = (false, false);
        loop {
            match lines.peek().map(str::trim_end) {
                Some("...") => break,
                Some(line) if !line.starts_with("---") => {}
                _ => {
                    return Err(FormatError::on_line(first_line, "this record has no closing `...`; the file is torn"));
                }
            }
            if record.size() > limits::RECORD_BYTES {
                return Err(FormatError::record_too_large(first_line));
            }
            has_pass |= lines.peek().is_some_and(|line| line.starts_with("Pass:"));
            has_function |= lines.peek().is_some_and(|line| line.starts_with("Function:"));
            self.field(lines, record)?;
        }
        record.lines.end = lines.number + 1;
        lines.expect_any_prefix();
        lines.advance()?;
        let missing = [("Pass", has_pass), ("Name", record.name().is_some()), ("Function", has_function)];
        if let Some((key, _)) = missing.iter().find(|(_, present)| !present) {
            return Err(FormatError::on_line(first_line, format!("this record has no {key}")));
        }
        if [record.pass(), record.name(), record.function()]
            .iter()
            .all(|field| field.is_some_and(|f| f.parse::<u32>().is_ok()))
        {
            return Err(FormatError::on_line(first_line, STRING_TABLE));
        }
        record.compose_message();
        fill_empty_pass(record);
        Ok(())
    }

    fn field(&mut self, lines: &mut Lines, record: &mut Record) -> Result<(), FormatError> {
        let number = lines.number;
        let damaged = |cause: &str| FormatError::on_line(number, cause);
        lines.take(&mut self.line)?;
        let body = self.line.trim_ascii_start();
        if body.is_empty() || body.starts_with('#') {
            return Ok(());
        }
        let (is_argument, body) = body.strip_prefix("- ").map_or((false, body), |rest| (true, rest.trim_ascii_start()));
        let indent = self.line.len() - body.len();
        let (key, rest) = split_key(body).ok_or_else(|| damaged("expected `Key: value`; the record is damaged"))?;
        if key == "DebugLoc" && rest.starts_with('{') {
            let mut mapping = rest.to_owned();
            while !mapping.trim_end().ends_with('}') && lines.peek().is_some_and(|line| line.starts_with(' ')) {
                mapping.extend([" ", lines.peek().unwrap_or_default().trim_start()]);
                lines.advance()?;
                if mapping.len() > limits::RECORD_BYTES {
                    return Err(FormatError::record_too_large(number));
                }
            }
            let (line, column) = location(&mapping, &mut self.value).ok_or_else(|| damaged("malformed DebugLoc"))?;
            if indent == 0 {
                record.set_location(&self.value, line, column);
            } else {
                record.set_related(&self.value, line, column);
            }
            return Ok(());
        }
        read_scalar(rest, indent, lines, &mut self.value)
            .map_err(|cause| cause.unwrap_or_else(|| damaged("malformed quoted text")))?;
        match key {
            _ if is_argument => record.push_argument(key, &self.value),
            _ if indent > 0 => return Err(damaged("an argument has a second key; the record is damaged")),
            "Pass" if record.pass().is_none() => record.set_pass(&self.value),
            "Name" if record.name().is_none() => record.set_name(&self.value),
            "Function" if record.function().is_none() => record.set_function(&self.value),
            "Hotness" => record.hotness = Some(self.value.parse().map_err(|_| damaged("Hotness is not a number"))?),
            "Args" if matches!(&*self.value, "" | "[]") => {}
            _ => return Err(damaged(&format!("unexpected or repeated key `{key}`; the record is damaged"))),
        }
        Ok(())
    }
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let colon =
        (0..bytes.len()).find(|&at| bytes[at] == b':' && bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace))?;
    Some((text[..colon].trim_matches('\''), text[colon + 1..].trim_ascii()))
}

/// Reads `{ File: F, Line: L, Column: C }`, leaving the file in `file`.
fn location(mapping: &str, file: &mut String) -> Option<(u32, u32)> {
    let mut rest = mapping.trim_end().strip_prefix('{')?.strip_suffix('}')?.trim_ascii();
    let (mut line, mut column, mut has_file) = (None, None, false);
    while !rest.is_empty() {
        let (key, value) = split_key(rest)?;
        if key == "File" {
            (rest, has_file) = (flow_scalar(value, file)?, true);
        } else {
            let digits;
            (digits, rest) = value.split_at(value.find(',').unwrap_or(value.len()));
            let slot = [("Line", &mut line), ("Column", &mut column)].into_iter().find(|(name, _)| *name == key)?.1;
            *slot = digits.trim_ascii().parse().ok();
        }
        rest = rest.trim_ascii_start();
        if !rest.is_empty() {
            rest = rest.strip_prefix(',')?.trim_ascii_start();
        }
    }
    has_file.then_some((line?, column?))
}
