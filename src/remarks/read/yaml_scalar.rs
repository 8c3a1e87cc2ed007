//! The four ways in which LLVM writes a YAML string: plain, single-quoted, double-quoted and as a `|` block.

use super::error::FormatError;
use super::lines::Lines;
use crate::limits;

/// Reads the value that starts at `text`, for a key at `indent`. The error is `None` for malformed quoting.
pub fn read_scalar(
    text: &str,
    indent: usize,
    lines: &mut Lines,
    value: &mut String,
) -> Result<(), Option<FormatError>> {
    value.clear();
    if matches!(text, "|" | "|-") {
        return Ok(block(indent, text == "|", lines, value)?);
    }
    if !text.starts_with(['\'', '"']) {
        value.push_str(without_comment(text));
        return Ok(());
    }
    if let Some(rest) = flow_scalar(text, value) {
        return if without_comment(rest).is_empty() { Ok(()) } else { Err(None) };
    }
    // LLVM 13 and 14 put a newline inside single quotes as it is.
    let mut whole = text.to_owned();
    while let Some(line) = lines.peek().filter(|line| !line.starts_with("--- !") && whole.len() <= limits::RECORD_BYTES)
    {
        whole.extend(["\n", line]);
        let may_close = line.bytes().rev().take_while(|&byte| byte == b'\'').count() % 2 == 1;
        lines.advance()?;
        if may_close {
            return if flow_scalar(&whole, value) == Some("") { Ok(()) } else { Err(None) };
        }
    }
    Err(None)
}

/// LLVM quotes any value with a `#`, so a bare one was added by hand.
fn without_comment(text: &str) -> &str {
    let is_comment = |&at: &usize| at == 0 || text.as_bytes()[at - 1].is_ascii_whitespace();
    memchr::memchr_iter(b'#', text.as_bytes()).find(is_comment).map_or(text, |at| text[..at].trim_ascii_end())
}

fn block(key_indent: usize, keep_lines: bool, lines: &mut Lines, value: &mut String) -> Result<(), FormatError> {
    let mut block_indent = None;
    while let Some(line) = lines.peek() {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if indent < line.len() && indent <= key_indent {
            break;
        }
        if indent < line.len() {
            value.push_str(&line[indent.min(*block_indent.get_or_insert(indent))..]);
        }
        value.push('\n');
        if value.len() > limits::RECORD_BYTES {
            return Err(FormatError::record_too_large(lines.number));
        }
        lines.advance()?;
    }
    value.truncate(value.trim_end_matches('\n').len());
    value.extend(keep_lines.then_some('\n'));
    Ok(())
}

/// Reads a quoted value, or a plain one up to a comma, and returns what follows it.
pub fn flow_scalar<'a>(text: &'a str, value: &mut String) -> Option<&'a str> {
    value.clear();
    if let Some(mut rest) = text.strip_prefix('\'') {
        loop {
            let (part, after) = rest.split_once('\'')?;
            value.push_str(part);
            let Some(more) = after.strip_prefix('\'') else { return Some(after) };
            value.push('\'');
            rest = more;
        }
    }
    if let Some(rest) = text.strip_prefix('"') {
        return double_quoted(rest, value);
    }
    // LLVM leaves a comma in a file name unquoted, so only one before a blank ends it.
    let (plain, rest) = text.split_at(text.find(", ").unwrap_or(text.len()));
    value.push_str(plain.trim_end());
    Some(rest)
}

fn double_quoted<'a>(text: &'a str, value: &mut String) -> Option<&'a str> {
    let mut chars = text.chars();
    loop {
        value.push(match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\\' => match chars.next()? {
                width @ ('x' | 'u' | 'U') => {
                    let length = [('x', 2), ('u', 4), ('U', 8)].iter().find(|(letter, _)| *letter == width)?.1;
                    let (digits, rest) = chars.as_str().split_at_checked(length)?;
                    chars = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                }
                letter => {
                    let meanings = "\0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{a0}\u{2028}\u{2029}\"\\/ ".chars();
                    "0abtnvfreN_LP\"\\/ ".chars().zip(meanings).find(|&(known, _)| known == letter)?.1
                }
            },
            other => other,
        });
    }
}
