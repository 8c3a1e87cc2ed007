//! The source with its remarks, for the terminal.

use std::io::{self, Write};

use owo_colors::{OwoColorize, Style};

use super::annotated::{Annotated, Note};
use super::overview::{MissedSite, Overview};
use crate::remarks::Kind;
use crate::remarks::passes::INLINE;

const CONTEXT: u32 = 2;
const SITES_SHOWN: usize = 10;

pub fn write(annotated: &Annotated, out: &mut dyn Write) -> io::Result<()> {
    let mut sites = Overview::of(annotated).sites;
    sites.truncate(SITES_SHOWN);
    if let Some(first) = sites.first() {
        let title = if first.hotness.is_some() {
            "Hottest missed optimizations"
        } else {
            "Missed optimizations, by loop depth"
        };
        writeln!(out, "{}", title.bold())?;
        for MissedSite { file, note, hotness, depth, advice, .. } in &sites {
            let rank = first.hotness.map_or(*depth as u64, |_| hotness.unwrap_or(0));
            let reasons = if note.reasons.is_empty() { String::new() } else { format!(": {}", note.reasons) };
            writeln!(out, "{rank:>8}  {file}:{}: {}{reasons}", note.line, note.message)?;
            advice.iter().try_for_each(|advice| writeln!(out, "{:8}  {} {advice}", "", "advice:".cyan()))?;
        }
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
                let related =
                    note.related.as_ref().map(|(file, line)| format!(" (see {file}:{line})")).unwrap_or_default();
                let label = format!("{} {}", note.kind_name(), note.pass);
                writeln!(
                    out,
                    "{:width$} = {} {} {}{related}{hotness}",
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
        _ if note.is_miss => Style::new().red(),
        Some(Kind::Passed) => Style::new().green(),
        _ => Style::new().cyan(),
    }
}
