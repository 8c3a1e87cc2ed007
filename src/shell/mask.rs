//! Keeps a substituted path one word.
//!
//! Each byte of the path that a shell or a later substitution would act on is replaced by a private-use character,
//! which nothing acts on. It turns back into the byte once the line has been split into words.

use std::fmt;
use std::path::Path;

use bstr::BString;

const FIRST_MASK: u32 = 0x10_FE00;

/// Shell text in which some bytes may be masked. It is displayed without its masks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Masked(String);

pub fn masked_byte(byte: u8) -> char {
    char::from_u32(FIRST_MASK + u32::from(byte)).expect("the masks are private-use characters")
}

pub fn byte_behind(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST_MASK).and_then(|byte| byte.try_into().ok())
}

fn is_inert(character: char) -> bool {
    character.is_alphanumeric() || "/._-+,:@=".contains(character)
}

impl Masked {
    /// Text that a shell is to act on, apart from any masks that are already in it.
    pub fn from_syntax(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Bytes that stay as they are, as one word.
    pub fn literal(bytes: &[u8]) -> Self {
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
        Self(out)
    }

    pub fn path(path: &Path) -> Self {
        Self::literal(path.as_os_str().as_encoded_bytes())
    }

    /// With its masks, for code that looks for syntax in it or substitutes it into more.
    pub fn syntax(&self) -> &str {
        &self.0
    }

    pub fn into_syntax(self) -> String {
        self.0
    }

    pub fn unmasked(&self) -> BString {
        self.rewrite(|_, masked, out| out.push(masked))
    }

    /// As a POSIX shell must be given it: each masked byte is escaped to suit the quotes around it.
    pub fn for_real_shell(&self) -> BString {
        self.rewrite(|quote, masked, out| match (quote, masked) {
            (Some('\''), b'\'') => out.extend(br"'\''"),
            (Some('"'), b'"' | b'$' | b'`' | b'\\') => out.extend([b'\\', masked]),
            (None, b'\n') => out.extend(b"'\n'"),
            (None, _) if masked.is_ascii() && !is_inert(masked.into()) && masked != b'%' => out.extend([b'\\', masked]),
            _ => out.push(masked),
        })
    }

    /// `put` is given the open quote and each masked byte.
    fn rewrite(&self, put: impl Fn(Option<char>, u8, &mut Vec<u8>)) -> BString {
        if self.0.is_ascii() {
            return self.syntax().into();
        }
        let (mut out, mut quote, mut escaped) = (Vec::with_capacity(self.0.len()), None, false);
        for character in self.0.chars() {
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
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.unmasked().fmt(f)
    }
}

/// One word for a POSIX shell.
pub fn quote(word: &[u8]) -> BString {
    let masked = Masked::literal(word).0;
    if !word.is_empty() && masked.len() == word.len() {
        word.into()
    } else {
        Masked(format!("'{masked}'")).for_real_shell()
    }
}
