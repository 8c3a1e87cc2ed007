//! A pattern as it is written, cut into the pieces that an edit may change and those that it must keep.

use crate::check::options::Options;
use crate::check::regex::{self, Look, Node, Sequence};
use crate::check::syntax::cursor::is_blank;
use crate::check::syntax::pieces::{PieceKind, VariableRole, WrittenPiece, pieces};

#[derive(Clone, Debug)]
pub enum Shape {
    Word,
    Blanks,
    Punctuation,
    /// A regex or a variable. Any variable's value counts as some text.
    Hole(Sequence),
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub shape: Shape,
    pub variable: Option<VariableRole<'a>>,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        matches!(self.shape, Shape::Word)
    }

    pub fn is_hole(&self) -> bool {
        matches!(self.shape, Shape::Hole(_))
    }
}

pub fn is_word_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The word, run of blanks or single mark at the start of `text`.
fn plain_token(text: &[u8]) -> Token<'_> {
    let run = |belongs: fn(u8) -> bool| &text[..text.iter().take_while(|&&byte| belongs(byte)).count()];
    match text.first() {
        Some(&first) if is_word_part(first) => Token { text: run(is_word_part), shape: Shape::Word, variable: None },
        Some(&first) if is_blank(first) => Token { text: run(is_blank), shape: Shape::Blanks, variable: None },
        _ => Token { text: &text[..text.len().min(1)], shape: Shape::Punctuation, variable: None },
    }
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.split(|&byte| !is_word_part(byte)).filter(|word| !word.is_empty())
}

pub struct Template<'a> {
    pub tokens: Vec<Token<'a>>,
    pub covers_line: bool,
    fold_case: bool,
    pub strict_blanks: bool,
    nodes: Sequence,
}

impl<'a> Template<'a> {
    /// With `literal`, nothing in the text is a hole.
    pub fn new(text: &'a [u8], literal: bool, covers_line: bool, options: &Options) -> Self {
        let tokens: Vec<_> = match literal {
            true => plain_tokens(text).collect(),
            false => pieces(text, options).flat_map(|piece| tokens_of(&piece, options)).collect(),
        };
        let mut nodes = Sequence::default();
        nodes.0.extend(covers_line.then(|| [Node::Look(Look::LineStart), Node::blanks()]).into_iter().flatten());
        for token in &tokens {
            match &token.shape {
                Shape::Hole(inner) => nodes.append(&inner.0),
                Shape::Blanks if !options.strict_whitespace => nodes.push_literal(b" "),
                _ => nodes.push_literal(token.text),
            }
        }
        nodes.0.extend(covers_line.then(|| [Node::blanks(), Node::Look(Look::LineEnd)]).into_iter().flatten());
        Self { tokens, covers_line, fold_case: options.ignore_case, strict_blanks: options.strict_whitespace, nodes }
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
        self.tokens.iter().filter(|token| token.is_word()).map(|token| token.text)
    }

    /// Whether the pattern could match in `line`, a line of normalized input.
    pub fn fits(&self, line: &[u8]) -> bool {
        !regex::ends(&self.nodes, line, 0..line.len() + 1, self.fold_case).is_empty()
    }

    /// Whether `nodes`, which are some of the pattern's, match all of `text`.
    pub fn covers(&self, nodes: &Sequence, text: &[u8]) -> bool {
        regex::ends(nodes, text, 0..1, self.fold_case).last() == Some(&text.len())
    }

    pub fn may_span_lines(&self) -> bool {
        self.tokens.iter().any(|token| token.is_hole() && memchr::memmem::find(token.text, b":space:").is_some())
    }
}

fn plain_tokens(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let token = Some(plain_token(text)).filter(|token| !token.text.is_empty())?;
        text = &text[token.text.len()..];
        Some(token)
    })
}

fn tokens_of<'a>(piece: &WrittenPiece<'a>, options: &Options) -> Vec<Token<'a>> {
    let stand_in: &[u8] = match piece.kind {
        PieceKind::Text | PieceKind::Unclosed(_) => return plain_tokens(piece.text).collect(),
        PieceKind::Number(_) | PieceKind::Variable([b'@', ..]) => b"-?(0x)?[0-9a-fA-F]+",
        _ => b".+",
    };
    let parse = |regex| regex::parse(regex, options.ignore_case, None).ok().filter(|fragment| !fragment.has_backref);
    let nodes = piece.regex().and_then(parse).or_else(|| parse(stand_in)).map(|fragment| fragment.nodes);
    vec![Token { text: piece.text, shape: Shape::Hole(nodes.unwrap_or_default()), variable: piece.variable() }]
}
