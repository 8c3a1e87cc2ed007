//! Keeps a substituted path one word.
//!
//! Each byte of the path that a shell or a later substitution would act on is replaced by a private-use character,
//! which nothing acts on. It turns back into the byte once the line has been split into words.

use std::path::Path;

use bstr::BString;

const FIRST_MASK: u32 = 0x10_FE00;

pub fn masked_byte(byte: u8) -> char {
    char::from_u32(FIRST_MASK + u32::from(byte)).expect("the masks are private-use characters")
}

pub fn byte_behind(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST_MASK).and_then(|byte| byte.try_into().ok())
}

fn is_inert(character: char) -> bool {
    character.is_alphanumeric() || "/._-+,:@=".contains(character)
}

pub fn mask(bytes: &[u8]) -> String {
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_inert(character) {
                out.push(character);
            } else {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes().map(masked_byte));
            }
        }
        out.extend(chunk.invalid().iter().copied().map(masked_byte));
    }
    out
}

pub fn mask_path(path: &Path) -> String {
    mask(path.as_os_str().as_encoded_bytes())
}

pub fn unmask(text: &str) -> BString {
    rewrite(text, |_, masked, out| out.push(masked))
}

/// The line as a POSIX shell must be given it: each masked byte is escaped to suit the quotes around it.
pub fn for_real_shell(line: &str) -> BString {
    rewrite(line, |quote, masked, out| match (quote, masked) {
        (Some('\''), b'\'') => out.extend(br"'\''"),
        (Some('"'), b'"' | b'$' | b'`' | b'\\') => out.extend([b'\\', masked]),
        (None, b'\n') => out.extend(b"'\n'"),
        (None, _) if masked.is_ascii() && !is_inert(masked.into()) && masked != b'%' => out.extend([b'\\', masked]),
        _ => out.push(masked),
    })
}

/// One word for a POSIX shell.
pub fn quote(word: &[u8]) -> BString {
    let masked = mask(word);
    if !word.is_empty() && masked.len() == word.len() { word.into() } else { for_real_shell(&format!("'{masked}'")) }
}

fn rewrite(text: &str, put: impl Fn(Option<char>, u8, &mut Vec<u8>)) -> BString {
    if text.is_ascii() {
        return text.into();
    }
    let (mut out, mut quote, mut escaped) = (Vec::with_capacity(text.len()), None, false);
    for character in text.chars() {
        match byte_behind(character) {
            Some(byte) => put(quote, byte, &mut out),
            None => out.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = quote != Some('\''),
            '\'' | '"' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
    }
    out.into()
}
