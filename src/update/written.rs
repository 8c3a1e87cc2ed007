//! A directive as it stands in the file, and how to write another in its style.

use bstr::ByteSlice;

use super::edits::Document;
use super::meaning::Meaning;
use crate::check::Options;
use crate::check::pattern::template::Template;
use crate::check::syntax::cursor::{is_blank, trim_end};
use crate::check::syntax::directives::{DirectiveKind, Header, Modifier};
use crate::check::syntax::{CheckLine, SyntaxTree};
use crate::suite::script::keywords::Keyword;

pub struct Written<'a> {
    pub line: usize,
    pub header: Header<'a>,
    pub pattern: &'a [u8],
    pub template: Template<'a>,
    pub meaning: Meaning,
    /// The rest of the line: before the prefix, from it through the colon, before the pattern, and after it.
    leader: &'a [u8],
    name: &'a [u8],
    gap: &'a [u8],
    tail: &'a [u8],
}

pub fn directives<'a>(document: &Document<'a>, options: &Options) -> Vec<Written<'a>> {
    let written = |found: CheckLine<'a>| {
        let CheckLine { line, header, pattern, .. } = found;
        let covers_line = options.match_full_lines && !found.is_literal() && header.kind != DirectiveKind::Not;
        Written {
            line,
            header,
            pattern,
            template: Template::new(pattern, found.is_literal(), covers_line, options),
            meaning: Meaning::of(pattern),
            leader: found.leader(),
            name: found.name(),
            gap: found.gap(),
            tail: found.tail(),
        }
    };
    SyntaxTree::parse(document.bytes, options).lines.into_iter().map(written).collect()
}

impl Written<'_> {
    pub fn is_literal(&self) -> bool {
        self.header.modifier == Some(Modifier::Literal)
    }

    /// This line with another pattern.
    pub fn with_pattern(&self, pattern: &[u8]) -> Vec<u8> {
        [self.leader, self.name, self.gap, pattern, self.tail].concat()
    }

    /// This line with another suffix and pattern.
    pub fn as_kind(&self, kind: DirectiveKind, pattern: &[u8]) -> Vec<u8> {
        let name = Header { kind, count: 1, ..self.header }.describe() + ":";
        [self.leader, name.as_bytes(), &self.gap_after(name.len(), 0), pattern, self.tail].concat()
    }

    /// The pattern of a line that [`Self::with_pattern`] made.
    pub fn pattern_in<'l>(&self, line: &'l [u8]) -> Option<&'l [u8]> {
        line.strip_prefix(&[self.leader, self.name, self.gap].concat()[..])?.strip_suffix(self.tail)
    }

    /// Whether its line has no code.
    pub fn is_alone(&self) -> bool {
        self.without_check().is_none()
    }

    /// What is left of this line without the directive: the code before its comment, if there is any.
    pub fn without_check(&self) -> Option<Vec<u8>> {
        let (code, _) = trim_end(self.leader).rsplit_once_str(" ")?;
        Some(trim_end(code).to_vec()).filter(|code| !code.is_empty())
    }

    /// A line in this one's style, for a directive of `kind`. `indent` moves its pattern right of this one's.
    pub fn sibling(&self, kind: DirectiveKind, pattern: &[u8], indent: isize) -> Vec<u8> {
        // Text before the comment is code, which must not be repeated.
        let comment = self.leader.trim_ascii().rsplit(|&byte| is_blank(byte)).next().unwrap_or_default();
        let is_all_comment = self.leader.trim_ascii() == comment && !comment.starts_with("\u{feff}".as_bytes());
        let leader = if is_all_comment {
            self.leader.to_vec()
        } else {
            [comment.trim_start_with(|c| c == '\u{feff}'), b" "].concat()
        };
        let name = Header { kind, count: 1, modifier: None, ..self.header }.describe() + ":";
        let gap = if pattern.is_empty() { Vec::new() } else { self.gap_after(name.len(), indent) };
        [&leader, name.as_bytes(), &gap, pattern].concat()
    }

    /// A gap wider than one blank lines patterns up, whatever the length of the name.
    fn gap_after(&self, name: usize, indent: isize) -> Vec<u8> {
        let realign = if self.gap.len() > 1 { self.name.len().cast_signed() - name.cast_signed() } else { 0 };
        let width = self.gap.len().saturating_add_signed(realign + indent).max(self.gap.len().min(1));
        if width == self.gap.len() { self.gap.into() } else { vec![b' '; width] }
    }
}

/// A piece of a new pattern.
pub enum Stretch {
    /// Already a pattern.
    Kept(Vec<u8>),
    /// Output.
    New(Vec<u8>),
}

/// Joins the pieces. Output is escaped for `document`, unless the pattern is literal and there is none.
pub fn assemble(pieces: &[Stretch], document: Option<&Document>) -> Vec<u8> {
    let escape = |text: &[u8]| document.map_or(text.into(), |document| as_pattern(text, document));
    let mut pattern = Vec::new();
    for stretch in pieces.chunk_by(|a, b| matches!((a, b), (Stretch::New(_), Stretch::New(_)))) {
        let joined = bstr::concat(stretch.iter().map(|(Stretch::Kept(text) | Stretch::New(text))| text));
        let text = if matches!(stretch[0], Stretch::New(_)) { escape(&joined) } else { joined };
        // Two brackets that meet where the stretches do would open a variable or a regex. FileCheck reads `[[[` well.
        let opens_syntax =
            |last: &mut u8| b"[{<".contains(last) && text.first() == Some(last) && !text.starts_with(b"[[");
        if let Some(bracket) = pattern.pop_if(opens_syntax) {
            pattern.extend(escape(&[bracket, bracket]).strip_suffix(&[bracket]).unwrap_or(&[bracket]));
        }
        pattern.extend(text);
    }
    pattern
}

/// Output as a pattern that matches it: nothing in it is read as syntax, and the test's own folder is left open.
fn as_pattern(output: &[u8], document: &Document) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, &byte) in output.iter().enumerate() {
        let opens_syntax = b"{[<".contains(&byte) && output.get(index + 1) == Some(&byte);
        let ends_keyword =
            byte == b':' && Keyword::ALL.iter().any(|(name, _)| output[..index].ends_with(name.as_bytes()));
        // These would end or continue the comment that holds the check.
        let breaks_comment =
            (byte == b'/' && output[..index].ends_with(b"*")) || (byte == b'\\' && index + 1 == output.len());
        if opens_syntax || ends_keyword || breaks_comment {
            text.extend([b"{{\\", &[byte][..], b"}}"].concat())
        } else {
            text.push(byte)
        }
    }
    let folder = document
        .path
        .parent()
        .map(|folder| [folder.as_os_str().as_encoded_bytes(), std::path::MAIN_SEPARATOR_STR.as_bytes()].concat())
        .filter(|folder| folder.len() > 2);
    folder.map_or(text.clone(), |folder| text.replace(folder, "{{.*}}"))
}
