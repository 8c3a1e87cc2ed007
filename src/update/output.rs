//! A recorded input as lines, and as the pieces that checks are paired with: YAML records, and lines outside them.

use std::ops::Range;

use bstr::ByteSlice;

use super::align::Words;
use super::meaning::Meaning;
use crate::check::Source;
use crate::check::pattern::template::words;
use crate::check::syntax::cursor::is_blank;
use crate::tools::filecheck::Recording;

pub const RECORD_START: &[u8] = b"--- !";
pub const RECORD_END: &[u8] = b"...";

pub struct OutputLine<'a> {
    pub raw: &'a [u8],
    /// As FileCheck sees it.
    pub text: Vec<u8>,
    pub wording: Words,
    /// Source that the compiler echoed is never what a reworded check was about.
    pub is_echo: bool,
}

impl OutputLine<'_> {
    pub fn indent(&self) -> isize {
        self.raw.iter().take_while(|&&byte| is_blank(byte)).count().cast_signed()
    }

    pub fn shown(&self) -> String {
        self.text.trim_ascii().to_str_lossy().into()
    }
}

pub fn lines(recording: &Recording) -> Vec<OutputLine<'_>> {
    let raws: Vec<&[u8]> = recording.input.bytes.lines().collect();
    let line = |(index, &raw): (usize, &&'_ [u8])| {
        let text = Source::normalized("", raw.into(), &recording.options).text;
        let follows_remark = index > 0 && raws[index - 1].contains_str("remark: ");
        let is_echo = follows_remark
            && crate::remarks::is_echoed_source(
                &raw.to_str_lossy(),
                raws.get(index + 1).map(|next| next.to_str_lossy()).as_deref(),
            );
        OutputLine { raw: raws[index], wording: Words::new(words(&text), Meaning::of(&text)), text, is_echo }
    };
    raws.iter().enumerate().map(line).collect()
}

pub struct Section {
    pub lines: Range<usize>,
    /// Set for a record.
    pub record: Option<Words>,
}

/// Without `with_records`, each line is a piece.
pub fn pieces(lines: &[OutputLine], with_records: bool) -> Vec<Section> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let is_record = with_records && lines[start].text.starts_with(RECORD_START);
        let length = lines[start..]
            .iter()
            .take_while(|_| is_record)
            .position(|line| line.text == RECORD_END)
            .map(|last| last + 1);
        let range = start..start + length.unwrap_or(1);
        let text = length.map(|_| bstr::join("\n", lines[range.clone()].iter().map(|line| &line.text)));
        start = range.end;
        pieces.push(Section { lines: range, record: text.map(|text| Words::new(words(&text), Meaning::of(&text))) });
    }
    pieces
}
