//! Keeps references to the file's own lines pointing at the same text when an edit adds or removes lines.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

use super::edits::{Change, Document, byte_regex};

/// Makes the changes. Returns the new text, and the distances by which lines moved.
pub fn apply_and_renumber<'c>(
    document: &Document,
    changes: impl Iterator<Item = &'c Change>,
) -> (Vec<u8>, BTreeSet<i64>) {
    let mut lines = document.edited_lines(changes);
    let kept: Vec<(i64, i64)> = lines
        .iter()
        .zip(1..)
        .filter(|(line, _)| !line.is_inserted)
        .map(|(line, new)| (line.origin as i64, new))
        .collect();
    let shifts: BTreeSet<i64> = kept.iter().map(|(old, new)| new - old).filter(|&shift| shift != 0).collect();
    if shifts.is_empty() {
        return (document.join(&lines), shifts);
    }
    let moved = |line: i64| match kept.get(kept.partition_point(|&(old, _)| old < line)) {
        Some((old, new)) if line > 0 => line + new - old,
        _ => line,
    };
    let name = regex::escape(&document.file_name().to_str_lossy());
    let relative = r"@LINE *|%\(line *|expected-[a-z-]+ *@";
    let absolute = format!(r"[\w./-]*\b{name}(?::|'?, +Line: +)|\{{REMARK\}}:.*\bline[<>!]?=?|expected-[a-z-]+@");
    let Ok(reference) = Regex::new(&format!("({relative})([+-] *[0-9]{{1,9}})|({absolute})([0-9]{{1,9}})")) else {
        return (document.join(&lines), shifts);
    };
    // The program may name its own lines too, as in a string, and is never edited.
    let instruction = byte_regex(r"\b[A-Z][A-Za-z0-9_-]*(?:\{[A-Z, ]+\})?:|\bexpected-[a-z-]+");
    for (line, number) in lines.iter_mut().zip(1..) {
        let Some(start) = instruction.find(&line.text).map(|found| found.start()) else { continue };
        let renumber = |found: &Captures| {
            let (lead, written) =
                found.get(1).zip(found.get(2)).or(found.get(3).zip(found.get(4))).expect("one alternative matched");
            let value: i64 = written.as_bytes().replace(" ", "").to_str_lossy().parse().unwrap_or(0);
            let (new_value, sign) = if found.get(1).is_some() {
                (moved(line.origin as i64 + value) - number, true)
            } else {
                (moved(value), false)
            };
            let text = if sign { format!("{new_value:+}") } else { new_value.to_string() };
            let folder =
                lead.as_bytes().rsplit_once_str("/").map(|(folder, _)| folder.trim_start_with(|c| "./".contains(c)));
            let is_other_file =
                folder.is_some_and(|folder| !document.path.with_file_name("").ends_with(folder.to_path_lossy()));
            if new_value == value || (is_other_file && !lead.as_bytes().contains_str("REMARK")) {
                found[0].to_vec()
            } else {
                [lead.as_bytes(), text.as_bytes()].concat()
            }
        };
        line.text = [&line.text[..start], &reference.replace_all(&line.text[start..], renumber)].concat();
    }
    (document.join(&lines), shifts)
}
