//! Bracket expressions, in which a backslash is an ordinary byte.

use bstr::ByteSlice;

use super::error::SyntaxError;
use super::node::{ByteSet, Look, Node};
use crate::check::syntax::cursor::Cursor;

/// POSIX's names for bytes 0 to 127, in order. `/` parts synonyms, and a letter is its own name.
const BYTE_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US \
    space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis \
    right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two three \
    four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark \
    commercial-at A B C D E F G H I J K L M N O P Q R S T U V W X Y Z left-square-bracket backslash/reverse-solidus \
    right-square-bracket circumflex/circumflex-accent underscore/low-line grave-accent a b c d e f g h i j k l m n o \
    p q r s t u v w x y z left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL";

/// Parses what follows a `[`.
pub fn parse(input: &mut Cursor, fold_case: bool) -> Result<Node, SyntaxError> {
    if input.eat(b"[:<:]]") {
        return Ok(Node::Look(Look::WordStart));
    }
    if input.eat(b"[:>:]]") {
        return Ok(Node::Look(Look::WordEnd));
    }
    let negate = input.eat(b"^");
    let mut set = ByteSet::default();
    let mut add = |byte| set.insert(byte, fold_case);
    if let Some(first @ (b']' | b'-')) = input.peek() {
        input.next();
        add(first);
    }
    while !matches!(input.0, [] | [b']', ..] | [b'-', b']', ..]) {
        term(input, &mut add)?;
    }
    if input.eat(b"-") {
        add(b'-');
    }
    if !input.eat(b"]") {
        return Err(SyntaxError::Brackets);
    }
    Ok(Node::Run { set: if negate { set.negated() } else { set }, min: 1, max: 1 })
}

fn term(input: &mut Cursor, add: &mut impl FnMut(u8)) -> Result<(), SyntaxError> {
    if input.peek() == Some(b'-') {
        return Err(SyntaxError::Range);
    }
    if input.eat(b"[:") {
        input.peek().ok_or(SyntaxError::Brackets)?;
        let is_member = class(input.take_while(|byte| byte.is_ascii_alphabetic())).ok_or(SyntaxError::Class)?;
        input.peek().ok_or(SyntaxError::Brackets)?;
        (1..128).filter(is_member).for_each(add);
        return if input.eat(b":]") { Ok(()) } else { Err(SyntaxError::Class) };
    }
    if input.eat(b"[=") {
        if matches!(input.peek(), Some(b'-' | b']')) {
            return Err(SyntaxError::Collating);
        }
        add(named_byte(input, b"=]")?);
        return Ok(());
    }
    let first = symbol(input)?;
    let mut last = first;
    if matches!(input.0, [b'-', next, ..] if *next != b']') {
        input.next();
        last = symbol(input)?;
    }
    // LLVM orders the ends of a range as signed bytes.
    let range = first.cast_signed()..=last.cast_signed();
    if range.is_empty() {
        return Err(SyntaxError::Range);
    }
    range.map(i8::cast_unsigned).for_each(add);
    Ok(())
}

fn symbol(input: &mut Cursor) -> Result<u8, SyntaxError> {
    if input.eat(b"[.") { named_byte(input, b".]") } else { input.next().ok_or(SyntaxError::Brackets) }
}

fn named_byte(input: &mut Cursor, close: &[u8]) -> Result<u8, SyntaxError> {
    let name = input.take(input.0.find(close).ok_or(SyntaxError::Brackets)?);
    input.eat(close);
    if let [byte] = name {
        return Ok(*byte);
    }
    let named = (0..).zip(BYTE_NAMES.split(' ')).find(|(_, names)| names.split('/').any(|n| n.as_bytes() == name));
    named.map(|(byte, _)| byte).ok_or(SyntaxError::Collating)
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
