//! The source with its remarks, for the terminal.

use std::io::{self, Write};

use owo_colors::{OwoColorize, Style};

use super::annotated::{Annotated, Note};
use crate::remarks::Kind;
use crate::remarks::passes::INLINE;

const CONTEXT: u32 = 2;
const HOTTEST_SHOWN: usize = 10;

pub fn write(annotated: &Annotated, out: &mut dyn Write) -> io::Result<()> {
    let hottest: Vec<_> = annotated
        .misses(HOTTEST_SHOWN)
        .into_iter()
        .filter_map(|(file, note, hotness)| Some((file, note, hotness?)))
        .collect();
    if !hottest.is_empty() {
        writeln!(out, "{}", "Hottest missed optimizations".bold())?;
        hottest.iter().try_for_each(|(file, note, hotness)| {
            writeln!(out, "{hotness:>8}  {file}:{}: {}", note.line, note.message)
        })?;
        writeln!(out)?;
    }
    for file in annotated.files() {
        let (rows, found) = annotated.rows(file, CONTEXT);
        let aside = if found || file.is_empty() { "" } else { " (source not found; see --source-dir)" };
        writeln!(out, "{}{aside}", if file.is_empty() { "(no source location)" } else { file }.bold())?;
        let width = rows.last().map_or(1, |row| row.number.to_string().len());
        for row in rows {
            if row.follows_gap {
                writeln!(out, "{:>width$} :", "")?;
            }
            writeln!(
                out,
                "{} {}",
                format_args!("{:>width$} |", row.number).dimmed(),
                row.text.replace(char::is_control, " ")
            )?;
            let in_several = row.notes.iter().any(|(note, _)| note.function != row.notes[0].0.function);
            for (note, hotness) in row.notes {
                let function =
                    if in_several && note.pass != INLINE { format!(" in {}", note.function) } else { String::new() };
                let hotness = hotness.map(|hotness| format!(" (hotness: {hotness})")).unwrap_or_default();
                let label = format!("{} {}", note.kind_name(), note.pass);
                writeln!(
                    out,
                    "{:width$} = {} {} {}{hotness}",
                    "",
                    label.trim_end().style(style(note)),
                    format_args!("col {}{function}:", note.column).dimmed(),
                    note.message
                )?;
            }
        }
        writeln!(out)?;
    }
    writeln!(out, "{:>7} {:>7} {:>8} {:>7}  pass", "passed", "missed", "analysis", "failure")?;
    annotated.by_pass().iter().try_for_each(|(pass, [passed, missed, analysis, failure])| {
        writeln!(out, "{passed:7} {missed:7} {analysis:8} {failure:7}  {pass}")
    })
}

fn style(note: &Note) -> Style {
    match note.kind {
        Some(Kind::Passed) => Style::new().green(),
        _ if note.is_miss => Style::new().red(),
        _ => Style::new().cyan(),
    }
}
