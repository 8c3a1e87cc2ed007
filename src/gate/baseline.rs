//! The baseline file: a build's optimizations, with no lines, costs or wording, so that it changes only when they do.

use std::fmt::Write;

use super::decisions::{Decisions, Seen, Site, Subject, Tally, count};
use crate::limits;
use crate::remarks::passes::{INLINE, VECTORIZE};
use crate::remarks::{BASELINE_TITLE as TITLE, FormatError, ReadError};

const VERSION: &str = "1";
const COLUMNS: &str = "# pass\tfunction\tcallee\toptimized\tmissed";
/// Without it, a file cut short would only guard less.
const END: &str = "# end";

/// Other passes make many small decisions that change with any edit, so they are written only with `all_passes`.
pub fn write(decisions: &Decisions, all_passes: bool) -> String {
    let mut text = format!("{TITLE}{VERSION}\n{COLUMNS}\n");
    for (Subject { pass, scope, target }, tally) in &decisions.tallies {
        if !tally.passed.is_empty() && (all_passes || pass == INLINE || pass == VECTORIZE) {
            let [pass, scope, target] = [pass, scope, target]
                .map(|field| if field.is_empty() { "-".into() } else { field.replace(char::is_control, " ") });
            _ = writeln!(text, "{pass}\t{scope}\t{target}\t{}\t{}", count(&tally.passed), count(&tally.missed));
        }
    }
    text + END + "\n"
}

pub fn read(name: &str, text: &str) -> Result<Decisions, ReadError> {
    let mut decisions = Decisions { reports_misses: true, is_baseline: true, ..Decisions::default() };
    let damaged = |line, cause: &str| FormatError::on_line(line, cause).in_input(name);
    let lines = || text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    if lines().next().and_then(|line| line.strip_prefix(TITLE)) != Some(VERSION) {
        return Err(damaged(1, "this baseline is from a newer remarklit"));
    }
    if lines().rfind(|line| !line.is_empty()) != Some(END) {
        return Err(damaged(lines().count(), "the baseline does not close with `# end`; it is cut short"));
    }
    for (line, number) in lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
        let (subject, tally) = row(line).ok_or_else(|| {
            let most = limits::BASELINE_SITES;
            damaged(
                number,
                &format!("expected a pass, a function, a callee and two counts up to {most}, separated by tabs"),
            )
        })?;
        decisions.tallies.insert(subject, tally);
    }
    Ok(decisions)
}

fn row(line: &str) -> Option<(Subject, Tally)> {
    let [pass, scope, target, passed, missed] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
    // Only the number of sites is stored, so they share one place with no file.
    let sites = |count: &str| {
        let times = count.parse().ok().filter(|&count| count <= limits::BASELINE_SITES)?;
        Some((times > 0).then(|| (Site::default(), Seen { times, ..Seen::default() })).into_iter().collect())
    };
    let subject =
        Subject { pass: pass.into(), scope: scope.into(), target: if target == "-" { "" } else { target }.into() };
    Some((subject, Tally { passed: sites(passed)?, missed: sites(missed)? }))
}
