//! Guesses at what a failed pattern was meant to match.

use std::ops::Range;

use bstr::ByteSlice;
use rapidfuzz::distance::{lcs_seq, levenshtein};

use crate::check::pattern::template;
use crate::check::syntax::cursor::is_blank;

const WINDOW: usize = 4096;
/// A guess must be fewer edits away than this.
const TOO_FAR: usize = 50;
/// The score is in hundredths of an edit, and each line skipped costs one.
const PER_EDIT: usize = 100;

/// LLVM's "possible intended match": the offset near the start of `text` that is fewest edits from `example`.
pub fn intended_match(example: &[u8], text: &[u8]) -> Option<usize> {
    let comparator = levenshtein::BatchComparator::new(example.iter().copied());
    let (mut best, mut best_score) = (0, TOO_FAR * PER_EDIT);
    let (mut line_start, mut lines_skipped) = (0, 0);
    for line in text[..text.len().min(WINDOW + example.len())].split(|&byte| byte == b'\n') {
        // A newline is itself a place to try, with nothing to compare, and counts as a line skipped.
        let places = (0..=line.len()).take_while(|column| line_start + column < WINDOW.min(text.len()));
        // One step along a line changes the distance by at most two, so a far miss rules out its neighbours.
        let mut at_least = 0_usize;
        for column in places {
            at_least = at_least.saturating_sub(2);
            lines_skipped += usize::from(column == line.len());
            let candidate = &line[column..line.len().min(column + example.len())];
            let Some(allowed) = best_score.checked_sub(lines_skipped + 1).map(|margin| margin / PER_EDIT) else {
                break;
            };
            if line.get(column).is_some_and(|&byte| is_blank(byte))
                || at_least.max(example.len() - candidate.len()) > allowed
            {
                continue;
            }
            let cutoff = allowed + 32;
            let args = levenshtein::Args::default().score_cutoff(cutoff);
            at_least = comparator.distance_with_args(candidate.iter().copied(), &args).unwrap_or(cutoff + 1);
            if at_least <= allowed {
                (best, best_score) = (line_start + column, at_least * PER_EDIT + lines_skipped);
            }
        }
        line_start += line.len() + 1;
    }
    (best > 0).then_some(best)
}

/// The words of `text`, hashed for comparison.
fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = u64> + Clone {
    template::words(text).map(word_hash)
}

pub fn word_hash(word: &[u8]) -> u64 {
    word.iter().fold(0, |hash: u64, &byte| hash.wrapping_mul(131).wrapping_add(byte.into()))
}

/// The line in `range` of `text` that shares most words with `wanted`, in order.
pub fn closest_line(wanted: &[u8], text: &[u8], range: Range<usize>) -> Option<usize> {
    let comparator = lcs_seq::BatchComparator::new(words(wanted).take(256).collect::<Vec<_>>());
    let searched = &text[range.start..range.end.min(range.start + (1 << 20))];
    let mut start = range.start;
    let scored = searched.lines_with_terminator().map(|line| {
        start += line.len();
        (comparator.similarity(words(line)), std::cmp::Reverse(start - line.len()))
    });
    scored.max().filter(|&(shared, _)| shared > 0).map(|(_, start)| start.0)
}
