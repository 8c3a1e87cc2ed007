//! Splits a `{REMARK}` pattern into its words: a kind, and terms such as `Callee=foo` or `Cost<0`.

use bstr::ByteSlice;

use super::cursor::{Cursor, is_blank};
use super::pieces::{PieceKind, bracketed_piece};
use crate::check::error::CheckError;
use crate::check::options::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    const SPELLINGS: [(&str, Self); 7] = [
        ("!=", Self::NotEqual),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("==", Self::Equal),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    pub fn spelling(self) -> &'static str {
        Self::SPELLINGS.iter().rfind(|(_, comparison)| *comparison == self).map_or("", |(spelling, _)| spelling)
    }

    pub fn is_numeric(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct WrittenTerm<'a> {
    /// The whole term.
    pub text: &'a [u8],
    pub key: &'a str,
    /// The operator, and the value without its quotes. A bare word, such as a kind, has neither.
    pub condition: Option<(Comparison, &'a [u8])>,
}

/// After an error, it goes on from the next blank.
pub fn terms<'a>(text: &'a [u8], options: &Options) -> impl Iterator<Item = Result<WrittenTerm<'a>, CheckError<'a>>> {
    let mut input = Cursor(text);
    std::iter::from_fn(move || {
        let has_more = !input.skip_blanks().is_empty();
        has_more.then(|| term(&mut input, options).inspect_err(|_| _ = input.take_while(|byte| !is_blank(byte))))
    })
}

fn term<'a>(input: &mut Cursor<'a>, options: &Options) -> Result<WrittenTerm<'a>, CheckError<'a>> {
    let start = *input;
    let key = input.take_while(|byte| !is_blank(byte) && !b"=!<>".contains(&byte));
    let key = key.to_str().map_err(|_| CheckError::new(key, "a remark's key must be UTF-8"))?;
    let comparison = Comparison::SPELLINGS.iter().find(|(spelling, _)| input.eat(spelling.as_bytes()));
    if key.is_empty() {
        return Err(CheckError::new(start.0, "expected a key before the operator, with no blank between them"));
    }
    let condition = match comparison {
        Some(&(_, comparison)) => Some((comparison, value(input, options)?)),
        None => None,
    };
    Ok(WrittenTerm { text: input.since(start), key, condition })
}

/// Reads a value up to a blank or its closing quote. Regexes and variables may hold either.
fn value<'a>(input: &mut Cursor<'a>, options: &Options) -> Result<&'a [u8], CheckError<'a>> {
    let opening = input.0;
    let quote = input.peek().filter(|first| b"\"'".contains(first));
    input.take(usize::from(quote.is_some()));
    let start = *input;
    while input.peek().is_some_and(|next| quote.map_or(!is_blank(next), |quote| next != quote)) {
        let piece = bracketed_piece(input.0, options).filter(|piece| !matches!(piece.kind, PieceKind::Unclosed(_)));
        input.take(piece.map_or(1, |piece| piece.text.len()));
    }
    let value = input.since(start);
    let (at, message) = match quote {
        Some(_) if input.next().is_none() => (opening, "this quote is not closed"),
        Some(_) if input.peek().is_some_and(|next| !is_blank(next)) => {
            (input.0, "expected a blank after the closing quote; use the other kind of quote around this one")
        }
        None if value.ends_with(b",") => {
            (&value[value.len() - 1..], "terms are separated by blanks; quote a value that ends in a comma")
        }
        None if value.is_empty() => (opening, "expected a value right after the operator; write \"\" for an empty one"),
        _ => return Ok(value),
    };
    Err(CheckError::new(at, message))
}
