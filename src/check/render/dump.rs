//! The annotated input that `--dump-input` prints.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::style::{Colour, Printer};
use crate::check::file::{Directive, Origin};
use crate::check::matching::trace::{Checked, MatchResult};
use crate::check::options::Detail;
use crate::check::source::Source;
use crate::check::syntax::directives::DirectiveKind;

/// Which lines are shown, fewest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpWhen {
    Never,
    Fail,
    Always,
    Help,
}

/// Each is FileCheck's default where it is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct DumpOptions {
    pub when: Option<DumpWhen>,
    pub filter: Option<Filter>,
    pub context: Option<usize>,
}

/// Prints all that FileCheck does after a check: its messages, then the dump if one is due.
pub fn report(checked: &Checked, check_file: &[u8], dump: DumpOptions, printer: &mut Printer) {
    let when = dump.when.unwrap_or(DumpWhen::Fail);
    printer.trace(checked, when == DumpWhen::Never);
    if when == DumpWhen::Always || (when == DumpWhen::Fail && !checked.passed()) {
        printer.put("\nInput file: ");
        printer.put(&checked.input.source.name);
        printer.put("\nCheck file: ");
        printer.put(check_file);
        printer.put("\n\n-dump-input=help explains the following input dump.\n\n");
        let filter = dump.filter.unwrap_or(if when == DumpWhen::Always { Filter::All } else { Filter::Error });
        print(printer, checked, filter, dump.context.unwrap_or(5));
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Style {
    lead: u8,
    colour: Colour,
    note: &'static str,
    is_error: bool,
}

const fn style(lead: u8, colour: Colour, note: &'static str, is_error: bool) -> Style {
    Style { lead, colour, note, is_error }
}

const MATCHED: Style = style(b'^', Colour::GREEN, "", false);
const FORBIDDEN: Style = style(b'!', Colour::RED, "error: no match expected", true);
const MISPLACED: Style = style(b'!', Colour::RED, "error: match on wrong line", true);
const OVERLAPPED: Style = style(b'!', Colour::CYAN, "discard: overlaps earlier match", false);
const ABSENT: Style = style(b'X', Colour::GREEN, "", false);
const MISSING: Style = style(b'X', Colour::RED, "error: no match found", true);
const INVALID: Style = style(b'X', Colour::RED, "error: match failed for invalid pattern", true);
const GUESS: Style = style(b'?', Colour::MAGENTA, "possible intended match", true);

struct Mark<'a> {
    directive: &'a Directive<'a>,
    style: Style,
    range: Range<usize>,
    /// Replaces the style's own note.
    note: Option<String>,
}

/// A mark placed on lines and columns, which count from 1.
struct Annotation<'a> {
    mark: Mark<'a>,
    label: String,
    first: (usize, usize),
    last_line: usize,
    /// On the last line; `usize::MAX` when the mark runs through its newline.
    end_column: usize,
}

impl Annotation<'_> {
    fn columns(&self, line: usize) -> Range<usize> {
        (if line == self.first.0 { self.first.1 } else { 1 })..if line == self.last_line {
            self.end_column
        } else {
            usize::MAX
        }
    }
}

fn marks<'a>(checked: &Checked<'a>) -> Vec<Mark<'a>> {
    let mut marks: Vec<Mark> = Vec::new();
    for attempt in &checked.trace {
        let directive = attempt.directive;
        let (style, range) = match &attempt.outcome {
            MatchResult::Matched(found) => (MATCHED, found),
            MatchResult::Forbidden(found) => (FORBIDDEN, found),
            MatchResult::Misplaced(found) => (MISPLACED, found),
            MatchResult::Overlapped(earlier) => (OVERLAPPED, earlier),
            MatchResult::Absent => (ABSENT, &attempt.searched),
            MatchResult::Missing(_) => (MISSING, &attempt.searched),
            MatchResult::Invalid(_) => (INVALID, &attempt.searched),
        };
        if style == MISPLACED || style == OVERLAPPED {
            // These pass judgement on a match that is already marked, if matches are being marked.
            let own = marks
                .iter_mut()
                .rev()
                .take_while(|mark| std::ptr::eq(mark.directive, directive) && mark.style == MATCHED);
            if own.map(|mark| mark.style = style).count() > 0 {
                continue;
            }
        }
        let mut add = |style, range, note| marks.push(Mark { directive, style, range, note });
        let point = range.start..range.start;
        add(style, range.clone(), None);
        if let MatchResult::Invalid(errors) = &attempt.outcome {
            errors.iter().for_each(|error| add(style, point.clone(), Some(error.message.to_string())));
        }
        attempt.substitution_notes().for_each(|note| add(style, point.clone(), Some(note)));
        attempt.capture_notes().for_each(|(note, range)| add(style, range, Some(note)));
        attempt.guess.iter().for_each(|&at| add(GUESS, at..at, None));
        if let MatchResult::Missing(hints) = &attempt.outcome {
            hints.iter().map(|hint| checked.input.spans[hint.record].start).for_each(|at| add(GUESS, at..at, None));
        }
    }
    marks
}

fn annotations<'a>(marks: Vec<Mark<'a>>, input: &Source) -> Vec<Annotation<'a>> {
    let mut counts: HashMap<*const Directive, (usize, usize)> = HashMap::default();
    marks.iter().for_each(|mark| counts.entry(mark.directive).or_default().1 += 1);
    let place = |offset| (input.line(offset), input.column(offset));
    let annotate = |mark: Mark<'a>| {
        let header = &mark.directive.header;
        let mut label = match header.kind {
            DirectiveKind::Plain => if header.count > 1 { "count" } else { "check" }.to_owned(),
            kind => kind.suffix().unwrap_or("eof").to_ascii_lowercase(),
        };
        label += &match mark.directive.origin {
            Origin::Line(line) => format!(":{line}"),
            Origin::Implicit(number) => format!(":imp{number}"),
        };
        let (seen, total) = counts.entry(mark.directive).or_default();
        if *total > 1 {
            label += &format!("'{seen}");
        }
        *seen += 1;
        let (first, end) = (place(mark.range.start), place(mark.range.end));
        let (last_line, end_column) = match end {
            (line, column) if line == first.0 => (line, column.max(first.1 + 1)),
            (line, 1) => (line - 1, usize::MAX),
            end => end,
        };
        Annotation { mark, label, first, last_line, end_column }
    };
    marks.into_iter().map(annotate).collect()
}

struct Dump<'a> {
    input: &'a Source,
    annotations: Vec<Annotation<'a>>,
    /// Annotations that have not begun, latest first, and those that have and may not have ended.
    waiting: Vec<usize>,
    active: BTreeSet<usize>,
    label_width: usize,
    shades_unmatched: bool,
}

fn print(printer: &mut Printer, checked: &Checked, filter: Filter, context: usize) {
    let input = &checked.input.source;
    let annotations = annotations(marks(checked), input);
    let text_lines = input.line_starts().len() - usize::from(input.text.is_empty() || input.text.ends_with(b"\n"));
    let last_line = annotations.iter().map(|annotation| annotation.last_line).fold(text_lines, usize::max);
    let mut wanted: Vec<(usize, usize)> = match filter {
        Filter::All => vec![(1, last_line)],
        Filter::AnnotationFull => annotations.iter().map(|a| (a.first.0, a.last_line)).collect(),
        _ => annotations
            .iter()
            .filter(|a| filter != Filter::Error || a.mark.style.is_error)
            .map(|a| (a.first.0, a.first.0))
            .collect(),
    };
    wanted.sort_unstable();
    let mut waiting: Vec<usize> = (0..annotations.len()).collect();
    waiting.sort_by_key(|&index| std::cmp::Reverse(annotations[index].first.0));
    let label_width =
        annotations.iter().map(|a| a.label.len()).fold(text_lines.max(1).to_string().len(), usize::max) + 3;
    let shades_unmatched = checked.options.detail > Detail::Failures;
    let mut dump = Dump { input, annotations, waiting, active: BTreeSet::new(), label_width, shades_unmatched };

    printer.put("Input was:\n<<<<<<\n");
    printer.paint(Colour::BOLD, "");
    let mut next = 1;
    for (first, last) in wanted {
        let shown = first.saturating_sub(context).max(next)..last.saturating_add(context).min(last_line) + 1;
        dump.elide(printer, next..shown.start);
        next = next.max(shown.end);
        shown.for_each(|line| dump.line(printer, line));
    }
    dump.elide(printer, next..last_line + 1);
    printer.put(">>>>>>\n");
}

impl Dump<'_> {
    /// Prints dots for `lines`, unless the lines themselves are no longer than the dots.
    fn elide(&mut self, printer: &mut Printer, lines: Range<usize>) {
        const DOTS: usize = 3;
        let mut short = Vec::new();
        lines
            .take(DOTS + 1)
            .for_each(|line| self.line(&mut Printer { out: &mut short, coloured: printer.coloured }, line));
        if memchr::memchr_iter(b'\n', &short).count() <= DOTS {
            return printer.put(short);
        }
        for _ in 0..DOTS {
            printer.paint(Colour::BLACK, format!("{:>1$}", ".", self.label_width));
            printer.put("\n");
        }
    }

    fn line(&mut self, printer: &mut Printer, line: usize) {
        while let Some(index) = self.waiting.pop_if(|index| self.annotations[*index].first.0 <= line) {
            self.active.insert(index);
        }
        self.active.retain(|&index| self.annotations[index].last_line >= line);
        let annotations = || self.active.iter().map(|&index| &self.annotations[index]);
        let mut text = self.input.text[self.input.line_range(line)].to_vec();
        if let Some(newline @ b'\n') = text.last_mut() {
            *newline = b' ';
        }

        printer.paint(Colour::BLACK, format!("{line:>0$}: ", self.label_width));
        printer.switch(Colour::BOLD);
        if self.shades_unmatched && printer.coloured {
            printer.switch(Colour::ON_CYAN);
            let mut was_matched = false;
            for (byte, column) in text.iter().zip(1..) {
                let matched = annotations().any(|a| a.mark.style == MATCHED && a.columns(line).contains(&column));
                if std::mem::replace(&mut was_matched, matched) != matched {
                    printer.switch(if matched { Colour::RESET } else { Colour::ON_CYAN });
                }
                printer.put([*byte]);
            }
        } else {
            printer.put(&text);
        }
        printer.switch(Colour::RESET);
        printer.put("\n");
        for annotation in annotations() {
            printer.paint(annotation.mark.style.colour, self.row(annotation, line, text.len()));
        }
    }

    /// An annotation's row under a line of `width` bytes.
    fn row(&self, annotation: &Annotation, line: usize, width: usize) -> Vec<u8> {
        let Mark { style, range, note, .. } = &annotation.mark;
        let (lead, note) = match note {
            _ if line != annotation.first.0 => (b'~', ""),
            Some(note) => (if range.is_empty() { b' ' } else { style.lead }, note.as_str()),
            None => (style.lead, style.note),
        };
        let columns = annotation.columns(line);
        let mut row = format!("{:<1$}  ", annotation.label, self.label_width).into_bytes();
        let margin = row.len();
        row.resize(margin + columns.start - 1, b' ');
        row.push(lead);
        row.resize(row.len().max(margin + width.min(columns.end - 1)), b'~');
        if !note.is_empty() {
            row.resize(row.len().max(margin + width) + 1, b' ');
            row.extend(note.bytes());
        }
        row.push(b'\n');
        row
    }
}
