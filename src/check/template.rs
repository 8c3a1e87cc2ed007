//! A pattern as it is written, cut into the pieces that an edit may change and those that it must keep.

use std::ops::Range;

use bstr::ByteSlice;

use super::cursor::is_blank;
use super::ere::{self, Look, Node, Sequence};
use super::options::Options;
use super::pattern_parser::{angle_body, block_end, looks_like_regex};

#[derive(Clone, Debug)]
pub enum Shape<'a> {
    Word,
    Blanks,
    Punctuation,
    /// A regex or a variable, with the regex as written if it has one. Any variable's value counts as some text.
    Hole {
        nodes: Sequence,
        regex: Option<&'a [u8]>,
    },
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub shape: Shape<'a>,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        matches!(self.shape, Shape::Word)
    }

    pub fn is_hole(&self) -> bool {
        matches!(self.shape, Shape::Hole { .. })
    }
}

pub fn is_word_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The word, run of blanks or single mark at the start of `text`.
pub fn plain_token(text: &[u8]) -> Token<'_> {
    let run = |belongs: fn(u8) -> bool| &text[..text.iter().take_while(|&&byte| belongs(byte)).count()];
    match text.first() {
        Some(&first) if is_word_part(first) => Token { text: run(is_word_part), shape: Shape::Word },
        Some(&first) if is_blank(first) => Token { text: run(is_blank), shape: Shape::Blanks },
        _ => Token { text: &text[..text.len().min(1)], shape: Shape::Punctuation },
    }
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.split(|&byte| !is_word_part(byte)).filter(|word| !word.is_empty())
}

pub struct Template<'a> {
    pub tokens: Vec<Token<'a>>,
    pub covers_line: bool,
    pub fold_case: bool,
    pub strict_blanks: bool,
    nodes: Sequence,
}

impl<'a> Template<'a> {
    /// With `literal`, nothing in the text is a hole.
    pub fn new(mut text: &'a [u8], literal: bool, covers_line: bool, options: &Options) -> Self {
        let (mut tokens, mut nodes) = (Vec::new(), Sequence::default());
        nodes.0.extend(covers_line.then(|| [Node::Look(Look::LineStart), Node::blanks()]).into_iter().flatten());
        while !text.is_empty() {
            let token = (!literal).then(|| hole(text, options)).flatten().unwrap_or_else(|| plain_token(text));
            match &token.shape {
                Shape::Hole { nodes: inner, .. } => nodes.append(&inner.0),
                Shape::Blanks if !options.strict_whitespace => nodes.push_literal(b" "),
                _ => nodes.push_literal(token.text),
            }
            text = &text[token.text.len()..];
            tokens.push(token);
        }
        nodes.0.extend(covers_line.then(|| [Node::blanks(), Node::Look(Look::LineEnd)]).into_iter().flatten());
        Self { tokens, covers_line, fold_case: options.ignore_case, strict_blanks: options.strict_whitespace, nodes }
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
        self.tokens.iter().filter(|token| token.is_word()).map(|token| token.text)
    }

    /// Whether the pattern could match in `line`, a line of normalized input.
    pub fn fits(&self, line: &[u8]) -> bool {
        !self.ends(&self.nodes, line, 0..line.len() + 1).is_empty()
    }

    /// Where in `line` a match of `nodes` can end, if it starts in `starts`.
    pub fn ends(&self, nodes: &Sequence, line: &[u8], starts: Range<usize>) -> Vec<usize> {
        ere::ends(nodes, line, starts, self.fold_case)
    }
}

fn hole<'a>(text: &'a [u8], options: &Options) -> Option<Token<'a>> {
    let (length, regex) = match text {
        [b'{', b'{', ..] => text.find("}}").map(|end| (end + 2, Some(&text[2..end])))?,
        [b'[', b'[', third, ..] if *third != b'[' => {
            let end = block_end(text).ok()?;
            (end + 2, text[2..end].split_once_str(":").filter(|_| *third != b'#').map(|(_, regex)| regex))
        }
        _ => angle_body(text)
            .filter(|body| !options.no_angle_regex && looks_like_regex(body))
            .map(|body| (body.len() + 4, Some(body)))?,
    };
    let stand_in: &[u8] = if matches!(text[2], b'#' | b'@') { b"-?(0x)?[0-9a-fA-F]+" } else { b".+" };
    let parse = |regex| ere::parse(regex, options.ignore_case, None).ok().filter(|fragment| !fragment.has_backref);
    let fragment = regex.and_then(parse).or_else(|| parse(stand_in).filter(|_| text[0] != b'<'))?;
    Some(Token { text: &text[..length], shape: Shape::Hole { nodes: fragment.nodes, regex } })
}
