//! `split-file`: writes each part of a file that starts with `;--- NAME` or `//--- NAME` to a file of that name.

use std::fs;
use std::ops::Range;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::text::ToolResult;
use crate::shell::Call;

pub struct Part<'a> {
    pub name: &'a [u8],
    /// Where its text is.
    pub range: Range<usize>,
    separator: &'a [u8],
    line: usize,
}

pub fn parts(text: &[u8]) -> Vec<Part<'_>> {
    let (mut parts, mut end) = (Vec::<Part>::new(), 0);
    for (whole, line) in text.lines_with_terminator().zip(1..) {
        end += whole.len();
        let separator = whole.lines().next().unwrap_or_default();
        let rest = separator.get(if separator.starts_with(b"//") { 2 } else { 1 }..).unwrap_or_default();
        match rest.strip_prefix(b"--- ") {
            Some(name) => parts.push(Part { name, range: end..end, separator, line }),
            None => parts.last_mut().into_iter().for_each(|part| part.range.end = end),
        }
    }
    parts
}

/// The first fault in the separators, after its line's number.
fn malformed(parts: &[Part]) -> Option<String> {
    let mut names = foldhash::HashSet::default();
    parts.iter().find_map(|&Part { name, separator, line, .. }| {
        let complaint = if name.is_empty() {
            "empty part name".to_owned()
        } else if name != name.trim_ascii() {
            "part name cannot have leading or trailing space".to_owned()
        } else {
            (!names.insert(name)).then(|| format!("'{}' occurs more than once", separator.as_bstr()))?
        };
        Some(format!("{line}: error: {complaint}"))
    })
}

/// Whether a call splits a well-formed file into a folder.
pub fn is_ordinary(words: &[BString], folder: &Path) -> bool {
    let operands: Vec<_> =
        words[1..].iter().filter(|word| !word.starts_with(b"-") || !word.ends_with(b"-leading-lines")).collect();
    let [input, output] = operands[..] else { return false };
    let [input, output] = [input, output].map(|name| folder.join(name.to_path_lossy()));
    let is_well_formed =
        |text: Vec<u8>| Some(parts(&text)).is_some_and(|parts| !parts.is_empty() && malformed(&parts).is_none());
    operands.iter().all(|word| !word.starts_with(b"-"))
        && (output.is_dir() || !output.exists())
        && input.is_file()
        && fs::read(input).is_ok_and(is_well_formed)
}

pub fn run(call: &mut Call) -> ToolResult {
    let (mut keep_line_numbers, mut operands) = (false, Vec::new());
    for word in &call.words[1..] {
        match word.trim_start_with(|c| c == '-') {
            _ if word == "-" || !word.starts_with(b"-") => operands.push(word),
            b"leading-lines" => keep_line_numbers = true,
            b"no-leading-lines" => keep_line_numbers = false,
            _ => return Err(format!("split-file: Unknown command line argument '{word}'.").into()),
        }
    }
    let [input, output] = operands[..] else {
        return Err("split-file: error: expected an input file and an output directory".into());
    };
    let text = call.read(input).map_err(|error| format!("split-file: error: {input}: {error}"))?;

    let parts = parts(&text);
    let line_end: &[u8] =
        if text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    if let Some(complaint) = malformed(&parts) {
        return Err(format!("{input}:{complaint}").into());
    }
    if parts.is_empty() {
        return Err(format!("split-file: error: {input}: no part separator was found").into());
    }
    let folder = call.path(output);
    if folder.is_file() {
        fs::remove_file(&folder)?;
    }
    for Part { name, line, range, .. } in parts {
        let content = [&line_end.repeat(if keep_line_numbers { line } else { 0 }), &text[range]].concat();
        let path = folder.join(name.trim_start_with(|c| c == '/').to_path_lossy());
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| fs::write(&path, content));
        written
            .map_err(crate::shortage::noted)
            .map_err(|error| format!("split-file: error: {}: {error}", path.display()))?;
    }
    Ok(0)
}
