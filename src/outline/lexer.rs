//! Splits source into tokens, and pairs its brackets. Preprocessor lines are passed over.

use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C, C++, and the languages that look like them.
    C,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "rs" => Some(Self::Rust),
            "c" | "cc" | "cpp" | "cxx" | "c++" | "m" | "mm" | "h" | "hh" | "hpp" | "hxx" | "inc" | "inl" | "ipp"
            | "tcc" => Some(Self::C),
            _ => None,
        }
    }
}

/// Both count from 1, and a column is a byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct SourceToken {
    pub text: Box<str>,
    pub at: Position,
    /// For an opening bracket, the index of the one that closes it. For any other token, its own index.
    pub end: usize,
}

impl SourceToken {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }
}

pub struct Comment {
    pub text: String,
    pub line: u32,
}

struct Lexer<'a> {
    text: &'a [u8],
    language: Language,
    offset: usize,
    line: u32,
    line_start: usize,
    tokens: Vec<SourceToken>,
    comments: Vec<Comment>,
    /// The brackets that are open.
    open: Vec<usize>,
    /// For each `#if`, the brackets that were open at its start, since each branch opens its own.
    conditionals: Vec<Vec<usize>>,
}

pub fn lex(text: &[u8], language: Language) -> (Vec<SourceToken>, Vec<Comment>) {
    let (tokens, comments, open, conditionals) = Default::default();
    let mut lexer = Lexer { text, language, offset: 0, line: 1, line_start: 0, tokens, comments, open, conditionals };
    while lexer.offset < text.len() {
        lexer.step();
    }
    (lexer.tokens, lexer.comments)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    fn step(&mut self) {
        let rest = &self.text[self.offset..];
        let at = Position { line: self.line, column: (self.offset - self.line_start + 1) as u32 };
        let starts_line = || self.text[self.line_start..self.offset].trim_ascii().is_empty();
        match rest {
            [blank, ..] if blank.is_ascii_whitespace() => _ = self.advance(1),
            [b'/', b'/' | b'*', ..] => self.comment(),
            [b'#', ..] if self.language == Language::C && starts_line() => self.directive(),
            _ => {
                let range = self.advance(self.token_length(rest));
                self.push(String::from_utf8_lossy(&self.text[range]).into(), at);
            }
        }
    }

    fn advance(&mut self, length: usize) -> Range<usize> {
        let range = self.offset..self.text.len().min(self.offset + length);
        for newline in memchr::memchr_iter(b'\n', &self.text[range.clone()]) {
            (self.line, self.line_start) = (self.line + 1, range.start + newline + 1);
        }
        self.offset = range.end;
        range
    }

    fn length_through(rest: &[u8], from: usize, end: &[u8]) -> usize {
        memchr::memmem::find(&rest[from.min(rest.len())..], end).map_or(rest.len(), |at| from + at + end.len())
    }

    fn comment(&mut self) {
        let (rest, line) = (&self.text[self.offset..], self.line);
        let range = self.advance(Self::length_through(rest, 2, if rest[1] == b'/' { b"\n" } else { b"*/" }));
        let text = String::from_utf8_lossy(&self.text[range]);
        self.comments.push(Comment { text: text[2..].trim_end_matches("*/").trim().into(), line });
    }

    fn directive(&mut self) {
        let name = self.text[self.offset + 1..].trim_ascii_start();
        match name {
            [b'i', b'f', ..] => self.conditionals.push(self.open.clone()),
            [b'e', b'l', ..] => self.conditionals.last().into_iter().for_each(|open| self.open.clone_from(open)),
            [b'e', b'n', b'd', ..] => _ = self.conditionals.pop(),
            _ => {}
        }
        loop {
            match &self.text[self.offset..] {
                [] | [b'\n', ..] | [b'/', b'/', ..] => return,
                [b'/', b'*', ..] => self.comment(),
                [b'\\', b'\r', b'\n', ..] => _ = self.advance(3),
                [b'\\', ..] => _ = self.advance(2),
                rest @ [b'"', ..] => _ = self.advance(self.quoted_length(rest)),
                _ => _ = self.advance(1),
            }
        }
    }

    fn token_length(&self, rest: &'a [u8]) -> usize {
        let word = rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
        let hashes = rest[word..].iter().take_while(|&&byte| byte == b'#').count();
        match (self.language, &rest[..word], &rest[word + hashes..]) {
            (Language::Rust, b"r" | b"br" | b"cr", [b'"', ..]) => {
                Self::length_through(rest, word + hashes + 1, &[b"\"", &rest[word..word + hashes]].concat())
            }
            (Language::C, [.., b'R'], [b'"', after @ ..]) if word <= 3 => {
                let delimiter = after.split(|&byte| byte == b'(').next().unwrap_or_default();
                Self::length_through(rest, word + 1, &[b")", delimiter, b"\""].concat())
            }
            // A number may have a point, and in C++ a separator.
            (_, [b'0'..=b'9', ..], [b'.' | b'\'', next, ..]) if next.is_ascii_digit() && hashes == 0 => {
                word + 1 + rest[word + 1..].iter().take_while(|&&byte| is_word_byte(byte) || byte == b'\'').count()
            }
            (_, [_, ..], _) => word,
            _ => match rest {
                // A lifetime or a label has no closing quote.
                [b'\'', first, after @ ..]
                    if self.language == Language::Rust
                        && first.is_ascii()
                        && *first != b'\\'
                        && !after.starts_with(b"'") =>
                {
                    1
                }
                [b'"' | b'\'', ..] => self.quoted_length(rest),
                [b':', b':', ..] | [b'-' | b'=', b'>', ..] | [b'+', b'+', ..] | [b'-', b'-', ..] | [b'&', b'&', ..] => {
                    2
                }
                [b'+' | b'-' | b'*' | b'/' | b'^' | b'|' | b'&' | b'=' | b'!' | b'<', b'=', ..] => 2,
                _ => 1,
            },
        }
    }

    /// Only Rust's strings run over several lines. In C an open quote is prose in a block that is switched off.
    fn quoted_length(&self, rest: &[u8]) -> usize {
        let mut length = 1;
        while let Some(&byte) = rest.get(length) {
            match byte {
                b'\\' => length += 2,
                b'\n' if self.language == Language::C => return length,
                _ if byte == rest[0] => return length + 1,
                _ => length += 1,
            }
        }
        rest.len()
    }

    fn push(&mut self, text: Box<str>, at: Position) {
        let index = self.tokens.len();
        if let Some(opener) =
            [")", "]", "}"].iter().position(|closer| **closer == *text).map(|kind| ["(", "[", "{"][kind])
        {
            // A brace closes whatever was left open inside it. Any other stray bracket closes nothing.
            let mut candidates = self.open.iter().enumerate().rev().take(if opener == "{" { usize::MAX } else { 1 });
            if let Some((depth, &start)) = candidates.find(|&(_, &start)| *self.tokens[start].text == *opener) {
                self.tokens[start].end = index;
                self.open.truncate(depth);
            }
        } else if matches!(&*text, "(" | "[" | "{") {
            self.open.push(index);
        }
        self.tokens.push(SourceToken { text, at, end: index });
    }
}

/// The indices in `range` that are not inside a bracket of it. An opening bracket stands for its whole group.
pub fn top_level(tokens: &[SourceToken], range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
    let next = move |&index: &usize| Some(tokens[index].end + 1).filter(|&next| next < range.end);
    std::iter::successors(Some(range.start).filter(|&start| start < range.end), next)
}
