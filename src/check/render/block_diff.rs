//! A failed NEXT as a short diff: its label, the checks that no longer hold, and the lines that are there instead.

use bstr::ByteSlice;

use crate::check::file::Directive;
use crate::check::matching::trace::{Attempt, Checked};
use crate::check::pattern::template::Template;
use crate::check::source::Source;
use crate::check::syntax::directives::{DirectiveKind, Modifier};

const LONGEST_EXCERPT: usize = 400;
/// How far ahead checks and output are searched for the place where they agree again.
const AHEAD: usize = 6;

/// `None` for a directive that need not match on the next line.
pub fn block_diff(checked: &Checked, attempt: &Attempt) -> Option<Vec<(&'static str, String)>> {
    let (input, follows) = (&checked.input.source, |check: &&Directive| {
        matches!(check.header.kind, DirectiveKind::Next | DirectiveKind::Empty)
    });
    let (before, rest) = checked.file.directives.split_at(checked.file.directives.element_offset(attempt.directive)?);
    let checks: Vec<_> = rest.iter().take_while(follows).take(AHEAD).collect();
    checks.first()?;
    let previous = input.line(attempt.searched.start);
    let lines: Vec<_> =
        (previous + 1..).map(|line| input.line_range(line)).take_while(|line| !line.is_empty()).take(AHEAD).collect();
    let agree = |&(check, line): &(usize, usize)| {
        let (check, text) = (checks[check], input.text[lines[line].clone()].trim_end_with(|end| end == '\n'));
        let template =
            Template::new(check.text, check.header.modifier == Some(Modifier::Literal), false, checked.options);
        if check.header.kind == DirectiveKind::Empty { text.is_empty() } else { template.fits(text) }
    };
    let places = (0..checks.len()).flat_map(|check| (0..lines.len()).map(move |line| (check, line)));
    let resumed = places.skip(1).filter(agree).min_by_key(|&(check, line)| (check + line, check.abs_diff(line)));
    let (gone, new) = resumed.unwrap_or((1, lines.len().min(1)));
    let written = |check: &Directive| format!("{}: {}", check.header.describe(), check.text.as_bstr());
    let output = |at: usize| format!("{}  (line {})", excerpt(input, at), input.line(at));
    let label = before.iter().rfind(|check| check.header.kind == DirectiveKind::Label);
    let mut rows = Vec::from_iter(label.map(|label| ("under", written(label))));
    rows.push(("after", format!("  {}", output(attempt.searched.start))));
    rows.extend(checks[..gone].iter().map(|check| ("check", format!("- {}", written(check)))));
    rows.extend(lines[..new].iter().map(|line| ("output", format!("+ {}", output(line.start)))));
    rows.extend(resumed.map(|(_, line)| ("then", format!("  {}", output(lines[line].start)))));
    rows.extend(lines.is_empty().then(|| ("output", "  ends here".into())));
    Some(rows)
}

/// The line around `offset`, cut short if it is very long.
pub fn excerpt(source: &Source, offset: usize) -> String {
    let line = source.visual_line(offset);
    let start = line.start.max(offset.saturating_sub(LONGEST_EXCERPT / 2));
    let end = line.end.min(start + LONGEST_EXCERPT);
    let dots = |cut: bool| if cut { "..." } else { "" };
    format!("{}{}{}", dots(start > line.start), source.text[start..end].trim_ascii().as_bstr(), dots(end < line.end))
}
