//! Writes one check for one line of output: an old check reworded, a new one, or the negation of one that is gone.

use std::ops::Range;

use bstr::ByteSlice;

use super::captures::Captures;
use super::edits::{Change, Document};
use super::output::{Output, OutputLine};
use super::remark_checks;
use super::reword::Rewording;
use super::sameness::doubt;
use super::tokens::{Token, Values, example, literal, tokens};
use super::written::{Written, assemble};
use crate::check::pattern::template::{Template, Token as Part};
use crate::check::syntax::directives::{DirectiveKind, Header};
use crate::check::syntax::pieces::{VariableRole, pieces};
use crate::check::{Body, Options, Stepper};

pub const NO_EDIT: &str = "no edit makes this check pass without weakening it";

/// How much of its line a new pattern may state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// A SAME check needs the rest of the line.
    Part,
    AsNeeded,
    /// A field of a YAML record, which is judged with the others.
    Field,
}

pub struct Restater<'a> {
    pub document: &'a Document<'a>,
    pub output: &'a Output<'a>,
    pub stepper: Stepper<'a>,
    pub captures: Captures,
    /// Whether a check has been added to a chain, which tells the new output from the old by itself.
    pub has_new_line: bool,
}

impl<'a> Restater<'a> {
    /// Matches a pattern in the place of `directive`'s own, and defines its variables.
    pub fn find(&mut self, directive: &Written<'a>, pattern: &[u8], range: Range<usize>) -> Option<Range<usize>> {
        let compiled = self.stepper.compile(directive.header, pattern, directive.line)?;
        let found = self.stepper.find(compiled, range)?;
        self.captures.learn(compiled, &self.stepper);
        Some(found)
    }

    /// Edits a directive to match `line` from the offset `from` on. Returns its new pattern and its match.
    pub fn restate(
        &mut self,
        directive: &Written<'a>,
        (line, from): (&OutputLine, usize),
        extent: Extent,
        change: &mut Change,
    ) -> Option<(Vec<u8>, Range<usize>)> {
        change.now.get_or_insert_with(|| line.shown());
        let compiled = self.stepper.compile(directive.header, directive.pattern, directive.line)?;
        let (pattern, found) = if let (Body::Remark(query), Some((record, span))) = (&compiled.body, &line.record) {
            let failing = self.stepper.failing_terms(compiled, query, record);
            let (pattern, reason) = remark_checks::restate(query, record, &failing)?;
            change.now = Some(record.to_string());
            change.hold_back(reason);
            let found = self.find(directive, &pattern, span.clone())?;
            (pattern, found)
        } else {
            self.reword(directive, (line, from), extent, change)?
        };
        change.edit(directive.line).own = Some(Some(directive.with_pattern(&pattern)));
        Some((pattern, found))
    }

    /// Takes the least edit that matches the line, and that would not match what the old pattern stated.
    fn reword(
        &mut self,
        directive: &Written<'a>,
        (line, from): (&OutputLine, usize),
        extent: Extent,
        change: &mut Change,
    ) -> Option<(Vec<u8>, Range<usize>)> {
        let (template, range) = (&directive.template, from.clamp(line.range.start, line.range.end)..line.range.end);
        let text = literal(&line.text[range.start - line.range.start..]);
        let (old, new) = (tokens(template), tokens(&text));
        let values = |name: &[u8]| self.stepper.value(name).map(<[u8]>::to_vec);
        let kept = Rewording::new(template, &old, &new, &values);
        // Little in common makes it another line, which the old pattern's variables say nothing of.
        let kept = if kept.is_unrelated { Rewording::afresh(&new) } else { kept };
        if kept.span.is_empty() && directive.header.kind == DirectiveKind::Same {
            return None;
        }
        let stated = stated(template, &kept, &new, &values);
        let whole = statement(&new, directive, &kept.span, extent);
        let least =
            self.write(&kept, &new, if extent == Extent::Field { whole.clone() } else { kept.span.clone() }, directive);
        let reason = doubt(directive.pattern, &least, line.raw).filter(|_| extent != Extent::Field);
        let is_close = kept.keeps_words && kept.keeps_ends == [true; 2];
        let mut tries =
            Vec::from_iter(((is_close || reason.is_none()) && !template.covers_line).then_some((least, None)));
        let loss = template
            .tokens
            .iter()
            .any(|part| part.is_hole())
            .then_some("the output no longer fits this check's regexes or variables");
        let plain = assemble(
            &Rewording::afresh(&new).stretches(whole.clone(), &|_| None),
            (!directive.is_literal()).then_some(self.document),
        );
        let [kept, afresh] =
            [&kept, &Rewording::afresh(&new)].map(|rewording| self.write(rewording, &new, whole.clone(), directive));
        let end = if line.text.ends_with(b" ") { "{{ *$}}" } else { "{{$}}" };
        let [start, end] = [(whole.start == 0 && range == line.range, "{{^ *}}"), (whole.end == new.len(), end)]
            .map(|(is_at_edge, anchor)| if is_at_edge && !directive.is_literal() { anchor.as_bytes() } else { b"" });
        for (pattern, loss) in [(kept, None), (afresh, loss), (plain, loss)] {
            let anchors = [[&b""[..], b""], [b"", end], [start, b""], [start, end]];
            tries.extend(anchors.map(|[start, end]| ([start, &pattern, end].concat(), loss)));
        }
        tries.into_iter().find_map(|(mut pattern, loss)| {
            if template.covers_line && template.strict_blanks {
                pattern.splice(..0, new.first()?.lead.iter().copied());
            }
            let compiled = self.stepper.compile(directive.header, &pattern, directive.line)?;
            // Where only a variable's value differs, writing the value out would check less than before.
            let variables =
                |pattern: &[u8]| pieces(pattern, &Options::default()).filter(|piece| piece.uses_variable()).count();
            let drops_variable =
                variables(&pattern) < variables(directive.pattern) && !stated.is_empty() && template.fits(line.text);
            let is_weaker = (drops_variable && !self.has_new_line)
                || stated.iter().any(|text| self.stepper.accepts(compiled, text));
            let found = self.find(directive, (!is_weaker).then_some(&pattern)?, range.clone())?;
            change.hold_back(reason.or(loss));
            Some((pattern, found))
        })
    }

    fn write(&self, rewording: &Rewording, line: &[Token], span: Range<usize>, model: &Written) -> Vec<u8> {
        let takes_variables = !model.is_literal() && model.header.kind != DirectiveKind::Label;
        let name = |at: usize| takes_variables.then(|| self.captures.spelling(line, at, &self.stepper))?;
        assemble(&rewording.stretches(span, &name), (!model.is_literal()).then_some(self.document))
    }

    /// A whole line of the check file that checks `line`, and its pattern. `model` gives the style, and is about `beside`.
    pub fn new_check(
        &mut self,
        kind: DirectiveKind,
        line: &OutputLine,
        (model, beside): (&Written<'a>, &OutputLine),
    ) -> (Vec<u8>, Vec<u8>) {
        self.has_new_line |= kind == DirectiveKind::Next;
        if line.text.is_empty() {
            return (model.sibling(DirectiveKind::Empty, b"", 0), Vec::new());
        }
        let keeps_all = model.template.strict_blanks && model.template.covers_line;
        let text = literal(if model.pattern.trim_ascii().contains_str("  ") { line.raw } else { line.text });
        let (new, header) = (tokens(&text), Header { kind, count: 1, modifier: None, ..model.header });
        let name = |at: usize| self.captures.spelling(&new, at, &self.stepper);
        let mut pattern = assemble(&Rewording::afresh(&new).stretches(0..new.len(), &name), Some(self.document));
        match new.first() {
            None => pattern = b"{{^[ \t]+$}}".into(),
            Some(first) if keeps_all => _ = pattern.splice(..0, first.lead.iter().copied()),
            Some(_) => {}
        }
        if let Some(compiled) = self.stepper.compile(header, &pattern, model.line) {
            self.stepper.find(compiled, line.range.clone());
            self.captures.learn(compiled, &self.stepper);
        }
        (model.sibling(kind, &pattern, if keeps_all { 0 } else { line.indent() - beside.indent() }), pattern)
    }

    /// A check whose output is gone, as a NOT: without one, the test would accept the old output as well.
    pub fn negation(&self, directive: &Written) -> Vec<u8> {
        directive.as_kind(DirectiveKind::Not, &self.without_captures(directive))
    }

    /// Whether a check has lost its variable, and has no word of its own to be negated by.
    pub fn says_nothing(&self, directive: &Written) -> bool {
        let is_lost =
            |part: &Part| matches!(part.variable, Some(VariableRole::Use(name)) if self.stepper.value(name).is_none());
        directive.template.words().next().is_none() && directive.template.tokens.iter().any(is_lost)
    }

    fn without_captures(&self, directive: &Written) -> Vec<u8> {
        let parts = directive.template.tokens.iter().flat_map(|part| match part.variable {
            Some(VariableRole::Definition(_, regex)) => [b"{{", regex, b"}}"].concat(),
            Some(VariableRole::Use(name)) if self.stepper.value(name).is_none() => b"{{.*}}".into(),
            _ => part.text.into(),
        });
        parts.collect()
    }

    /// A line that forbids a directive's old text in `gap`, unless the output has it there.
    pub fn fence(&mut self, directive: &Written<'a>, gap: Range<usize>) -> Option<Vec<u8>> {
        let (header, pattern) =
            (Header { kind: DirectiveKind::Not, count: 1, ..directive.header }, self.without_captures(directive));
        let compiled = self
            .stepper
            .compile(header, &pattern, directive.line)
            .filter(|_| directive.header.modifier.is_none() && !self.says_nothing(directive))?;
        self.stepper.find(compiled, gap).is_none().then(|| directive.sibling(DirectiveKind::Not, &pattern, 0))
    }
}

/// Texts that the old pattern stood for, and that a new one must not accept.
fn stated(template: &Template, kept: &Rewording, line: &[Token], values: Values) -> Vec<Vec<u8>> {
    let has_lost_value = |part: &Part| matches!(part.variable, Some(VariableRole::Use(name)) if values(name).is_none());
    // The edit that took the variable away already tells the two outputs apart.
    if kept.keeps_words && template.tokens.iter().any(has_lost_value) {
        return Vec::new();
    }
    let joined = |tokens: &[Token]| bstr::concat(tokens.iter().flat_map(|token| [token.lead, &token.text]));
    let (text, whole) = (example(template, line, values), joined(line));
    let lead = line.get(kept.span.start).map_or(&b""[..], |token| token.lead);
    let in_place = [&joined(&line[..kept.span.start]), lead, &text, &joined(&line[kept.span.end..])].concat();
    // A regex may have stood for all that the line has now, with what is gone before or after it.
    let has_regex = template.tokens.iter().any(|part| part.is_hole() && part.variable.is_none());
    let is_gone = |part: &Part| part.text[0].is_ascii_alphabetic() && !whole.contains_str(part.text);
    let is_wildcard = |part: &Part| matches!(part.text, b"{{.*}}" | b"{{.+}}");
    // If the word beside a wildcard is gone, the word in its place may be one that the wildcard stood for.
    let parts: Vec<_> = template.tokens.iter().filter(|part| part.is_word() || part.is_hole()).collect();
    let pairs = || parts.windows(2);
    let keeps_ends = [
        kept.keeps_ends[0] && !pairs().any(|pair| is_gone(pair[0]) && is_wildcard(pair[1])),
        kept.keeps_ends[1] && !pairs().any(|pair| is_wildcard(pair[0]) && is_gone(pair[1])),
    ];
    let around = [[&text[..], &whole], [&whole, &text]].map(|parts| parts.join(&b' ')).into_iter().zip(keeps_ends);
    let mut texts: Vec<_> = around.filter(|(_, is_kept)| has_regex && !is_kept).map(|(text, _)| text).collect();
    texts.extend((!kept.span.is_empty() && in_place != whole).then_some(in_place).into_iter().chain([text]));
    texts
}

/// The tokens that state a line in full. A remark's place, option and call sites are not worth stating.
fn statement(line: &[Token], directive: &Written, span: &Range<usize>, extent: Extent) -> Range<usize> {
    let at = |first: &[u8], second: &[u8]| {
        line.windows(2).position(|pair| pair[0].text == first && pair[1].text.starts_with(second))
    };
    let (mut start, mut end) = (0, if extent == Extent::Part { span.end } else { line.len() });
    if let Some(word) = at(b"remark", b":").filter(|_| !directive.template.covers_line) {
        start = word + 2;
        end = end.min(at(b"at", b"callsite").or(at(b"[", b"-")).unwrap_or(end)).max(start);
    }
    if span.is_empty() { start..end } else { start.min(span.start)..end.max(span.end) }
}
