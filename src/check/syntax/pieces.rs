//! Splits a pattern into text, `{{regex}}`, `<<regex>>` and `[[variable]]` pieces. Together they are the whole pattern.

use bstr::ByteSlice;

use super::cursor::is_blank;
use crate::check::error::CheckError;
use crate::check::options::Options;
use crate::check::regex;

/// A piece as it is written, with its brackets.
#[derive(Clone, Debug)]
pub struct WrittenPiece<'a> {
    pub text: &'a [u8],
    pub kind: PieceKind<'a>,
}

/// Each holds what is between its brackets.
#[derive(Clone, Debug)]
pub enum PieceKind<'a> {
    Text,
    Regex(&'a [u8]),
    AngleRegex(&'a [u8]),
    /// `[[NAME]]`, `[[NAME:regex]]` or `[[@LINE+1]]`.
    Variable(&'a [u8]),
    /// `[[#...]]`, without the `#`.
    Number(&'a [u8]),
    /// A bracket that is never closed, with the rest of the pattern.
    Unclosed(CheckError<'a>),
}

/// What a `[[...]]` does with a string variable.
#[derive(Clone, Copy, Debug)]
pub enum VariableRole<'a> {
    /// Its name and its regex.
    Definition(&'a [u8], &'a [u8]),
    Use(&'a [u8]),
}

impl<'a> VariableRole<'a> {
    pub fn name(self) -> &'a [u8] {
        let (Self::Definition(name, _) | Self::Use(name)) = self;
        name
    }
}

impl<'a> WrittenPiece<'a> {
    pub fn variable(&self) -> Option<VariableRole<'a>> {
        let PieceKind::Variable(body) = self.kind else { return None };
        let definition = body.split_once_str(":").map(|(name, regex)| VariableRole::Definition(name, regex));
        definition.or((!body.starts_with(b"@")).then_some(VariableRole::Use(body)))
    }

    /// Whether it reads a string variable, or has an expression with a numeric one.
    pub fn uses_variable(&self) -> bool {
        let PieceKind::Number(body) = self.kind else { return matches!(self.variable(), Some(VariableRole::Use(_))) };
        let expression = body.split_once_str(":").map_or(body, |(_, expression)| expression);
        let mut terms = expression.split(|byte| b" \t+-=(),".contains(byte));
        terms.any(|term| term.first().is_some_and(|first| first.is_ascii_alphabetic() || b"_$".contains(first)))
    }

    /// The regex that is written in it, if there is one.
    pub fn regex(&self) -> Option<&'a [u8]> {
        match self.kind {
            PieceKind::Regex(body) | PieceKind::AngleRegex(body) => Some(body),
            PieceKind::Variable(body) => body.split_once_str(":").map(|(_, regex)| regex),
            _ => None,
        }
    }
}

pub fn pieces<'a>(mut rest: &'a [u8], options: &Options) -> impl Iterator<Item = WrittenPiece<'a>> {
    // The piece whose start ended the text before it.
    let mut pending = None;
    std::iter::from_fn(move || {
        let piece = pending.take().or_else(|| {
            let mut starts = memchr::memchr3_iter(b'{', b'[', b'<', rest);
            let (length, bracketed) = match starts.find_map(|at| Some((at, bracketed_piece(&rest[at..], options)?))) {
                Some((0, piece)) => return Some(piece),
                Some((at, piece)) => (at, Some(piece)),
                None => (rest.len(), None),
            };
            pending = bracketed;
            (length > 0).then(|| WrittenPiece { text: &rest[..length], kind: PieceKind::Text })
        })?;
        rest = &rest[piece.text.len()..];
        Some(piece)
    })
}

/// The regex or variable that `text` starts with.
pub fn bracketed_piece<'a>(text: &'a [u8], options: &Options) -> Option<WrittenPiece<'a>> {
    let body = match text {
        [b'{', b'{', ..] => {
            let end = text.windows(2).position(|pair| pair == b"}}");
            end.map(|end| &text[2..end])
                .ok_or_else(|| CheckError::new(text, "found start of regex string with no end '}}'"))
        }
        [b'[', b'[', b'[', ..] => return None,
        [b'[', b'[', ..] => block_end(text).map(|end| &text[2..end]),
        [b'<', b'<', ..] if !options.no_angle_regex => {
            let is_valid =
                |body: &&[u8]| regex::parse(body, options.ignore_case, None).is_ok_and(|parsed| !parsed.has_backref);
            Ok(angle_candidate(text).filter(is_valid)?)
        }
        _ => return None,
    };
    Some(match body {
        Err(error) => WrittenPiece { text, kind: PieceKind::Unclosed(error) },
        Ok(body) => {
            let kind = match text[0] {
                b'{' => PieceKind::Regex(body),
                b'<' => PieceKind::AngleRegex(body),
                _ => body.strip_prefix(b"#").map_or(PieceKind::Variable(body), PieceKind::Number),
            };
            WrittenPiece { text: &text[..body.len() + 4], kind }
        }
    })
}

/// Where the `]]` is that closes the `[[` at the start of `text`.
fn block_end(text: &[u8]) -> Result<usize, CheckError<'_>> {
    let (mut at, mut depth) = (2, 0_usize);
    while let Some(rest @ [byte, ..]) = text.get(at..) {
        match byte {
            b']' if depth == 0 && rest.starts_with(b"]]") => return Ok(at),
            b']' if depth == 0 => {
                let error = CheckError::new(rest, "missing closing \"]\" for regex variable");
                return Err(CheckError { exit_status: 1, ..error });
            }
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err(CheckError::new(text, "Invalid substitution block, no ]] found"))
}

/// The body of a `<<...>>` at the start of `text` that looks like a regex, valid or not. That tells `<<[0-9]+>>` from
/// text such as `<<invalid sloc>>`, or a shift around a variable.
pub fn angle_candidate(text: &[u8]) -> Option<&[u8]> {
    let rest = text.strip_prefix(b"<<")?;
    let (body, close) = rest.split_at(memchr::memchr2(b'<', b'>', rest)?);
    let looks_like_regex = close.starts_with(b">>")
        && body.find_byteset(b"*+?[|{").is_some()
        && !body.first().into_iter().chain(body.last()).any(|&byte| is_blank(byte))
        && !body.contains_str("{{")
        && (0..body.len()).all(|at| !body[at..].starts_with(b"[[") || body[at..].starts_with(b"[[:"));
    looks_like_regex.then_some(body)
}
