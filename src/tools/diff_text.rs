//! How `diff` shows two texts that differ: in context form, or in unified form.

use std::io::{self, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, DiffTag};

pub struct Layout {
    pub is_unified: bool,
    /// How many equal lines to show around each change.
    pub context: usize,
}

impl Layout {
    pub fn write(&self, names: [&str; 2], texts: [&[u8]; 2], out: &mut dyn Write) -> io::Result<()> {
        let lines = texts.map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let deadline = Some(Instant::now() + Duration::from_secs(1));
        let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &lines[0], &lines[1], deadline);
        let leads = if self.is_unified { ["---", "+++"] } else { ["***", "---"] };
        write!(out, "{} {}\n{} {}\n", leads[0], names[0], leads[1], names[1])?;
        for hunk in similar::group_diff_ops(operations, self.context) {
            let range = |operation: &DiffOp, side: usize| [operation.old_range(), operation.new_range()][side].clone();
            let span = |side: usize| range(&hunk[0], side).start..range(&hunk[hunk.len() - 1], side).end;
            let put = |out: &mut dyn Write, mark: &str, operation: &DiffOp, side: usize| {
                lines[side][range(operation, side)]
                    .iter()
                    .try_for_each(|line| out.write_all(&[mark.as_bytes(), &shown(line)].concat()))
            };
            if self.is_unified {
                writeln!(out, "@@ -{} +{} @@", self.numbers(span(0)), self.numbers(span(1)))?;
                for operation in &hunk {
                    match operation.tag() {
                        DiffTag::Equal => put(out, " ", operation, 0)?,
                        _ => put(out, "-", operation, 0).and_then(|()| put(out, "+", operation, 1))?,
                    }
                }
                continue;
            }
            writeln!(out, "***************")?;
            for (side, mark, end) in [(0, "- ", "****"), (1, "+ ", "----")] {
                writeln!(out, "{} {} {end}", leads[side], self.numbers(span(side)))?;
                let is_changed = hunk
                    .iter()
                    .any(|operation| operation.tag() != DiffTag::Equal && !range(operation, side).is_empty());
                for operation in hunk.iter().filter(|_| is_changed) {
                    let mark = match operation.tag() {
                        DiffTag::Equal => "  ",
                        DiffTag::Replace => "! ",
                        _ => mark,
                    };
                    put(out, mark, operation, side)?;
                }
            }
        }
        Ok(())
    }

    fn numbers(&self, lines: Range<usize>) -> String {
        match (lines.len(), self.is_unified) {
            (0, true) => format!("{},0", lines.start),
            (0 | 1, _) => lines.end.to_string(),
            (length, true) => format!("{},{length}", lines.start + 1),
            (_, false) => format!("{},{}", lines.start + 1, lines.end),
        }
    }
}

/// Bytes that are not UTF-8 are written as `\xNN`.
fn shown(line: &[u8]) -> Vec<u8> {
    let chunks = ByteSlice::utf8_chunks(line);
    chunks.flat_map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()).into_bytes()).collect()
}
