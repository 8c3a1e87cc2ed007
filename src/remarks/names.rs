//! Symbol names, mangled and demangled, for C++ and Rust.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::{self, Write};
use std::rc::Rc;

use cpp_demangle::{DemangleOptions, Symbol};
use foldhash::HashMap;

/// A short mangled name can stand for an exponentially long one.
const LONGEST_NAME: usize = 64 << 10;
const REMEMBERED_NAMES: usize = 8192;

#[derive(Debug)]
pub struct Demangled {
    /// With parameters, and without Rust's hash, which changes from build to build.
    pub full: String,
    pub without_parameters: String,
    /// Without template or generic arguments either.
    pub bare: String,
}

thread_local! {
    /// A file repeats a few names many times, and demangling one takes longer than reading a record.
    static RECENT: RefCell<HashMap<String, Option<Rc<Demangled>>>> = RefCell::default();
}

pub fn looks_mangled(symbol: &str) -> bool {
    ["_Z", "_R", "__Z"].iter().any(|lead| symbol.starts_with(lead))
}

pub fn demangle(symbol: &str) -> Option<Rc<Demangled>> {
    if !looks_mangled(symbol) {
        return None;
    }
    RECENT.with_borrow_mut(|recent| {
        if let Some(known) = recent.get(symbol) {
            return known.clone();
        }
        if recent.len() == REMEMBERED_NAMES {
            recent.clear();
        }
        recent.entry(symbol.to_owned()).or_insert(rust(symbol).or_else(|| cpp(symbol)).map(Rc::new)).clone()
    })
}

fn rust(symbol: &str) -> Option<Demangled> {
    let mut full = Bounded::default();
    write!(full, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    let bare = without_generics(&full.0);
    Some(Demangled { full: full.0, without_parameters: bare.clone(), bare })
}

/// Drops each `<...>` that follows a name. Rust's `<T as Trait>` and `<impl ...>`, and `operator<`, are names themselves.
fn without_generics(name: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0_usize);
    for (at, character) in name.char_indices() {
        let follows_name = || {
            kept.ends_with(|c: char| c.is_alphanumeric() || "_:".contains(c))
                && !kept.ends_with("operator")
                && !name[at..].starts_with("<impl ")
        };
        match character {
            '<' if depth > 0 => depth += 1,
            '<' if follows_name() => {
                kept.truncate(kept.trim_end_matches(':').len());
                depth = 1;
            }
            '>' if depth > 0 => depth -= usize::from(!name[..at].ends_with('-')),
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

/// A readable name up to its parameter list.
pub fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let opens_last_group = |&(_, bracket): &(usize, &str)| {
        depth += if bracket == ")" { 1 } else { -1 };
        depth == 0
    };
    let list = name.rmatch_indices(['(', ')']).find(opens_last_group);
    list.filter(|&(at, _)| at > 0).map_or(name, |(at, _)| &name[..at])
}

fn cpp(symbol: &str) -> Option<Demangled> {
    let symbol = Symbol::new(symbol).ok()?;
    let spell = |options: DemangleOptions| {
        let mut out = Bounded::default();
        symbol.structured_demangle(&mut out, &options.no_return_type()).ok().map(|()| out.0)
    };
    let without_parameters = spell(DemangleOptions::new().no_params())?;
    Some(Demangled {
        full: spell(DemangleOptions::new())?,
        bare: without_generics(&without_parameters),
        without_parameters,
    })
}

#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

/// The symbol as its author would write it.
pub fn readable(symbol: &str) -> Cow<'_, str> {
    demangle(symbol).map_or(symbol.into(), |demangled| demangled.full.clone().into())
}

/// Like [`readable`], without parameters.
pub fn short(symbol: &str) -> Cow<'_, str> {
    demangle(symbol).map_or(symbol.into(), |demangled| demangled.without_parameters.clone().into())
}

/// Whether the symbol is from the standard library of C++ or Rust.
pub fn is_library(symbol: &str) -> bool {
    let name = short(symbol);
    ["std::", "__gnu_cxx::", "core::", "alloc::"].iter().any(|lead| name.trim_start_matches('<').starts_with(lead))
}

/// `text` with every mangled name in it made readable.
pub fn demangle_all(text: &str) -> String {
    let in_symbol = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.');
    let mut out = String::with_capacity(text.len());
    for part in text.split_inclusive(|c| !in_symbol(c)) {
        let symbol = part.trim_end_matches(|c| !in_symbol(c) || c == '.');
        out.push_str(&readable(symbol));
        out.push_str(&part[symbol.len()..]);
    }
    out
}
