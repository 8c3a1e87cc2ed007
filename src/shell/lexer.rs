//! Splits a RUN line into words and operators, by lit's rules: `$`, backticks and parentheses are plain text.

use std::str::Chars;

use super::mask::masked_byte;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Without its quotes. Wildcards that were quoted are masked.
    pub text: String,
    pub is_glob: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Token {
    Word(Word),
    /// `|`, `||`, `&&`, `&` or `;`.
    Control(&'static str),
    /// The operator, and the descriptor written before it.
    Redirect(&'static str, Option<String>),
}

const OPERATORS: [&str; 11] = ["||", "&&", "&>", ">&", ">>", "<&", "|", "&", ";", ">", "<"];

pub fn tokens(line: &str) -> Result<Vec<Token>, String> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    let mut descriptor = None;
    while !rest.is_empty() {
        if let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) {
            let is_redirect = operator.contains(['<', '>']);
            tokens.push(if is_redirect {
                Token::Redirect(operator, descriptor.take())
            } else {
                Token::Control(operator)
            });
            rest = &rest[operator.len()..];
        } else {
            let found;
            (found, rest) = word(rest)?;
            if rest.starts_with(['<', '>'])
                && !found.text.is_empty()
                && found.text.bytes().all(|byte| byte.is_ascii_digit())
            {
                descriptor = Some(found.text);
            } else {
                tokens.push(Token::Word(found));
            }
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn word(text: &str) -> Result<(Word, &str), String> {
    let (mut word, mut chars) = (Word::default(), text.chars());
    // lit keeps a backslash that starts a word.
    if text.starts_with('\\') {
        word.text.extend(chars.next());
    }
    loop {
        let rest = chars.as_str();
        match chars.next() {
            Some(quote @ ('\'' | '"')) => quoted(&mut chars, quote, &mut word.text)?,
            Some('\\') => word.text.extend(chars.next().map(literal)),
            Some(character) if !character.is_whitespace() && !"|&;<>".contains(character) => {
                word.is_glob |= matches!(character, '*' | '?');
                word.text.push(character);
            }
            _ => return Ok((word, rest)),
        }
    }
}

fn quoted(chars: &mut Chars, quote: char, out: &mut String) -> Result<(), String> {
    loop {
        match chars.next().ok_or_else(|| format!("a {quote} quote is not closed"))? {
            character if character == quote => return Ok(()),
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\', '$']) => out.extend(chars.next()),
            character => out.push(literal(character)),
        }
    }
}

fn literal(character: char) -> char {
    if matches!(character, '*' | '?' | '[') { masked_byte(character as u8) } else { character }
}
