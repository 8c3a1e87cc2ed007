//! The result of `remarklit diff`, as text, Markdown, JSON or SARIF.

use std::fmt::Write;

use owo_colors::OwoColorize;
use serde_json::json;

use super::change::{Change, Changes};
use crate::remarks::passes::{INLINE, SLP, VECTORIZE};
use crate::sites::INDIRECT;

fn describe(change: &Change, lost: bool, name: impl Fn(&str) -> String) -> String {
    let verb = |past: &str| format!("{} {past}", if lost { "is no longer" } else { "is now" });
    let place =
        |lead: &str| change.function.as_ref().map(|function| format!(" {lead} {}", name(function))).unwrap_or_default();
    let what = match (&*change.pass, change.callee.as_deref(), &change.old_width, &change.new_width) {
        (INLINE, Some(INDIRECT), ..) => {
            format!("a call{} {} indirect", place("in"), if lost { "is now" } else { "is no longer" })
        }
        (INLINE, Some(callee), ..) if change.is_new_call => {
            format!("a new call to {} is not inlined{}", name(callee), place("into"))
        }
        (INLINE, Some(callee), ..) => format!("{} {}{}", name(callee), verb("inlined"), place("into")),
        (VECTORIZE, _, Some(old), Some(new)) => format!("a loop{} is narrower: width {old}, now {new}", place("in")),
        (VECTORIZE, _, Some(old), None) => format!("a loop{} {}; its width was {old}", place("in"), verb("vectorized")),
        (VECTORIZE, ..) => format!("a loop{} {}", place("in"), verb("vectorized")),
        (SLP, ..) => format!("code{} {}", place("in"), verb("vectorized")),
        (pass, ..) => format!("an optimization by {}{} {}", name(pass), place("in"), verb("made")),
    };
    if change.others > 0 { format!("{what} (and {} more with the same cause)", change.others) } else { what }
}

fn quoted(name: &str) -> String {
    format!("'{name}'")
}

fn details(change: &Change) -> impl Iterator<Item = String> {
    let labelled = [("copy", &change.copy), ("reason", &change.reason)];
    labelled.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)))
}

/// A loss with its details, a line each.
pub fn full_sentence(change: &Change) -> String {
    [describe(change, true, quoted)].into_iter().chain(details(change)).collect::<Vec<_>>().join("\n")
}

fn totals(changes: &Changes) -> String {
    let deleted = if changes.gone.is_empty() {
        String::new()
    } else {
        format!(", {} with guarded code deleted", changes.gone.len())
    };
    format!("{} lost, {} gained{deleted}", changes.lost.len(), changes.gained.len())
}

/// Empty when nothing changed.
pub fn text(changes: &Changes, with_gains: bool) -> String {
    let mut text = String::new();
    let gains = changes.gained.iter().filter(|_| with_gains);
    for (change, lost) in changes.lost.iter().map(|change| (change, true)).chain(gains.map(|change| (change, false))) {
        let label = if lost { "lost".red().bold().to_string() } else { "gained".green().to_string() };
        let location = change.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
        _ = writeln!(text, "{location}{label}: {}", describe(change, lost, quoted));
        details(change).for_each(|detail| _ = writeln!(text, "  {detail}"));
    }
    changes
        .gone
        .iter()
        .filter(|_| with_gains)
        .for_each(|function| _ = writeln!(text, "deleted: guarded code in '{function}'"));
    let is_unchanged = changes.lost.is_empty() && changes.gained.is_empty() && changes.gone.is_empty();
    if is_unchanged { text } else { text + &totals(changes) + "\n" }
}

pub fn markdown(changes: &Changes, with_gains: bool) -> String {
    let mut text = format!("### Optimizations: {}\n", totals(changes));
    for (title, group, lost) in [("Lost", &changes.lost, true), ("Gained", &changes.gained, false)] {
        if group.is_empty() || !(lost || with_gains) {
            continue;
        }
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

pub fn sarif(changes: &Changes) -> serde_json::Result<String> {
    let place = |(file, line, column): (&str, u32, u32)| {
        let escape = |byte: u8| match byte {
            _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let region = json!({ "startLine": line.max(1), "startColumn": column.max(1) });
        json!({ "physicalLocation": { "artifactLocation": { "uri": file.bytes().map(escape).collect::<String>() }, "region": region } })
    };
    let result = |change: &Change| {
        let locations = Vec::from_iter(change.file_line_column().map(place));
        json!({ "ruleId": change.pass, "level": "error", "message": { "text": full_sentence(change) }, "locations": locations })
    };
    let tool = json!({ "driver": { "name": "remarklit", "version": env!("CARGO_PKG_VERSION") } });
    let run = json!({ "tool": tool, "results": changes.lost.iter().map(result).collect::<Vec<_>>() });
    serde_json::to_string_pretty(&json!({ "version": "2.1.0", "runs": [run] })).map(|text| text + "\n")
}
