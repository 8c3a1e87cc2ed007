//! A library calls the project's closures, comparators and iterators. Those calls count at the line that called the library.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::calls::is_forwarder;
use super::model::{CallCopy, INDIRECT, LibraryCall, UnitSites};
use super::region::Region;
use super::unit_remarks::call_key;
use crate::project::Compiled;
use crate::remarks::names::{CLOSURE, Symbol};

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
        let unit = Arc::clone(&units[0].unit);
        let is_gimple = unit.is_gimple;
        let calls: Vec<_> = units.iter_mut().flat_map(|sites| std::mem::take(&mut sites.library_calls)).collect();
        let mut library = Library { unit, by_caller: HashMap::default(), found: HashMap::default() };
        for call in &calls {
            library.by_caller.entry(call_key(&call.caller, &library.unit)).or_default().push(call);
        }
        for sites in units {
            // In LLVM's code, the chains already lead from an inlined library function to its caller.
            // A library's own hints, such as that a slice to sort is likely to be empty, do not make a callback cold.
            let is_entry = |call: &&CallCopy| match call.is_inlined {
                true => is_gimple,
                false => call.is_followed || (call.is_by_library && passed_function(&call.site).is_some()),
            };
            let entries = sites.calls.iter().filter(is_entry);
            let copies: Vec<_> = entries.flat_map(|entry| library.callbacks_of(entry)).collect();
            sites.calls.extend(copies);
        }
    }
    all
}

struct Library<'c> {
    unit: Arc<Compiled>,
    by_caller: HashMap<String, Vec<&'c LibraryCall>>,
    /// What [`Self::reach`] gave, by its arguments.
    found: HashMap<(String, bool), BTreeSet<(&'c LibraryCall, bool)>>,
}

impl<'c> Library<'c> {
    fn callbacks_of(&mut self, entry: &CallCopy) -> Vec<CallCopy> {
        let start = (call_key(&entry.callee, &self.unit), entry.is_inlined);
        if !self.found.contains_key(&start) {
            self.found.insert(start.clone(), self.reach(&start.0, start.1));
        }
        let copy = |(call, is_in_loop): (&LibraryCall, bool)| {
            // A real call to a forwarder is as good as one to the callback inside it.
            let is_forwarded = call.is_inlined && !call.is_in_loop && is_forwarder(&call.caller);
            CallCopy {
                callee: call.callee.clone(),
                is_inlined: call.is_inlined && !is_forwarded,
                is_followed: true,
                is_implicit: false,
                is_in_loop: is_in_loop || (entry.is_in_loop && entry.is_followed),
                is_to_library: false,
                is_by_library: !is_forwarded,
                reason: call.reason.clone(),
                remark: None,
                ..entry.clone()
            }
        };
        let found = &self.found[&start];
        // Rust's code has no trace of a callback that only passes on to a library, as most comparisons do.
        let folded = passed_function(&entry.site).filter(|_| found.is_empty() && self.by_caller.contains_key(&start.0));
        let folded = folded.map(|name| LibraryCall {
            caller: String::new(),
            callee: name.into(),
            is_inlined: true,
            is_in_loop: true,
            reason: None,
        });
        found.iter().copied().chain(folded.as_ref().map(|call| (call, true))).map(copy).collect()
    }

    /// The calls that leave the library from below a function, each with whether a loop there repeats it.
    fn reach(&self, start: &str, is_inlined: bool) -> BTreeSet<(&'c LibraryCall, bool)> {
        let (mut pending, mut seen, mut found) = (vec![(start.to_owned(), false)], BTreeSet::new(), BTreeSet::new());
        while let Some((caller, is_repeated)) = pending.pop() {
            for &call in self.by_caller.get(&caller).into_iter().flatten().filter(|call| call.is_inlined || !is_inlined)
            {
                let next = (call_key(&call.callee, &self.unit), is_repeated || call.is_in_loop);
                // Outside a loop, a library's indirect call is most often its own, as when a `shared_ptr` lets go.
                let is_callback = match &*call.callee {
                    INDIRECT => call.is_in_loop || is_forwarder(&call.caller),
                    callee => !Symbol::parse(callee).is_library() && !is_constructor(callee),
                };
                if self.by_caller.contains_key(&next.0) {
                    pending.extend(seen.insert(next.clone()).then_some(next));
                } else if is_callback {
                    found.insert((call, next.1));
                }
            }
        }
        found
    }
}
