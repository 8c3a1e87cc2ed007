//! Turns a mangled symbol into text, and tells a clone's suffix from the name that it was cloned from.

use std::sync::LazyLock;

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;
use msvc_demangler::DemangleFlags;
use regex::Regex;

/// A short mangled name can stand for an exponentially long one.
const LONGEST_NAME: usize = 64 << 10;
/// The demangler for MSVC has no limit of its own on depth. MSVC replaces a longer name by its hash.
const LONGEST_MSVC_SYMBOL: usize = 4096;
const MOST_CUTS: usize = 100;

/// What compilers and linkers put after a `.` to name a copy or a piece of a function. A number does so too.
const CLONE_WORDS: &str = "__part __uniq _loopfn _omp_cpyfn _omp_fn argelim argprom cfi cfi_jt cleanup clone cold \
    constprop default destroy eh ifunc isra llvm localalias lto_priv memprof noalloc omp_outlined omp_outlined_debug__ \
    outlined part resolver resume simdclone specialized actor";
/// How the suffixes of `target_clones` start.
const TARGET_LEADS: [&str; 9] = ["arch_", "avx", "sse", "ssse", "fma", "bmi", "popcnt", "aes", "_M"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mangling {
    Cpp,
    /// C++ that could be read only up to some template arguments.
    PartOfCpp,
    Rust,
}

pub fn looks_mangled(symbol: &str) -> bool {
    ["_Z", "_R", "__Z", "__R", "?"].iter().any(|lead| symbol.trim_start_matches('\u{1}').starts_with(lead))
}

/// The symbol that a clone was made from, and the clone's suffix, which may be empty.
pub fn split_clone(symbol: &str) -> (&str, &str) {
    // LLVM marks a name that is already decorated for its platform.
    let symbol = symbol.trim_start_matches('\u{1}');
    let is_mangled = looks_mangled(symbol);
    let starts_suffix = |&(at, mark): &(usize, &str)| {
        let (before, after) = (&symbol[..at], &symbol[at + 1..]);
        match mark {
            _ if at == 0 => false,
            // A symbol version, a PLT entry, or the bytes that a stdcall function pops.
            "@" => !symbol.starts_with('?'),
            "$" => matches!(after, "local" | "thunk") || after.starts_with("thunk$"),
            // Rust's legacy mangling has dots of its own, before the hash.
            _ if is_mangled => before.ends_with('E') || !symbol.contains("17h"),
            _ => !before.ends_with('.') && is_clone_word(after.split('.').next().unwrap_or_default()),
        }
    };
    let inside_rust_name = |at: usize| symbol.rfind("17h").is_some_and(|hash| is_mangled && at < hash);
    let mut marks = symbol.match_indices(['.', '@', '$']).filter(|&(at, _)| !inside_rust_name(at));
    symbol.split_at(marks.find(starts_suffix).map_or(symbol.len(), |(at, _)| at))
}

fn is_clone_word(word: &str) -> bool {
    (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()))
        || CLONE_WORDS.split(' ').any(|known| known == word)
        || TARGET_LEADS.iter().any(|lead| word.starts_with(lead))
}

/// The text has no return type, and none of Rust's hashes, which change from build to build.
pub fn demangle(symbol: &str) -> Option<(String, Mangling)> {
    if symbol.starts_with('?') {
        return msvc(symbol).map(|text| (text, Mangling::Cpp));
    }
    if !looks_mangled(symbol) {
        return None;
    }
    (rust(symbol).map(|text| (text, Mangling::Rust)))
        .or_else(|| itanium(symbol).map(|text| (text, Mangling::Cpp)))
        .or_else(|| itanium_path(symbol).map(|text| (text, Mangling::PartOfCpp)))
}

/// The demangler does not know C++20's constraints. They follow the function's name, which is the longest start of
/// the symbol that makes a whole one.
fn itanium_path(symbol: &str) -> Option<String> {
    let ending = if symbol.trim_start_matches('_').starts_with("ZN") { "Ev" } else { "v" };
    let cuts = symbol.match_indices(['I', 'Q']).map(|(at, _)| at).take(MOST_CUTS).collect::<Vec<_>>();
    let text = cuts.into_iter().rev().find_map(|cut| itanium(&[&symbol[..cut], ending].concat()))?;
    Some(text.rsplit_once("()").map_or(&*text, |(path, _)| path).into())
}

fn rust(symbol: &str) -> Option<String> {
    let mut text = Bounded::default();
    write!(text, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    Some(text.0)
}

fn msvc(symbol: &str) -> Option<String> {
    let flags = DemangleFlags::llvm()
        | DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_CLASS_TYPE;
    // The demangler takes the mark of a `__restrict` pointer for a type.
    static RESTRICT: LazyLock<Regex> = LazyLock::new(|| Regex::new("([PQ]E)I([A-D])").expect("a fixed regex is valid"));
    let (name, types) = symbol.split_at(symbol.find("@@").unwrap_or(0));
    let symbol = [name, &RESTRICT.replace_all(types, "$1$2")].concat();
    (symbol.len() <= LONGEST_MSVC_SYMBOL).then(|| msvc_demangler::demangle(&symbol, flags).ok())?
}

/// The demangler takes only ASCII, so each other run of letters gets a stand-in of the same length.
fn itanium(symbol: &str) -> Option<String> {
    let mut foreign: Vec<&str> = symbol.split(|letter: char| letter.is_ascii()).filter(|run| !run.is_empty()).collect();
    foreign.sort_unstable_by_key(|run| (std::cmp::Reverse(run.len()), *run));
    foreign.dedup();
    let stand_ins: Vec<(&str, String)> = foreign
        .into_iter()
        .zip(('A'..='Z').chain('a'..='z'))
        .map(|(run, letter)| (run, format!("${letter}{}", "$".repeat(run.len() - 2))))
        .collect();
    let ascii = stand_ins.iter().fold(symbol.to_owned(), |symbol, (run, stand_in)| symbol.replace(run, stand_in));
    let mut text = Bounded::default();
    let parsed = cpp_demangle::Symbol::new(&ascii).ok()?;
    parsed.structured_demangle(&mut text, &DemangleOptions::new().no_return_type()).ok()?;
    Some(stand_ins.iter().fold(text.0, |text, (run, stand_in)| text.replace(stand_in, run)))
}

#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}
