//! The names of functions: each symbol is parsed once into its parts, and the parts are compared.

mod demangle;
mod likeness;
mod name;
mod symbol;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::borrow::Cow;

pub use self::demangle::looks_mangled;
pub use self::likeness::{Declarations, likeness};
pub use self::name::CLOSURE;
pub use self::symbol::Symbol;

/// The symbol as its author would write it, with any clone's suffix.
pub fn readable(text: &str) -> Cow<'_, str> {
    let demangled = looks_mangled(text).then(|| Symbol::parse(text)).filter(|symbol| symbol.mangling.is_some());
    match demangled {
        Some(symbol) if symbol.clone.is_empty() => symbol.readable.clone().into(),
        Some(symbol) => format!("{} [clone {}]", symbol.readable, symbol.clone).into(),
        None => text.into(),
    }
}

/// `text` with every mangled name in it made readable.
pub fn demangle_all(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let msvc_marks = if first == '?' { "?@<>" } else { "" };
        let in_symbol = |letter: char| tokens::is_word_part(letter) || letter == '.' || msvc_marks.contains(letter);
        let word = rest[..rest.find(|letter| !in_symbol(letter)).unwrap_or(rest.len())].trim_end_matches('.');
        let (piece, after) = rest.split_at(word.len().max(first.len_utf8()));
        out.push_str(&readable(piece));
        rest = after;
    }
    out
}

/// Adding a lambda or a closure renumbers those after it.
pub fn without_closure_numbers(name: &str) -> String {
    let (mut kept, mut is_in_number) = (String::with_capacity(name.len()), false);
    for letter in name.chars() {
        is_in_number =
            letter.is_ascii_digit() && (is_in_number || ["$_", "#", "'lambda"].iter().any(|lead| kept.ends_with(lead)));
        kept.extend((!is_in_number).then_some(letter));
    }
    kept
}
