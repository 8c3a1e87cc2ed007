//! Reads remarks from a stream or a file, telling the format from the content.

mod bits;
mod bitstream;
mod error;
mod folders;
mod lines;
mod log;
mod mach_o;
mod mlir;
mod sequence;
mod text;
mod yaml;
mod yaml_scalar;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use self::error::LONE_CARRIAGE_RETURN;
pub use self::error::{FormatError, ReadError};
pub use self::folders::RemarkFiles;
use self::folders::starts_as_remarks;
use self::lines::Lines;
use self::text::TextReader;
pub use self::text::is_echoed_source;
use self::yaml::YamlReader;
use super::record::{Record, Visitor};
use crate::files::{self, without_bom};

/// How a baseline file starts.
pub const BASELINE_TITLE: &str = "# remarklit baseline ";

pub fn is_baseline(start: &[u8]) -> bool {
    without_bom(start).starts_with(BASELINE_TITLE.as_bytes())
}

/// Whether an input that starts with `bytes` has no lines for its records to point at.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(bitstream::MAGIC) || bytes.starts_with(mach_o::MAGIC)
}

/// Whether a file that starts with `head` is one of remarks.
pub fn has_remarks(mut head: &[u8]) -> bool {
    let mut found = starts_as_remarks(head);
    // A page of ours quotes remarks.
    if !head.starts_with(b"<") {
        _ = read(None, &mut head, &mut |_| found = true);
    }
    found
}

/// `-` is standard input.
pub fn read_file(file: &Path, visit: &mut Visitor) -> Result<(), ReadError> {
    if file == "-" {
        return read_stream("<stdin>", None, &mut io::stdin(), visit);
    }
    let name = file.display().to_string();
    let mut input = File::open(file).map_err(|error| FormatError::unreadable(error).in_input(&name))?;
    read_stream(&name, Some(file), &mut input, visit)
}

/// Calls `visit` on each record. `path` is where the stream is stored, if a file beside it may be needed.
pub fn read_stream(
    name: &str,
    path: Option<&Path>,
    input: &mut dyn Read,
    visit: &mut Visitor,
) -> Result<(), ReadError> {
    read(path, input, visit).map_err(|malformed| malformed.in_input(name))
}

fn read(path: Option<&Path>, input: &mut dyn Read, visit: &mut Visitor) -> Result<(), FormatError> {
    let mut head = Vec::new();
    input.take(512).read_to_end(&mut head).map_err(FormatError::unreadable)?;
    if let Some(cause) = unreadable_format(&head) {
        return Err(FormatError::whole(cause));
    }
    let mut whole = head.as_slice().chain(input);
    if is_binary(&head) {
        let bytes = files::read_all(&mut whole).map_err(FormatError::unreadable)?;
        let stream = if head.starts_with(mach_o::MAGIC) { mach_o::remark_section(&bytes)? } else { &bytes };
        return bitstream::read(stream, path, visit);
    }
    read_lines(&mut BufReader::with_capacity(64 << 10, whole), visit)
}

fn unreadable_format(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        _ if is_binary(head) => return None,
        [0x1f, 0x8b, ..] => "compressed data; for gcc, use -fopt-info in place of its JSON record",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16 text; save it as UTF-8",
        _ if head.starts_with(b"REMARKS\0") => yaml::STRING_TABLE,
        _ if head.starts_with(b"--- !") && head.contains(&b'\r') && !head.contains(&b'\n') => LONE_CARRIAGE_RETURN,
        _ if is_baseline(head) => "this is a baseline, which only `remarklit diff` reads, as the file OLD",
        _ if head.contains(&0) => "binary data that is not a remark bitstream",
        _ => return None,
    })
}

/// YAML records may sit among other output, as with `-pass-remarks-output=-`, so the two readers take turns.
fn read_lines(input: &mut dyn BufRead, visit: &mut Visitor) -> Result<(), FormatError> {
    let mut lines = Lines::new(input)?;
    let (mut record, mut yaml, mut text) = (Record::default(), YamlReader::default(), TextReader::default());
    while let Some(line) = lines.peek() {
        if yaml::starts_record(line) {
            text.sequence.flush(visit);
            yaml.read(&mut lines, &mut record)?;
            lines.idle_bytes = 0;
            visit(&record);
        } else if yaml.is_stray(line) {
            return Err(lines.malformed("this line is outside any record; the file is torn or damaged"));
        } else {
            text.read(&mut lines, &mut record, visit)?;
        }
    }
    text.sequence.flush(visit);
    Ok(())
}
