//! The smallest edit that makes a pattern match a line, keeping its regexes, variables and spacing.

use bstr::ByteSlice;

use crate::check::pattern::template::{Shape, Template, Token, is_word_part, plain_token};
use crate::limits;

const REPLACE_WORD: u32 = 20;
const INSERT_WORD: u32 = 14;
const DELETE_WORD: u32 = 26;
const MARK: u32 = 4;
/// Text is better written out than swallowed by a neighbouring `{{.*}}` that has to give up a word for it.
const HOLE_MARK: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Start,
    Keep,
    Insert,
    Delete,
    Replace,
}

/// A piece of the new pattern.
pub enum Stretch<'a> {
    Kept(&'a [u8]),
    New(&'a [u8]),
}

/// Returns `None` if the pattern's holes cannot all match in `line`, a line of normalized input.
pub fn reword<'a>(template: &Template<'a>, line: &'a [u8]) -> Option<Vec<Stretch<'a>>> {
    let (tokens, width) = (&template.tokens, line.len() + 1);
    if (tokens.len() + 1) * width > limits::REWORD_CELLS {
        return None;
    }
    let is_boundary =
        |at: usize| at == 0 || at == line.len() || !(is_word_part(line[at - 1]) && is_word_part(line[at]));
    // For each count of tokens used and each position reached: the least cost, the last step, and where it began.
    let mut best = vec![(u32::MAX, Edit::Start, 0); (tokens.len() + 1) * width];
    let indent = line.len() - line.trim_ascii_start().len();
    (0..width)
        .filter(|&at| if template.covers_line { at == indent } else { is_boundary(at) })
        .for_each(|at| best[at].0 = 0);
    for used in 0..=tokens.len() {
        for at in 0..width {
            let cost = best[used * width + at].0;
            let mut offer = |used: usize, to: usize, extra: u32, step: Edit| {
                let cell = &mut best[used * width + to];
                if cost.saturating_add(extra) < cell.0 {
                    *cell = (cost + extra, step, at);
                }
            };
            if cost == u32::MAX {
                continue;
            }
            let next = plain_token(&line[at..]);
            if at < line.len() && is_boundary(at) {
                offer(used, at + next.text.len(), if next.is_word() { INSERT_WORD } else { MARK }, Edit::Insert);
            }
            let Some(token) = tokens.get(used) else { continue };
            match &token.shape {
                Shape::Hole(nodes) => {
                    let count =
                        |end: usize, mark: u8| line[at..end].iter().filter(|&&byte| byte == mark).count() as u32;
                    // A variable stands for one operand, so it should not swallow its neighbours.
                    let is_variable = token.text.starts_with(b"[[");
                    let strain = |end| {
                        if is_variable {
                            DELETE_WORD * (count(end, b' ') + u32::from(!is_boundary(end)) + u32::from(end == at + 1))
                        } else {
                            0
                        }
                    };
                    for end in template.ends(nodes, line, at..at + 1) {
                        offer(used + 1, end, HOLE_MARK * count(end, b'\'') + strain(end), Edit::Keep);
                    }
                    continue;
                }
                Shape::Blanks if !template.strict_blanks && matches!(next.shape, Shape::Blanks) => {
                    offer(used + 1, at + next.text.len(), 0, Edit::Keep)
                }
                _ if starts_with(&line[at..], token, template.fold_case) => {
                    offer(used + 1, at + token.text.len(), 0, Edit::Keep)
                }
                Shape::Word if next.is_word() && is_boundary(at) => {
                    offer(used + 1, at + next.text.len(), REPLACE_WORD, Edit::Replace)
                }
                _ => {}
            }
            offer(used + 1, at, if token.is_word() { DELETE_WORD } else { MARK }, Edit::Delete);
        }
    }
    let ends =
        (0..width).filter(|&at| if template.covers_line { at == line.trim_ascii_end().len() } else { is_boundary(at) });
    let end = ends
        .filter(|&at| best[tokens.len() * width + at].0 < u32::MAX)
        .min_by_key(|&at| best[tokens.len() * width + at].0)?;
    let (mut used, mut at, mut pieces) = (tokens.len(), end, Vec::new());
    let mut last_word_changed = None;
    while let (_, step @ (Edit::Keep | Edit::Insert | Edit::Delete | Edit::Replace), from) = best[used * width + at] {
        used -= usize::from(step != Edit::Insert);
        if step != Edit::Insert && !matches!(tokens[used].shape, Shape::Blanks | Shape::Punctuation) {
            last_word_changed.get_or_insert(step == Edit::Replace && pieces.is_empty() && !line[from].is_ascii_digit());
        }
        pieces.extend(match step {
            Edit::Keep => Some(Stretch::Kept(tokens[used].text)),
            Edit::Delete => None,
            _ => Some(Stretch::New(&line[from..at])),
        });
        at = from;
    }
    pieces.reverse();
    Some(rounded_off(pieces, line, at, end, last_word_changed == Some(true)))
}

fn starts_with(text: &[u8], token: &Token, fold_case: bool) -> bool {
    text.get(..token.text.len())
        .is_some_and(|here| here == token.text || (fold_case && here.eq_ignore_ascii_case(token.text)))
}

/// A person would not stop inside quotes or a phrase that the edit has just opened.
fn rounded_off<'a>(
    mut pieces: Vec<Stretch<'a>>,
    line: &'a [u8],
    start: usize,
    mut end: usize,
    finish_phrase: bool,
) -> Vec<Stretch<'a>> {
    // Whether the first piece to hold the mark is new. One that the check already left open stays so.
    let adds = |pieces: &mut dyn Iterator<Item = &Stretch>, mark: u8| {
        let mut holders = pieces.filter(|(Stretch::Kept(text) | Stretch::New(text))| text.contains(&mark));
        matches!(holders.next(), Some(Stretch::New(_)))
    };
    // A number with points in it is one token to a reader.
    if line[..end].last().is_some_and(u8::is_ascii_digit) {
        let rest = line[end..].iter().take_while(|&&byte| byte == b'.' || byte.is_ascii_digit()).count();
        let rest = line[end..end + rest].trim_end_with(|letter| letter == '.');
        pieces.push(Stretch::New(rest));
        end += rest.len();
    }
    if finish_phrase {
        let phrase =
            line[end..end + line[end..].find_byteset(b":;,()[]'\"").unwrap_or(line.len() - end)].trim_ascii_end();
        let phrase = phrase.split_str(" at callsite").next().unwrap_or_default();
        pieces.push(Stretch::New(phrase));
        end += phrase.len();
    }
    for (open, close) in [(b'\'', b'\''), (b'"', b'"'), (b'(', b')')] {
        let covered = &line[start..end];
        let (first_word, last_word) =
            (covered.split_str(" ").next().unwrap_or_default(), covered.rsplit_str(" ").next().unwrap_or_default());
        if line[..start].ends_with(&[open]) && first_word.contains(&close) && adds(&mut pieces.iter(), close) {
            pieces.insert(0, Stretch::New(&line[start - 1..start]));
        }
        // YAML doubles a quote inside quotes, so the whole run closes it.
        let closing = line[end..].iter().take_while(|&&byte| byte == close).count().min(if open == close {
            usize::MAX
        } else {
            1
        });
        if closing > 0 && last_word.contains(&open) && (closing > 1 || adds(&mut pieces.iter().rev(), open)) {
            pieces.push(Stretch::New(&line[end..end + closing]));
            end += closing;
        }
    }
    pieces
}

/// Joins the pieces, passing each stretch of new text through `escape`.
pub fn assemble(pieces: &[Stretch], escape: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let stretches = pieces.chunk_by(|a, b| matches!((a, b), (Stretch::New(_), Stretch::New(_))));
    let mut pattern = Vec::new();
    for stretch in stretches {
        let joined: Vec<u8> =
            stretch.iter().flat_map(|(Stretch::Kept(text) | Stretch::New(text))| *text).copied().collect();
        let text = if matches!(stretch[0], Stretch::New(_)) { escape(&joined) } else { joined };
        // Two brackets that meet where the stretches do would open a variable or a regex.
        if let Some(bracket) = pattern.pop_if(|last| b"[{<".contains(last) && text.first() == Some(last)) {
            pattern.extend(escape(&[bracket, bracket]).strip_suffix(&[bracket]).unwrap_or(&[bracket]));
        }
        pattern.extend(text);
    }
    pattern
}
