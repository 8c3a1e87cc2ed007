//! A call's input as lines, with an index that finds the few lines a check could be about.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::meaning::{Meaning, Words};
use crate::check::pattern::template::words;
use crate::check::{Input, word_hash};
use crate::remarks::Record;

pub const RECORD_START: &[u8] = b"--- !";
pub const RECORD_END: &[u8] = b"...";

pub struct OutputLine<'a> {
    /// As it was printed, and as FileCheck sees it.
    pub raw: &'a [u8],
    pub text: &'a [u8],
    /// Where `text` is in the input.
    pub range: Range<usize>,
    /// The remark that starts here, if the call has `{REMARK}` checks, and where it is in the input.
    pub record: Option<(&'a Record, Range<usize>)>,
    /// Source that the compiler echoed is never what a reworded check was about.
    pub is_echo: bool,
    wording: OnceCell<Words>,
}

impl OutputLine<'_> {
    pub fn wording(&self) -> &Words {
        self.wording.get_or_init(|| Words::new(words(self.text), Meaning::of(self.text)))
    }

    pub fn indent(&self) -> isize {
        (self.raw.len() - self.raw.trim_ascii_start().len()).cast_signed()
    }

    pub fn shown(&self) -> String {
        self.text.trim_ascii().to_str_lossy().into()
    }
}

pub struct Output<'a> {
    pub lines: Vec<OutputLine<'a>>,
    /// For each word, the lines that have it.
    index: HashMap<u64, Vec<usize>>,
}

impl<'a> Output<'a> {
    /// `raw` is the input before its blanks were squeezed.
    pub fn new(input: &'a Input, raw: &'a [u8]) -> Self {
        let texts: Vec<&[u8]> = input.source.text.lines().collect();
        let raws =
            Some(raw.lines().collect::<Vec<_>>()).filter(|raws| raws.len() == texts.len()).unwrap_or(texts.clone());
        let mut output = Self { lines: Vec::new(), index: HashMap::default() };
        for (number, (&text, &start)) in texts.iter().zip(input.source.line_starts()).enumerate() {
            let starting = input.records_in(&(start..start + text.len() + 1)).next();
            let record = starting.map(|index| (&input.records[index], input.spans[index].clone()));
            let next = raws.get(number + 1).map(|next| next.to_str_lossy());
            let is_echo = number > 0
                && texts[number - 1].contains_str("remark: ")
                && crate::remarks::is_echoed_source(&raws[number].to_str_lossy(), next.as_deref());
            let described = record.as_ref().map(|(record, _)| record.to_string()).unwrap_or_default();
            for key in keys(text).chain(words(described.as_bytes()).map(word_hash)) {
                let lines = output.index.entry(key).or_default();
                lines.extend((lines.last() != Some(&number)).then_some(number));
            }
            let range = start..start + text.len();
            output.lines.push(OutputLine { raw: raws[number], text, range, record, is_echo, wording: OnceCell::new() });
        }
        output
    }

    /// The line that holds an offset of the input.
    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.range.start <= offset).saturating_sub(1)
    }

    /// Where a line starts, or the input ends.
    pub fn start_of(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.lines.last().map_or(0, |last| last.range.end), |line| line.range.start)
    }

    /// About `count` lines of `range`, in order: those with the rarest of a pattern's words, nearest to `middle`.
    pub fn likely_lines(&self, pattern: &[u8], range: Range<usize>, middle: usize, count: usize) -> Vec<usize> {
        if range.len() <= count {
            return range.collect();
        }
        let within = |lines: &'_ Vec<usize>| {
            lines.partition_point(|&n| n < range.start)..lines.partition_point(|&n| n < range.end)
        };
        let mut lists: Vec<&[usize]> =
            keys(pattern).filter_map(|key| self.index.get(&key)).map(|lines| &lines[within(lines)]).collect();
        lists.sort_by_key(|lines| lines.len());
        let mut found = Vec::new();
        for lines in lists {
            let wanted = (count - found.len()).min(lines.len());
            let start = lines.partition_point(|&n| n < middle).saturating_sub(wanted / 2).min(lines.len() - wanted);
            found.extend(&lines[start..start + wanted]);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The YAML record that starts at a line.
    pub fn record_from(&self, start: usize) -> Range<usize> {
        let length = self.lines[start..].iter().position(|line| line.text == RECORD_END).map_or(1, |last| last + 1);
        start..start + length
    }
}

/// A text's words, or the whole of one that has none.
fn keys(text: &[u8]) -> impl Iterator<Item = u64> {
    words(text).chain(words(text).next().is_none().then(|| text.trim_ascii())).map(word_hash)
}
