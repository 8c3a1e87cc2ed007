//! Lays a pattern over a line that it no longer matches, so that a new pattern can keep all of it that still holds.

use std::ops::Range;

use super::align::{align, all_pairs};
use super::tokens::{Token, TokenKind, Values};
use super::written::Stretch;
use crate::check::pattern::template::Template;
use crate::limits;

/// What a pair of tokens is worth. A replaced token only keeps its place among the others.
const SAME_WORD: f64 = 1.0;
const SAME_OPERAND: f64 = 1.1;
/// A regex that takes any word, or a word that a regex completes.
const LOOSE: f64 = 0.6;
const SAME_MARK: f64 = 0.3;
const REPLACED: f64 = 0.05;
const ADJACENT: f64 = 0.04;

/// What stands in the new pattern for one token of the line.
#[derive(Clone, Copy)]
enum Cover<'t> {
    Kept(&'t Token<'t>),
    /// Written out, in the place of a token of the pattern or of none.
    New(Option<&'t Token<'t>>),
    /// Matched by the hole before it.
    Swallowed,
}

pub struct Rewording<'t> {
    line: &'t [Token<'t>],
    covers: Vec<Cover<'t>>,
    /// The holes that start before each token of the line, and at its end.
    holes: Vec<Vec<&'t Token<'t>>>,
    keeps_blanks: bool,
    /// The tokens of the line that the pattern was about.
    pub span: Range<usize>,
    /// Whether the pattern's first token, and its last, are still there.
    pub keeps_ends: [bool; 2],
    /// Whether each of its words still has a place.
    pub keeps_words: bool,
    /// Whether the line has under a third of its words.
    pub is_unrelated: bool,
}

impl<'t> Rewording<'t> {
    /// Keeps nothing.
    pub fn afresh(line: &'t [Token<'t>]) -> Self {
        let (covers, holes) = (vec![Cover::New(None); line.len()], vec![Vec::new(); line.len() + 1]);
        Self {
            line,
            covers,
            holes,
            keeps_blanks: false,
            span: 0..0,
            keeps_ends: [false; 2],
            keeps_words: false,
            is_unrelated: false,
        }
    }

    pub fn new(template: &Template, pattern: &'t [Token<'t>], line: &'t [Token<'t>], values: Values) -> Self {
        let mut rewording = Self { keeps_blanks: !template.strict_blanks, ..Self::afresh(line) };
        if pattern.len() * line.len() > limits::REWORD_PAIRS {
            return rewording;
        }
        let regexes: Vec<_> = pattern.iter().map(|token| token.regex(values)).collect();
        let covers = |at: usize, text: &[u8]| regexes[at].as_ref().is_some_and(|nodes| template.covers(nodes, text));
        let is_open = |at: usize| {
            pattern.get(at + 1).zip(pattern.get(at)).is_some_and(|(after, before)| {
                after.lead.is_empty() && [before.kind, after.kind].contains(&TokenKind::Wildcard)
            })
        };
        let score = |&at: &usize, found: &Token| {
            let (own, is_word) = (&pattern[at], found.kind == TokenKind::Word);
            let is_piece = || {
                (is_open(at) && found.text.starts_with(&own.text))
                    || (at > 0 && is_open(at - 1) && found.text.ends_with(&own.text))
            };
            match own.kind {
                TokenKind::Word if covers(at, &found.text) => SAME_WORD,
                TokenKind::Mark if own.text == found.text => SAME_MARK,
                TokenKind::Word if is_piece() => LOOSE,
                TokenKind::Operand if is_word && covers(at, &found.text) => {
                    if covers(at, b"any") {
                        LOOSE
                    } else {
                        SAME_OPERAND
                    }
                }
                TokenKind::Word | TokenKind::Operand if is_word && own.is_number() == found.is_number() => REPLACED,
                _ => 0.0,
            }
        };
        let places: Vec<usize> = (0..pattern.len()).collect();
        let partners = align(pattern.len(), &all_pairs(&places, line, score), |_| ADJACENT);
        let is_kept = |at: usize, to: usize| score(&at, &line[to]) > REPLACED;
        // A variable whose value has several tokens must not be replaced by one of them.
        let is_wide = |at: usize| {
            (0..line.len()).any(|from| widest(line, from..line.len(), |text| covers(at, text)) > Some(from + 1))
        };
        let is_paired =
            |&(at, to): &(usize, usize)| is_kept(at, to) || pattern[at].kind != TokenKind::Operand || !is_wide(at);
        let pairs: Vec<(usize, usize)> =
            places.iter().filter_map(|&at| Some((at, partners[at]?))).filter(is_paired).collect();
        let Some((&first, &last)) = pairs.first().zip(pairs.last()) else { return rewording };
        rewording.span = first.1..last.1 + 1;
        let mut from = (0, 0);
        for &(at, to) in pairs.iter().chain(&[(pattern.len(), line.len())]) {
            let mut free = from.1..to;
            for hole in
                (from.0..at).filter(|&hole| matches!(pattern[hole].kind, TokenKind::Operand | TokenKind::Wildcard))
            {
                let Some(taken) = place(line, free.clone(), |text| covers(hole, text)) else { continue };
                rewording.holes[taken.start].push(&pattern[hole]);
                rewording.covers[taken.clone()].fill(Cover::Swallowed);
                rewording.span = rewording.span.start.min(taken.start)..rewording.span.end.max(taken.end);
                free.start = taken.end;
            }
            if let Some(token) = pattern.get(at) {
                rewording.covers[to] = if is_kept(at, to) { Cover::Kept(token) } else { Cover::New(Some(token)) };
            }
            from = (at + 1, to + 1);
        }
        let holds = |(at, to): (usize, usize), beyond: &[Token]| {
            (is_kept(at, to) || line[to].is_number() || pattern[at].kind == TokenKind::Operand)
                && beyond.iter().all(|token| token.kind != TokenKind::Word)
        };
        rewording.keeps_ends = [holds(first, &pattern[..first.0]), holds(last, &pattern[last.0 + 1..])];
        rewording.keeps_words =
            pattern.iter().zip(&partners).all(|(token, partner)| token.kind != TokenKind::Word || partner.is_some());
        let is_word = |at: &usize| pattern[*at].kind == TokenKind::Word && !pattern[*at].is_number();
        let kept_words = pairs.iter().filter(|(at, to)| is_word(at) && is_kept(*at, *to)).count();
        rewording.is_unrelated = 3 * kept_words < places.iter().filter(|at| is_word(at)).count();
        rewording.close_quotes();
        rewording
    }

    /// An edit that adds one of the quotes around a word adds the other too.
    fn close_quotes(&mut self) {
        for word in self.span.clone().filter(|&word| word > 0 && word + 1 < self.line.len()) {
            let (before, after) = (&self.line[word - 1].text[..], &self.line[word + 1].text[..]);
            let is_quoted = matches!((before, after), (b"'", b"'") | (b"\"", b"\"") | (b"(", b")"));
            let is_added = |at: usize| self.span.contains(&at) && matches!(self.covers[at], Cover::New(_));
            let is_tight = self.line[word].lead.is_empty() && self.line[word + 1].lead.is_empty();
            if is_quoted && is_tight && (is_added(word - 1) || is_added(word + 1)) {
                if matches!(self.covers[word - 1], Cover::Swallowed) && !matches!(self.covers[word], Cover::Swallowed) {
                    self.covers[word - 1] = Cover::New(None);
                    let later = std::mem::take(&mut self.holes[word]);
                    self.holes[word - 1].extend(later);
                }
                self.span = self.span.start.min(word - 1)..self.span.end.max(word + 2);
            }
        }
    }

    /// The new pattern for some tokens of the line. `name` may give a variable to write for a token.
    pub fn stretches(&self, span: Range<usize>, name: &dyn Fn(usize) -> Option<Vec<u8>>) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for at in span.start..=span.end {
            let found = self.line.get(at).filter(|_| at < span.end);
            let holes = &self.holes[at];
            let own = found.and_then(|_| match self.covers[at] {
                Cover::Kept(token) | Cover::New(Some(token)) => Some(token),
                _ => None,
            });
            let is_swallowed = found.is_some() && matches!(self.covers[at], Cover::Swallowed);
            let lead = found.filter(|_| at > span.start).map_or(&b""[..], |found| found.lead);
            let lead = own
                .map(|own| own.lead)
                .filter(|own| self.keeps_blanks && !own.is_empty() && !lead.is_empty())
                .unwrap_or(lead);
            // A hole that takes no token goes on the side of the blank where it was written.
            let (before, after): (Vec<_>, Vec<_>) =
                holes.iter().partition(|hole| hole.lead.is_empty() && !is_swallowed);
            stretches.extend(before.iter().map(|hole: &&Token| Stretch::Kept(hole.text.clone())));
            if !is_swallowed || !holes.is_empty() {
                stretches.push(Stretch::New(lead.into()));
            }
            stretches.extend(after.iter().map(|hole: &&Token| Stretch::Kept(hole.text.clone())));
            stretches.extend(found.and_then(|found| match self.covers[at] {
                // A value that already has a variable is checked by it, and not captured again.
                Cover::Kept(token) if token.defines() => {
                    Some(Stretch::Kept(name(at).filter(|known| !known.contains(&b':')).unwrap_or(token.text.clone())))
                }
                Cover::Kept(token) => Some(Stretch::Kept(token.text.clone())),
                Cover::New(_) => Some(name(at).map_or_else(|| Stretch::New(found.text.clone()), Stretch::Kept)),
                Cover::Swallowed => None,
            }));
        }
        stretches
    }
}

/// Where in `free` a hole can stand: over as many tokens as it matches, or else between two.
fn place(line: &[Token], free: Range<usize>, covers: impl Fn(&[u8]) -> bool) -> Option<Range<usize>> {
    let over_tokens = free.clone().find_map(|from| Some(from..widest(line, from..free.end, &covers)?));
    over_tokens.or_else(|| covers(b"").then_some(free.start..free.start))
}

/// The end of the longest run from the start of `free` that a hole matches.
fn widest(line: &[Token], free: Range<usize>, covers: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let (mut text, mut best) = (Vec::new(), None);
    for at in free.clone().take(limits::HOLE_TOKENS) {
        text.extend(line[at].lead.iter().filter(|_| at > free.start).chain(&line[at].text));
        best = covers(&text).then_some(at + 1).or(best);
    }
    best
}
