//! Whether a name that a person wrote means a function that a remark names.

use std::collections::{BTreeMap, BTreeSet};

use super::demangle::{Mangling, looks_mangled};
use super::name::{CLOSURE, Name, NamePart};
use super::symbol::Symbol;
use super::types::{is_built_in, is_library_version};
use crate::spelling::Likeness;
use crate::spelling::Likeness::{Different, Near, Same, Unknown};

/// What a source says of its names that their symbols do not.
#[derive(Default)]
pub struct Declarations {
    /// Each C++ namespace, and whether it is inline.
    namespaces: BTreeMap<String, bool>,
    /// The variables that hold a lambda or a closure.
    closures: BTreeSet<String>,
}

impl Declarations {
    pub fn of(source: &str) -> Self {
        let ends_word = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let namespace = |(at, keyword): (usize, &str)| {
            let name = source[at + keyword.len()..].split(ends_word).next()?;
            Some((name.to_owned(), source[..at].trim_end().ends_with("inline")))
        };
        let closure = |(at, _): (usize, &str)| {
            let value = source[at + 1..].trim_start();
            let is_closure = (value.starts_with(['[', '|']) && !value.starts_with("[[")) || value.starts_with("move |");
            source[..at].trim_end().rsplit(ends_word).next().filter(|_| is_closure).map(String::from)
        };
        Self {
            namespaces: source.match_indices("namespace ").filter_map(namespace).collect(),
            closures: source.match_indices('=').filter_map(closure).collect(),
        }
    }

    /// A namespace that the source does not declare is judged by its name.
    fn is_inline(&self, word: &str) -> bool {
        is_library_version(word) || self.namespaces.get(word).copied().unwrap_or_else(|| is_version(word))
    }
}

/// Such as `v2`, `_V1_4`, `lts_20240116` or `json_abi_v3_11_2`.
fn is_version(word: &str) -> bool {
    let lead = word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_');
    let last = lead.rsplit('_').next().unwrap_or_default();
    word.ends_with(|letter: char| letter.is_ascii_digit()) && matches!(last, "v" | "V" | "lts" | "abi")
}

/// `written` may leave out what its author would: parameters, template arguments, and inline namespaces.
pub fn likeness(written: &Symbol, found: &Symbol, declarations: &Declarations) -> Likeness {
    let clone = if found.clone.starts_with(&written.clone) { Same } else { Different };
    if written.base == found.base || looks_mangled(&written.base) {
        return if written.base == found.base { clone } else { Different };
    }
    let (wanted, name) = (&written.name, &found.name);
    if wanted.last_word() != name.last_word() {
        let is_closure = name.path.iter().rev().take(2).any(|part| part.word == CLOSURE);
        let is_near =
            resembles(wanted.last_word(), found) || (is_closure && declarations.closures.contains(wanted.last_word()));
        return if is_near { Near } else { Different };
    }
    let comparison = PathComparer { found, declarations };
    let by_type = comparison.paths(&wanted.path, &name.path);
    let path = match (&wanted.of_trait, &name.of_trait) {
        (None, None) => by_type,
        // The legacy mangling puts a default method under its trait alone.
        (Some((of_trait, type_length)), None) => {
            by_type.max(comparison.paths(&[of_trait, &wanted.path[*type_length..]].concat(), &name.path)).min(Near)
        }
        (Some((wanted, _)), Some((found, _))) => by_type.min(comparison.paths(wanted, found)),
        (None, Some((of_trait, type_length))) => {
            by_type.max(comparison.paths(&wanted.path, &[of_trait, &name.path[*type_length..]].concat()))
        }
    };
    let path = if wanted.of_trait.is_none() && may_be_alias(wanted, found) { path.max(Near) } else { path };
    let parameters = match (&wanted.parameters, &name.parameters) {
        (None, _) => Same,
        // `f()` is also how prose names a function.
        (Some(wanted), None) if wanted.is_empty() => Same,
        (Some(_), None) => missing_detail(found).max(Near),
        (Some(wanted), Some(found)) if wanted.is_empty() && !found.is_empty() => Near,
        (Some(wanted), Some(found)) if wanted.len() != found.len() => Different,
        (Some(wanted), Some(found)) => types(wanted, found),
    };
    // A template's parameters are written in terms of its arguments, and the demangler loses some of them.
    let is_template = name.path.last().is_some_and(|last| last.arguments.is_some());
    let parameters = if is_template { parameters.max(Near) } else { parameters };
    let is_as_qualified = wanted.qualifiers.is_empty() || wanted.qualifiers == name.qualifiers;
    let qualifiers = if is_as_qualified { Same } else { missing_detail(found).max(Near) };
    clone.min(path).min(parameters).min(qualifiers)
}

/// Whether a path with other scopes may still lead to the function: through an alias of a class template, or in Rust
/// through `self`, `super`, or the module that an `impl` is in.
fn may_be_alias(wanted: &Name, found: &Symbol) -> bool {
    match (&wanted.path[..], &found.name.path[..]) {
        ([first, _, ..], _) if matches!(&*first.word, "self" | "super" | "Self") => true,
        ([.., written, _], [.., owner, _]) if found.mangling == Some(Mangling::Rust) => {
            written.word == owner.word && written.word.starts_with(char::is_uppercase)
        }
        ([.., written, _], [.., owner, _]) => {
            written.word != owner.word
                && written.arguments.is_none()
                && owner.arguments.is_some()
                && !found.is_library()
        }
        _ => false,
    }
}

/// What it means that a symbol lacks a scope, arguments or parameters that were written.
fn missing_detail(found: &Symbol) -> Likeness {
    match (found.mangling, &found.name.parameters) {
        // gcc names a clone by its last part alone.
        (None, None) if !found.clone.is_empty() => Unknown,
        // So does `extern "C"` or `#[no_mangle]`, where the author knows it.
        (None, None) => Near,
        (Some(Mangling::PartOfCpp), _) => Near,
        _ => Different,
    }
}

/// Whether a symbol with another last part may still be the function, in a form that was not understood.
fn resembles(word: &str, found: &Symbol) -> bool {
    let last = found.name.last_word();
    let is_unread =
        matches!(found.mangling, None | Some(Mangling::PartOfCpp)) && found.base.starts_with(['$', '_', '?']);
    last.eq_ignore_ascii_case(word)
        || last.split(['.', '$', '@', ' ', '[', ']', ':']).any(|piece| piece == word)
        || (is_unread && [format!("{}{word}", word.len()), format!("?{word}@")].iter().any(|part| found.base.contains(part)))
        // gcc's name for a clone of any conversion operator.
        || (last.starts_with("__conv_op") && word.starts_with("operator "))
}

/// Two spellings may be one type, unless both are built in.
fn types(wanted: &[String], found: &[String]) -> Likeness {
    let pair = |(wanted, found): (&String, &String)| match wanted == found {
        true => Same,
        false if is_built_in(wanted) && is_built_in(found) => Different,
        false => Near,
    };
    wanted.iter().zip(found).map(pair).min().unwrap_or(Same)
}

struct PathComparer<'a> {
    found: &'a Symbol,
    declarations: &'a Declarations,
}

impl PathComparer<'_> {
    /// Goes outward from the last part, passing over the scopes that `wanted` leaves out.
    fn paths(&self, wanted: &[NamePart], found: &[NamePart]) -> Likeness {
        let (mut likeness, mut wanted) = (Same, wanted.iter().rev().peekable());
        for (index, part) in found.iter().enumerate().rev() {
            let is_last = index + 1 == found.len();
            let own = match wanted.next_if(|next| self.is_same_word(&next.word, &part.word, index)) {
                Some(next) if next.arguments.is_some() && part.arguments.is_none() => {
                    missing_detail(self.found).max(Near)
                }
                Some(next) => arguments(next, part, is_last),
                None if self.found.mangling != Some(Mangling::Rust) && self.declarations.is_inline(&part.word) => Same,
                None => Near,
            };
            likeness = likeness.min(own);
        }
        likeness.min(if wanted.next().is_none() { Same } else { missing_detail(self.found) })
    }

    fn is_same_word(&self, wanted: &str, found: &str, index: usize) -> bool {
        let is_crate = index == 0 && self.found.mangling == Some(Mangling::Rust);
        let is_library = matches!(found, "std" | "core" | "alloc");
        wanted == found
            || (is_crate && wanted == if is_library { "std" } else { "crate" })
            || (self.found.is_library() && found.strip_prefix("basic_") == Some(wanted))
    }
}

fn arguments(wanted: &NamePart, found: &NamePart, is_function: bool) -> Likeness {
    match (&wanted.arguments, &found.arguments) {
        (None, _) | (_, None) => Same,
        (Some(wanted_number), Some(number)) if found.word == CLOSURE => Likeness::of(wanted_number == number),
        (Some(wanted), Some(found)) if wanted.len() > found.len() => types(wanted, found).min(Near),
        // A call leaves out the arguments that are deduced. A class's further ones may be defaults, or another class.
        (Some(wanted), Some(found)) if wanted.len() < found.len() && !is_function => types(wanted, found).min(Near),
        (Some(wanted), Some(found)) => types(wanted, found),
    }
}
