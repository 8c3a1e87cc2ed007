//! A library calls the project's closures, comparators and iterators. Those calls count at the line that called the library.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::calls::is_forwarder;
use super::library_loops;
use super::model::{CallCopy, INDIRECT, LibraryCall, UnitSites};
use super::region::Region;
use crate::remarks::names::{CLOSURE, Symbol};

/// The build has no code for these, and each calls a pointer in a loop.
const COMPARING: [&str; 3] = ["qsort", "qsort_r", "bsearch"];

fn comparison_by(function: &str) -> LibraryCall {
    LibraryCall { caller: function.into(), callee: INDIRECT.into(), is_inlined: false, is_in_loop: true, reason: None }
}

/// A container copies its elements when it grows, which is seldom.
fn is_constructor(symbol: &str) -> bool {
    matches!(&Symbol::parse(symbol).name.path[..], [.., class, last] if class.word == last.word)
}

/// The Rust closure, or the function of its own file, that a call is given as its one argument.
fn passed_function(call: &Region) -> Option<&str> {
    let texts: Vec<_> = call.file.tokens[call.range.end..].iter().take(3).map(|token| &*token.text).collect();
    match texts[..] {
        ["(", "|" | "move", _] => Some(CLOSURE),
        ["(", name, ")"] => {
            call.file.functions.iter().any(|found| &*call.file.tokens[found.tokens.start].text == name).then_some(name)
        }
        _ => None,
    }
}

pub fn with_callbacks(mut all: Vec<UnitSites>) -> Vec<UnitSites> {
    // A crate's copy of a library function is in any of its codegen units.
    let mut crates = BTreeMap::<_, Vec<_>>::new();
    for sites in &mut all {
        crates.entry((sites.unit.name.clone(), sites.unit.unused.is_empty())).or_default().push(sites);
    }
    for mut units in crates.into_values() {
        let compiled = units.iter_mut().flat_map(|sites| std::mem::take(&mut sites.library_calls));
        let calls: Vec<_> = compiled.chain(COMPARING.map(comparison_by)).collect();
        let mut library = Library::default();
        calls.iter().for_each(|call| library.calls.entry(&call.caller).or_default().push(call));
        let below = |function: &str| library.calls_below(function).into_iter().map(|(call, _)| &*call.callee).collect();
        library_loops::add(&mut units, below);
        for sites in units {
            let entries = sites.calls.iter().filter(|call| enters_library(call));
            let copies: Vec<_> = entries.flat_map(|entry| library.callbacks_of(entry)).collect();
            sites.calls.extend(copies);
        }
    }
    all
}

fn enters_library(call: &CallCopy) -> bool {
    match call.is_inlined {
        // In LLVM's code, the chains already lead from an inlined library function to its caller.
        true => call.host.unit.is_gimple,
        // A library's own hint, such as that a slice to sort is likely to be empty, does not make a callback cold.
        false => {
            (call.is_followed && !call.is_guessed_cold) || (call.is_by_library && passed_function(&call.site).is_some())
        }
    }
}

/// A call that leaves the library, and whether a loop there repeats it.
type Callback<'c> = (&'c LibraryCall, bool);

#[derive(Default)]
struct Library<'c> {
    /// By caller.
    calls: HashMap<&'c str, Vec<&'c LibraryCall>>,
    /// By the function that they are below.
    callbacks: HashMap<String, BTreeSet<Callback<'c>>>,
}

impl<'c> Library<'c> {
    fn calls_by(&self, function: &str) -> impl Iterator<Item = &'c LibraryCall> {
        self.calls.get(function).into_iter().flatten().copied()
    }

    fn callbacks_of(&mut self, entry: &CallCopy) -> Vec<CallCopy> {
        // gcc's remarks spell a function in one way, and its code in another.
        let remarked = entry.remark.as_ref().and_then(|remark| remark.argument("Callee"));
        let mut found = BTreeSet::<Callback>::new();
        for function in [&*entry.callee].into_iter().chain(remarked) {
            if !self.callbacks.contains_key(function) {
                self.callbacks.insert(function.into(), self.callbacks_below(function));
            }
            found.extend(&self.callbacks[function]);
        }
        let inlined = |callee: &str, is_in_loop| CallCopy {
            callee: callee.into(),
            callee_place: None,
            is_inlined: true,
            is_followed: true,
            is_implicit: false,
            is_in_loop: is_in_loop || (entry.is_in_loop && entry.is_followed),
            is_to_library: false,
            is_by_library: true,
            reason: None,
            remark: None,
            ..entry.clone()
        };
        if found.is_empty() && entry.is_to_library && !entry.is_inlined {
            // Rust's code has no trace of a callback that only passes on to a library, as most comparisons do.
            return Vec::from_iter(passed_function(&entry.site).map(|name| inlined(name, true)));
        }
        let copy = |&(call, is_in_loop): &Callback| {
            // A real call to a forwarder is as good as one to the callback inside it.
            let is_forwarded = call.is_inlined && !call.is_in_loop && is_forwarder(&call.caller);
            CallCopy {
                is_inlined: call.is_inlined && !is_forwarded,
                is_by_library: !is_forwarded,
                reason: call.reason.clone(),
                ..inlined(&call.callee, is_in_loop)
            }
        };
        found.iter().map(copy).collect()
    }

    fn calls_below(&self, function: &str) -> BTreeSet<Callback<'c>> {
        let mut pending = Vec::from_iter(self.calls_by(function).map(|call| (call, call.is_in_loop)));
        let mut reached = BTreeSet::new();
        while let Some((call, is_repeated)) = pending.pop() {
            if reached.insert((call, is_repeated)) {
                pending.extend(self.calls_by(&call.callee).map(|next| (next, is_repeated || next.is_in_loop)));
            }
        }
        reached
    }

    fn callbacks_below(&self, function: &str) -> BTreeSet<Callback<'c>> {
        let mut reached = self.calls_below(function);
        reached.retain(|(call, _)| match &*call.callee {
            // Outside a loop, a library's indirect call is most often its own, as when a `shared_ptr` lets go.
            INDIRECT => call.is_in_loop || is_forwarder(&call.caller),
            callee => !Symbol::parse(callee).is_library() && !is_constructor(callee),
        });
        reached
    }
}
