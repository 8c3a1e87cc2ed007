//! A function as a remark names it, parsed once.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::demangle::{Mangling, demangle, split_clone};
use super::name::Name;

const REMEMBERED_SYMBOLS: usize = 8192;
const LONGEST_SHOWN: usize = 100;

#[derive(Debug)]
pub struct Symbol {
    /// As it was given, less any clone's suffix.
    pub base: String,
    /// Such as `.constprop.0`.
    pub clone: String,
    /// `None` if it is not mangled, or in a way that cannot be read.
    pub mangling: Option<Mangling>,
    /// Demangled, with its parameters.
    pub readable: String,
    pub name: Name,
}

thread_local! {
    /// A file repeats a few names many times, and parsing one takes longer than reading a record.
    static RECENT: RefCell<HashMap<String, Rc<Symbol>>> = RefCell::default();
}

impl Symbol {
    pub fn parse(text: &str) -> Rc<Self> {
        RECENT.with_borrow_mut(|recent| {
            if let Some(known) = recent.get(text) {
                return Rc::clone(known);
            }
            if recent.len() == REMEMBERED_SYMBOLS {
                recent.clear();
            }
            Rc::clone(recent.entry(text.into()).or_insert(Rc::new(Self::new(text))))
        })
    }

    fn new(text: &str) -> Self {
        let (base, clone) = split_clone(text);
        // Windows on x86 puts an underscore before a name that ends in its argument bytes.
        let is_stdcall = clone.strip_prefix('@').is_some_and(|bytes| bytes.parse::<u32>().is_ok());
        let base = base.strip_prefix(['_', '@']).filter(|_| is_stdcall).unwrap_or(base);
        let (readable, mangling) = demangle(base).map_or((base.into(), None), |(text, kind)| (text, Some(kind)));
        Self { base: base.into(), clone: clone.into(), mangling, name: Name::parse(&readable), readable }
    }

    /// Like `readable`, without the return type and the parameters.
    pub fn short(&self) -> String {
        if self.mangling != Some(Mangling::Cpp) {
            return self.name.bare();
        }
        let mut depth = 0;
        let opens_last_group = |&(_, bracket): &(usize, &str)| {
            depth += if bracket == ")" { 1 } else { -1 };
            depth == 0
        };
        let list = self.readable.rmatch_indices(['(', ')']).find(opens_last_group).filter(|&(at, _)| at > 0);
        list.map_or(&*self.readable, |(at, _)| &self.readable[..at]).into()
    }

    /// For a message. A template's arguments can run to a thousand characters, and are then left out.
    pub fn shown(&self) -> String {
        if self.readable.len() > LONGEST_SHOWN { self.name.bare() } else { self.readable.clone() }
    }

    /// Each way to write it that a regex may match, apart from the symbol itself.
    pub fn spellings(&self) -> [String; 4] {
        [self.base.clone(), self.readable.clone(), self.short(), self.name.bare()]
    }

    /// Whether it is from the standard library of C++ or Rust.
    pub fn is_library(&self) -> bool {
        matches!(&self.name.path[..], [first, _, ..] if ["std", "__gnu_cxx", "core", "alloc"].contains(&&*first.word))
    }
}
