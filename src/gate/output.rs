//! The result of `remarklit diff`, as text, Markdown or JSON.

use std::fmt::Write;

use owo_colors::OwoColorize;

use super::compare::{Change, Changes};
use crate::remarks::passes::{INLINE, VECTORIZE};

fn describe(change: &Change, lost: bool, name: impl Fn(&str) -> String) -> String {
    let verb = |past: &str| format!("{} {past}", if lost { "is no longer" } else { "is now" });
    let place =
        |lead: &str| change.function.as_ref().map(|function| format!(" {lead} {}", name(function))).unwrap_or_default();
    match (&*change.pass, &change.callee) {
        (INLINE, Some(callee)) => format!("{} {}{}", name(callee), verb("inlined"), place("into")),
        (VECTORIZE, _) => format!("a loop{} {}", place("in"), verb("vectorized")),
        (pass, _) => format!("an optimization by {}{} {}", name(pass), place("in"), verb("made")),
    }
}

fn totals(changes: &Changes) -> String {
    format!("{} lost, {} gained", changes.lost.len(), changes.gained.len())
}

/// Empty when nothing changed.
pub fn text(changes: &Changes) -> String {
    let mut text = String::new();
    for (change, lost) in
        changes.lost.iter().map(|change| (change, true)).chain(changes.gained.iter().map(|change| (change, false)))
    {
        let label = if lost { "lost".red().bold().to_string() } else { "gained".green().to_string() };
        let location = change.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
        _ = writeln!(text, "{location}{label}: {}", describe(change, lost, |name| format!("'{name}'")));
        change.reason.iter().for_each(|reason| _ = writeln!(text, "  reason: {reason}"));
    }
    if text.is_empty() { text } else { text + &totals(changes) + "\n" }
}

pub fn markdown(changes: &Changes) -> String {
    let mut text = format!("### Optimizations: {}\n", totals(changes));
    for (title, group, lost) in [("Lost", &changes.lost, true), ("Gained", &changes.gained, false)]
        .into_iter()
        .filter(|(_, group, _)| !group.is_empty())
    {
        _ = writeln!(text, "\n| {title} | Where | Reason |\n|---|---|---|");
        for change in group {
            let [location, reason] =
                [&change.location, &change.reason].map(|cell| escaped(cell.as_deref().unwrap_or_default()));
            _ = writeln!(text, "| {} | {location} | {reason} |", describe(change, lost, code));
        }
    }
    text
}

/// A code span for a table cell, with a fence longer than any run of backticks in it.
fn code(name: &str) -> String {
    let (fence, pad) = ("`".repeat(name.matches('`').count() + 1), if name.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", name.replace('|', r"\|").replace(char::is_control, " "))
}

fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ")
        .chars()
        .flat_map(|c| "\\`*_[]<>|&~!#@".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

pub fn json(changes: &Changes) -> serde_json::Result<String> {
    serde_json::to_string_pretty(changes).map(|text| text + "\n")
}
