//! Chooses the Rust functions to build apart. rustc leaves a small or `#[inline]` one to the crates that call it.

use std::collections::{BTreeMap, BTreeSet};

use super::model::UnitSites;
use super::region::Region;
use super::uncompiled::{self, called};
use crate::outline::{SourceFunction, SourceToken};
use crate::project::Unused;

const OPERATORS: [&str; 10] = ["+", "-", "*", "/", "%", "^", "&", "|", "<", ">"];
/// Stands for a name that cannot be told.
const ANY_NAME: &str = "$";

/// Those with no code in `units` that other crates can reach, and that may hold a site or are wanted.
pub fn functions(units: &[UnitSites], is_wanted: &dyn Fn(&Region) -> bool) -> Unused {
    let absent = uncompiled::functions(&Vec::from_iter(units));
    let mut callers: BTreeMap<&str, Vec<&Region>> = BTreeMap::new();
    for function in &absent {
        called(function, body(function).range).for_each(|name| callers.entry(name).or_default().push(function));
    }
    // A wrapper may be all that instantiates a function which does the work.
    let mut pending = Vec::from_iter(absent.iter().filter(|function| is_wanted(function) || may_hold_site(function)));
    let mut chosen = BTreeSet::new();
    while let Some(function) = pending.pop() {
        if chosen.insert(function) {
            pending.extend(callers.get(name(function)).into_iter().flatten());
        }
    }
    chosen.retain(|function| {
        let is_reached = |found: &SourceFunction| found.is_public || callers.contains_key(name(function));
        function.is_named_by_macro()
            || function.written_function().is_some_and(|found| !found.is_generic && is_reached(found))
    });
    let mut unused = Unused::new();
    for sites in units.iter().filter(|sites| sites.unit.is_rust_library) {
        let paths: BTreeSet<_> = sites.rust_files.iter().map(|file| &file.path).collect();
        let pairs = sites.rust_files.iter().flat_map(|file| file.tokens.array_windows());
        let types = pairs
            .filter(|[keyword, _]| matches!(&*keyword.text, "struct" | "enum"))
            .map(|[_, name]| &*name.text)
            .collect();
        for function in chosen.iter().filter(|function| paths.contains(&function.file.path)) {
            let names = if function.is_named_by_macro() {
                macro_arguments(function, sites).into_iter().map(String::from).collect()
            } else {
                vec![name_in_type(function, &types)]
            };
            names.into_iter().for_each(|name| _ = unused.entry(sites.unit.name.clone()).or_default().insert(name));
        }
    }
    unused
}

fn name(function: &Region) -> &str {
    &function.tokens()[0].text
}

/// A method's name is `Type::name`, so that one `new` does not bring all the others. An alias is not in its symbol.
fn name_in_type(function: &Region, types: &BTreeSet<&str>) -> String {
    let owner = function.written_function().and_then(|found| found.name.rsplit("::").nth(1));
    owner.filter(|owner| types.contains(owner)).map(|owner| format!("{owner}::")).unwrap_or_default() + name(function)
}

/// The words that are given to the macro which defines `fn $name`.
fn macro_arguments<'s>(function: &Region, sites: &'s UnitSites) -> Vec<&'s str> {
    let before = &function.file.tokens[..function.range.start];
    let definition = before
        .array_windows()
        .rfind(|[keyword, _, _, rules]| &*keyword.text == "macro_rules" && rules.end >= function.range.start);
    let is_whole_name =
        matches!(function.tokens(), [sign, _, next, ..] if &*sign.text == "$" && matches!(&*next.text, "(" | "<"));
    let Some([_, _, macro_name, _]) = definition.filter(|_| is_whole_name) else { return vec![ANY_NAME] };
    let mut words = Vec::new();
    for tokens in sites.rust_files.iter().map(|file| &file.tokens) {
        for (index, [name, mark, arguments]) in tokens.array_windows().enumerate() {
            if name.text == macro_name.text && &*mark.text == "!" {
                let given = tokens[index + 2..=arguments.end].iter().map(|token| &*token.text);
                words.extend(given.filter(|word| *word == ANY_NAME || word.starts_with(char::is_lowercase)));
            }
        }
    }
    words
}

fn body(function: &Region) -> Region {
    function.with(function.written_function().map_or(function.range.start, |found| found.body)..function.range.end)
}

/// A site needs a loop, which a closure or a macro may hide, or one operation done twice, which may be packed.
fn may_hold_site(function: &Region) -> bool {
    let (body, mut operations) = (body(function), BTreeSet::new());
    let is_telling = |[before, token]: &[SourceToken; 2]| {
        let follows_value =
            before.is_word() || matches!(&*before.text, ")" | "]") || before.text.starts_with(char::is_numeric);
        let operator = token.text.strip_suffix('=').unwrap_or(&token.text);
        match &*token.text {
            "for" | "while" | "loop" | "|" | "$" => true,
            "!" => before.is_word() && !matches!(&*before.text, "if" | "matches" | "write" | "panic" | "unreachable"),
            "(" => {
                before.text.starts_with(|first: char| first.is_lowercase() || first == '_')
                    && !operations.insert(before.text.clone())
            }
            _ => follows_value && OPERATORS.contains(&operator) && !operations.insert(operator.into()),
        }
    };
    !function.loops().is_empty() || body.tokens().array_windows().any(is_telling)
}
