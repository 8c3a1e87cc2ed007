//! A readable C++ or Rust name as words, marks and bracketed groups.

use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameToken<'a> {
    /// An identifier, a number, a character literal, or `operator` with its symbol.
    Word(&'a str),
    Mark(&'a str),
    /// Holds the opening bracket. MSVC's `` `...' `` is a group too.
    Group(char, Vec<NameToken<'a>>),
}

/// Longer spellings come first.
const OPERATORS: &str = "<=> <<= >>= ->* () [] \"\" << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^= -> \
    < > + - * / % & | ^ ~ ! = ,";

pub fn is_word_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$') || !letter.is_ascii()
}

/// `None` if the brackets nest too deeply.
pub fn tokens(text: &str) -> Option<Vec<NameToken<'_>>> {
    // The groups that are open, outermost first. The whole text is one with no bracket.
    let mut open: Vec<(char, Vec<NameToken>)> = vec![(' ', Vec::new())];
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let in_quote = open.iter().any(|(bracket, _)| *bracket == '`');
        let length = token_length(rest, in_quote);
        let (piece, after) = rest.split_at(length);
        rest = after.trim_start();
        match piece {
            "(" | "[" | "{" | "<" | "`" if open.len() > limits::NESTING => return None,
            "(" | "[" | "{" | "<" | "`" => open.push((first, Vec::new())),
            ")" => close(&mut open, '('),
            "]" => close(&mut open, '['),
            "}" => close(&mut open, '{'),
            "'" if in_quote => close(&mut open, '`'),
            ">" if open.last()?.0 == '<' => close(&mut open, '<'),
            _ if is_word_part(first) || (length > 1 && matches!(first, '\'' | '~')) => {
                open.last_mut()?.1.push(NameToken::Word(piece))
            }
            _ => open.last_mut()?.1.push(NameToken::Mark(piece)),
        }
    }
    while open.len() > 1 {
        dissolve(&mut open);
    }
    open.pop().map(|(_, tokens)| tokens)
}

fn token_length(text: &str, in_quote: bool) -> usize {
    let word = |text: &str| text.find(|letter| !is_word_part(letter)).unwrap_or(text.len());
    match (word(text), text.as_bytes()) {
        (0, [b'~', ..]) => 1 + word(&text[1..]),
        (0, [b'\'', _, b'\'', ..]) if !in_quote => 3,
        (0, [b'.', b'.', b'.', ..]) => 3,
        (0, [b':', b':', ..] | [b'-', b'>', ..]) => 2,
        (0, _) => 1,
        (length, _) if &text[..length] == "operator" => {
            let symbol = text[length..].trim_start();
            let known = OPERATORS.split(' ').find(|operator| symbol.starts_with(operator));
            known.map_or(length, |operator| text.len() - symbol.len() + operator.len())
        }
        (length, _) => length,
    }
}

fn close(open: &mut Vec<(char, Vec<NameToken>)>, bracket: char) {
    let Some(depth) = open.iter().rposition(|(opened, _)| *opened == bracket) else { return };
    while open.len() > depth + 1 {
        dissolve(open);
    }
    if let Some((_, inside)) = open.pop() {
        open[depth - 1].1.push(NameToken::Group(bracket, inside));
    }
}

/// Gives up on the innermost group, whose `<` was a comparison.
fn dissolve(open: &mut Vec<(char, Vec<NameToken>)>) {
    if let (Some((_, inside)), Some((_, outer))) = (open.pop(), open.last_mut()) {
        outer.push(NameToken::Mark("<"));
        outer.extend(inside);
    }
}
