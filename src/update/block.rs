//! Rewrites directives to match the lines that they are paired with, and fills or closes the gaps in a NEXT chain.

use std::ops::Range;

use bstr::ByteSlice;

use super::align::{EXACT, Words, align};
use super::edits::{Change, Document, HeldBack};
use super::meaning::Meaning;
use super::output::OutputLine;
use super::reword::{assemble, reword};
use super::sameness::doubt;
use super::written::{Written, as_pattern};
use crate::check::Options;
use crate::check::pattern::template::Template;
use crate::check::syntax::directives::DirectiveKind;

/// A directive with the SAME lines that follow it: all that is checked of one line.
pub struct Row<'a> {
    pub directives: Vec<&'a Written<'a>>,
    pub wording: Words,
}

impl<'a> Row<'a> {
    pub fn new(directives: Vec<&'a Written<'a>>) -> Self {
        let text = bstr::join(" ", directives.iter().map(|directive| directive.pattern));
        Self {
            wording: Words::new(directives.iter().flat_map(|directive| directive.template.words()), Meaning::of(&text)),
            directives,
        }
    }

    pub fn head(&self) -> &'a Written<'a> {
        self.directives[0]
    }

    pub fn last_line(&self) -> usize {
        self.directives[self.directives.len() - 1].line
    }

    pub fn follows(&self) -> bool {
        matches!(self.head().header.kind, DirectiveKind::Next | DirectiveKind::Empty)
    }

    pub fn fits(&self, line: &OutputLine) -> bool {
        if self.head().header.kind == DirectiveKind::Empty {
            line.text.is_empty()
        } else {
            self.directives.iter().all(|directive| directive.template.fits(&line.text))
        }
    }

    pub fn score(&self, line: &OutputLine) -> f32 {
        let is_opposite = || self.wording.meaning.change_to(&self.wording.meaning, &line.wording.meaning).is_some();
        match self.fits(line) {
            true if !line.is_echo && !is_opposite() => EXACT,
            true => EXACT / 2.0,
            false if line.is_echo => 0.0,
            false => self.wording.likeness(&line.wording),
        }
    }
}

pub struct Rewriter<'a> {
    pub document: &'a Document<'a>,
    pub lines: &'a [OutputLine<'a>],
}

impl Rewriter<'_> {
    /// Rewords the directives of `row` that do not match `line`. Inside a record, the record as a whole is judged.
    pub fn fit(&self, row: &Row, line: &OutputLine, in_record: bool, change: &mut Change) {
        for directive in row
            .directives
            .iter()
            .filter(|directive| directive.header.kind != DirectiveKind::Empty && !directive.template.fits(&line.text))
        {
            let escape =
                |text: &[u8]| if directive.is_literal() { text.to_vec() } else { as_pattern(text, self.document) };
            let whole_argument =
                || is_plain_argument(directive).then(|| escape(&spaced_like(line, std::slice::from_ref(row))));
            let reworded = whole_argument()
                .or_else(|| reword(&directive.template, &line.text).map(|pieces| assemble(&pieces, escape)));
            let covered = reworded.as_deref().map_or(line.wording.meaning.clone(), Meaning::of);
            let decision = directive.meaning.change_to(&covered, &line.wording.meaning).filter(|_| !in_record);
            let pattern = match (decision, reworded) {
                (Some(reason), reworded) => {
                    change.hold_back(reason);
                    reworded
                        .filter(|_| !directive.meaning.is_remark)
                        .unwrap_or_else(|| escape(restated(directive, line)))
                }
                (None, Some(reworded)) if !reworded.trim_ascii().is_empty() => {
                    match doubt(directive.pattern, &reworded, line.raw).filter(|_| !in_record) {
                        Some(reason) => {
                            change.hold_back(reason);
                            no_weaker(directive, row, line, escape).unwrap_or(reworded)
                        }
                        None => reworded,
                    }
                }
                (None, _) => {
                    change.hold_back("the output no longer fits this check's regexes or variables");
                    escape(line.text.trim_ascii())
                }
            };
            let pattern = if directive.template.strict_blanks && directive.template.covers_line {
                &pattern
            } else {
                pattern.trim_ascii()
            };
            change.edit(directive.line).own = Some(Some(directive.with_pattern(pattern)));
            change.now.get_or_insert_with(|| line.shown());
        }
    }

    /// New directives for `range` of the output, in the style of `model`, which matches the line `model_line`.
    pub fn new_checks(
        &self,
        range: Range<usize>,
        first_kind: DirectiveKind,
        (model, model_line): (&Written, &OutputLine),
        relatives: &[Row],
    ) -> Vec<Vec<u8>> {
        let keeps_all = model.template.strict_blanks && model.template.covers_line;
        let check = |index: usize| {
            let line = &self.lines[index];
            let kind = if line.text.is_empty() {
                DirectiveKind::Empty
            } else if index == range.start {
                first_kind
            } else {
                DirectiveKind::Next
            };
            let text = if keeps_all { line.raw.to_vec() } else { spaced_like(line, relatives) };
            model.sibling(
                kind,
                &as_pattern(&text, self.document),
                if keeps_all { 0 } else { line.indent() - model_line.indent() },
            )
        };
        range.clone().map(check).collect()
    }

    /// Brings the rows of one YAML record in line with the record at `range`.
    pub fn record(&self, rows: &[Row], range: Range<usize>, change: &mut Change) {
        let lines = &self.lines[range.clone()];
        let key = |text: &[u8]| text.trim_ascii().split_str(":").next().map(|key| key.replace(" ", ""));
        let score = |row: usize, line: usize| match (row, line) {
            (0, 0) => 4.0 * EXACT,
            _ if rows[row].fits(&lines[line]) => EXACT,
            _ if key(rows[row].head().pattern) == key(&lines[line].text) => {
                0.2 + 0.7 * rows[row].wording.likeness(&lines[line].wording)
            }
            _ => 0.0,
        };
        let pairs = align(rows.len(), lines.len(), |row| rows[row].follows(), score);
        let mut previous: Option<(usize, usize)> = None;
        for (index, (row, pair)) in rows.iter().zip(pairs).enumerate() {
            let Some(line) = pair else {
                remove(row, change);
                continue;
            };
            self.fit(row, &lines[line], true, change);
            if let Some((earlier, after)) = previous.filter(|&(_, after)| row.follows() && after + 1 < line) {
                let added = self.new_checks(
                    range.start + after + 1..range.start + line,
                    DirectiveKind::Next,
                    (row.head(), &lines[line]),
                    rows,
                );
                change.edit(rows[earlier].last_line()).after.extend(added);
            }
            previous = Some((index, line));
        }
    }
}

/// A new statement of `line` that keeps the check's holes, and does not also accept what the check stated.
fn no_weaker(
    directive: &Written,
    row: &Row,
    line: &OutputLine,
    escape: impl Fn(&[u8]) -> Vec<u8> + Copy,
) -> Option<Vec<u8>> {
    let options = Options { strict_whitespace: directive.template.strict_blanks, ..Options::default() };
    let template = |pattern, covers_line| Template::new(pattern, directive.is_literal(), covers_line, &options);
    // Several checks share a line that SAME continues, and a remark's path and option are not worth stating.
    let is_whole = row.directives.len() == 1 && !line.wording.meaning.is_remark;
    let pattern = assemble(
        &reword(&template(directive.pattern, is_whole || directive.template.covers_line), &line.text)?,
        escape,
    );
    let accepts_old = Template::new(&pattern, directive.is_literal(), false, &options).fits(directive.pattern);
    let can_anchor = is_whole && !directive.is_literal() && !directive.template.covers_line;
    Some(if accepts_old && can_anchor { [b"{{^ *}}", pattern.trim_ascii(), b"{{ *$}}"].concat() } else { pattern })
}

pub fn remove(row: &Row, change: &mut Change) {
    for directive in &row.directives {
        change.edit(directive.line).own = Some(directive.without_check());
        if directive
            .template
            .tokens
            .iter()
            .any(|token| token.is_hole() && token.text.starts_with(b"[[") && token.text.contains(&b':'))
        {
            change.hold = Some(HeldBack::Always("the output for this check is gone, and it defines a variable".into()));
        }
    }
}

/// Whether a directive spells out one argument of a YAML record, which is then best restated whole.
fn is_plain_argument(directive: &Written) -> bool {
    let template = &directive.template;
    directive.pattern.starts_with(b"- ")
        && directive.pattern.contains_str(": ")
        && !template.strict_blanks
        && !template.tokens.iter().any(|token| token.is_hole())
}

/// The part of `line` to check for a new decision: all of the remark, with its location if the old check had one.
fn restated<'l>(directive: &Written, line: &'l OutputLine) -> &'l [u8] {
    let text = line.text.trim_ascii();
    let text = if directive.pattern.contains_str("[-R") {
        text
    } else {
        text.rsplit_once_str(" [-R").map_or(text, |(remark, _)| remark)
    };
    let first_word =
        directive.template.tokens.first().filter(|token| token.is_word()).and_then(|token| text.find(token.text));
    let message = || text.rfind("remark: ").map(|at| at + "remark: ".len());
    let start = if directive.meaning.line.is_some() || directive.pattern.contains_str("remark:") {
        first_word.or(Some(0))
    } else {
        message()
    };
    if directive.template.covers_line { line.text.trim_ascii() } else { &text[start.unwrap_or(0)..] }
}

/// A line's text with the spacing after its key that a check of the same key has, or else its own.
fn spaced_like(line: &OutputLine, relatives: &[Row]) -> Vec<u8> {
    let own = line.raw.trim_ascii();
    let Some((key, value)) = own.split_once_str(": ") else { return own.into() };
    let spacing = relatives.iter().find_map(|row| row.head().pattern.strip_prefix(key)?.strip_prefix(b":"));
    spacing.map_or(own.into(), |rest| {
        [key, b":", &rest[..rest.len() - rest.trim_ascii_start().len()], value.trim_ascii()].concat()
    })
}
