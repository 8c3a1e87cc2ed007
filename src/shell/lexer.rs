//! Splits a RUN line into words and operators, by lit's rules: `$`, backticks and parentheses are plain text.

use std::fmt;
use std::str::Chars;

use super::dialect::Dialect;
use super::mask::{Masked, masked_byte};
use crate::os::BACKSLASH_ESCAPES;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Without its quotes. Wildcards that were quoted are masked.
    pub text: Masked,
    pub is_glob: bool,
}

/// What comes between two commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Pipe,
    Or,
    And,
    Background,
    Semicolon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectOperator {
    Read,
    Write,
    Append,
    /// `&>`
    WriteBoth,
    /// `>&`, before a descriptor or a file.
    WriteTo,
    /// `<&`
    ReadFrom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Separator(Separator),
    Redirect(RedirectOperator),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lexeme {
    Word(Word),
    /// With the descriptor that is written before a redirection.
    Operator(Operator, Option<String>),
}

/// Longer spellings come first.
const OPERATORS: [(&str, Operator); 11] = [
    ("||", Operator::Separator(Separator::Or)),
    ("&&", Operator::Separator(Separator::And)),
    ("&>", Operator::Redirect(RedirectOperator::WriteBoth)),
    (">&", Operator::Redirect(RedirectOperator::WriteTo)),
    (">>", Operator::Redirect(RedirectOperator::Append)),
    ("<&", Operator::Redirect(RedirectOperator::ReadFrom)),
    ("|", Operator::Separator(Separator::Pipe)),
    ("&", Operator::Separator(Separator::Background)),
    (";", Operator::Separator(Separator::Semicolon)),
    (">", Operator::Redirect(RedirectOperator::Write)),
    ("<", Operator::Redirect(RedirectOperator::Read)),
];

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(OPERATORS.iter().find(|(_, operator)| operator == self).map_or("", |(spelling, _)| spelling))
    }
}

pub fn tokens(line: &str, dialect: Dialect) -> Result<Vec<Lexeme>, String> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    let mut descriptor = None;
    while !rest.is_empty() {
        if let Some((spelling, operator)) = OPERATORS.into_iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            tokens.push(Lexeme::Operator(operator, descriptor.take()));
            rest = &rest[spelling.len()..];
        } else {
            let found;
            (found, rest) = word(rest, dialect)?;
            let text = found.text.syntax();
            if rest.starts_with(['<', '>']) && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
                descriptor = Some(found.text.into_syntax());
            } else {
                tokens.push(Lexeme::Word(found));
            }
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn word(text: &str, dialect: Dialect) -> Result<(Word, &str), String> {
    let (mut word, mut is_glob, mut chars) = (String::new(), false, text.chars());
    // lit keeps a backslash that starts a word.
    if text.starts_with('\\') {
        word.extend(chars.next());
    }
    loop {
        let rest = chars.as_str();
        match chars.next() {
            Some(quote @ ('\'' | '"')) => quoted(&mut chars, quote, dialect, &mut word)?,
            Some('\\') if BACKSLASH_ESCAPES => word.extend(chars.next().map(literal)),
            Some(character) if !character.is_whitespace() && !"|&;<>".contains(character) => {
                is_glob |= matches!(character, '*' | '?');
                word.push(character);
            }
            _ => return Ok((Word { text: Masked::from_syntax(word), is_glob }, rest)),
        }
    }
}

fn quoted(chars: &mut Chars, quote: char, dialect: Dialect, out: &mut String) -> Result<(), String> {
    let escapable: &[char] = if dialect.is_lit_before(22) { &['"', '\\'] } else { &['"', '\\', '$'] };
    loop {
        match chars.next().ok_or_else(|| format!("a {quote} quote is not closed"))? {
            character if character == quote => return Ok(()),
            '\\' if quote == '"' && chars.as_str().starts_with(escapable) => out.extend(chars.next()),
            character => out.push(literal(character)),
        }
    }
}

fn literal(character: char) -> char {
    if matches!(character, '*' | '?') { masked_byte(character as u8) } else { character }
}
