//! `echo`. lit has its own for a lone command, and runs the system's in a pipeline; their escapes differ.

use bstr::BString;

pub fn echo(words: &[BString], in_pipeline: bool) -> Vec<u8> {
    let is_option = |word: &&BString| match &word[..] {
        b"-e" | b"-n" => true,
        [b'-', letters @ ..] => {
            in_pipeline && !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter))
        }
        _ => false,
    };
    let (options, operands) = words[1..].split_at(words[1..].iter().take_while(is_option).count());
    let letters = bstr::concat(options);
    let mut text = bstr::join(" ", operands);
    let mut newline = !letters.contains(&b'n');
    if letters.iter().rfind(|letter| letter.eq_ignore_ascii_case(&b'e')) == Some(&b'e') {
        text = unescape(&text, in_pipeline, &mut newline);
    }
    text.extend(newline.then_some(b'\n'));
    text
}

/// The system's numeric escapes are bytes. lit's are Python's, and stand for characters.
fn unescape(mut text: &[u8], system: bool, newline: &mut bool) -> Vec<u8> {
    let mut out = Vec::new();
    while let [byte, rest @ ..] = text {
        let (skip, radix, most) = match (byte, rest) {
            (b'\\', [b'c', ..]) if system => {
                *newline = false;
                break;
            }
            (b'\\', [b'x', digit, ..]) if digit.is_ascii_hexdigit() => (1, 16, 2),
            (b'\\', [b'u', digit, ..]) if !system && digit.is_ascii_hexdigit() => (1, 16, 4),
            (b'\\', [b'U', digit, ..]) if !system && digit.is_ascii_hexdigit() => (1, 16, 8),
            (b'\\', [b'0', ..]) if system => (1, 8, 3),
            (b'\\', [b'0'..=b'7', ..]) => (0, 8, 3),
            _ => {
                let named = rest.first().filter(|_| *byte == b'\\').and_then(|&letter| named_escape(letter, system));
                out.push(named.unwrap_or(*byte));
                text = &rest[usize::from(named.is_some())..];
                continue;
            }
        };
        let digits: Vec<u32> =
            rest[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix)).collect();
        let value = digits.iter().fold(0, |value, digit| value * radix + digit);
        if system {
            out.push(value as u8);
        } else {
            out.extend(char::from_u32(value).unwrap_or_default().to_string().bytes());
        }
        text = &rest[skip + digits.len()..];
    }
    out
}

fn named_escape(letter: u8, system: bool) -> Option<u8> {
    match letter {
        b'e' if system => Some(0x1b),
        b'\'' | b'"' if !system => Some(letter),
        _ => b"abfnrtv\\".iter().position(|&known| known == letter).map(|index| b"\x07\x08\x0c\n\r\t\x0b\\"[index]),
    }
}
