//! A check file's directives, each with the rest of its line.
//!
//! The tree is lossless: every part is a slice of the text that was parsed, and the parts of a line, in order, are the
//! line. So a tool that is given a file as it was saved can edit it and keep every other byte.

use std::ops::Range;

use super::cursor::trim_end;
use super::directives::{Header, Modifier, Scanned, Scanner};
use super::pieces::{PieceKind, WrittenPiece, pieces};
use crate::check::error::CheckError;
use crate::check::options::Options;

/// `LEADER NAME GAP PATTERN TAIL`, such as `// `, `CHECK-NEXT:`, some blanks, the pattern, and trailing blanks.
#[derive(Clone, Debug)]
pub struct CheckLine<'a> {
    /// From 1.
    pub line: usize,
    pub header: Header<'a>,
    pub pattern: &'a [u8],
    text: &'a [u8],
    name_start: usize,
    pattern_range: Range<usize>,
}

pub struct SyntaxTree<'a> {
    /// In file order.
    pub lines: Vec<CheckLine<'a>>,
    /// Each malformed directive name, with the number of directives before it.
    pub errors: Vec<(usize, CheckError<'a>)>,
    /// The text after the last directive or comment.
    pub rest: &'a [u8],
}

impl<'a> SyntaxTree<'a> {
    pub fn parse(text: &'a [u8], options: &Options) -> Self {
        let (mut scanner, mut lines, mut errors) = (Scanner::new(text, options), Vec::new(), Vec::new());
        let offset = |part: &[u8]| part.as_ptr().addr() - text.as_ptr().addr();
        for scanned in &mut scanner {
            match scanned {
                Ok(Scanned { header, text: written, line }) => {
                    let pattern = if options.keeps_outer_blanks() { written } else { trim_end(written) };
                    let pattern_range = offset(pattern)..offset(pattern) + pattern.len();
                    lines.push(CheckLine {
                        line,
                        header,
                        pattern,
                        text,
                        name_start: offset(header.prefix),
                        pattern_range,
                    });
                }
                Err(error) => errors.push((lines.len(), error)),
            }
        }
        Self { lines, errors, rest: scanner.rest() }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.errors.is_empty()
    }
}

impl<'a> CheckLine<'a> {
    pub fn is_literal(&self) -> bool {
        self.header.modifier == Some(Modifier::Literal)
    }

    /// Code and comment marks before the prefix.
    pub fn leader(&self) -> &'a [u8] {
        let before = &self.text[..self.name_start];
        &before[memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..]
    }

    /// From the prefix through the colon.
    pub fn name(&self) -> &'a [u8] {
        trim_end(&self.text[self.name_start..self.pattern_range.start])
    }

    pub fn gap(&self) -> &'a [u8] {
        &self.text[self.name_start + self.name().len()..self.pattern_range.start]
    }

    /// Up to the line's end, which it does not include.
    pub fn tail(&self) -> &'a [u8] {
        let after = &self.text[self.pattern_range.end..];
        let tail = &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())];
        tail.strip_suffix(b"\r").filter(|_| tail.len() < after.len()).unwrap_or(tail)
    }

    pub fn pieces(&self, options: &Options) -> Vec<WrittenPiece<'a>> {
        if self.is_literal() {
            return vec![WrittenPiece { text: self.pattern, kind: PieceKind::Text }];
        }
        pieces(self.pattern, options).collect()
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_parts_of_a_line_are_the_line(
        lines in proptest::collection::vec(r"[;/a ]{0,3} CHECK(-NEXT|\{LITERAL\})?:[ \t]{0,2}(\{\{|\}\}|\[\[|\]\]|<<|>>|[a*# ]){0,8}", 1..5),
        line_end in "\r?\n",
    ) {
        let (text, options) = (lines.join(&line_end) + &line_end, Options::default());
        let tree = SyntaxTree::parse(text.as_bytes(), &options);
        let rebuilt = tree.lines.iter().map(|line| {
            let pattern = bstr::concat(line.pieces(&options).iter().map(|piece| piece.text));
            String::from_utf8([line.leader(), line.name(), line.gap(), &pattern, line.tail()].concat()).unwrap()
        });
        proptest::prop_assert_eq!(rebuilt.collect::<Vec<_>>(), lines);
    }
}
