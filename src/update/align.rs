//! Pairs checks with the pieces of output that they were written for, in order.

use rapidfuzz::distance::lcs_seq;

use super::meaning::Meaning;
use crate::check::word_hash;

/// The score of a check that matches as it is. Any other pair scores less.
pub const EXACT: f32 = 1.0;
/// Less than this share of a check's words, and the output is something else.
const LEAST_SHARE: f32 = 0.5;
const SAME_SUBJECT: f32 = 0.8;
/// The cost of each piece of output between two checks that must be neighbours.
const GAP: f32 = 0.06;

/// The words of a check or of some output, with what they say.
pub struct Words {
    words: Vec<u64>,
    pub meaning: Meaning,
}

impl Words {
    pub fn new<'w>(words: impl Iterator<Item = &'w [u8]>, meaning: Meaning) -> Self {
        Self { words: words.map(word_hash).collect(), meaning }
    }

    /// How like `output` this check is, short of matching it; 0 if they cannot be a pair.
    pub fn likeness(&self, output: &Self) -> f32 {
        if self.meaning.differs_in_subject(&output.meaning) || self.words.is_empty() {
            return 0.0;
        }
        let shared = lcs_seq::similarity(self.words.iter().copied(), output.words.iter().copied()) as f32;
        let (share, tightness) = (shared / self.words.len() as f32, shared / output.words.len().max(1) as f32);
        match self.meaning.shares_subject(&output.meaning) {
            true => SAME_SUBJECT + 0.15 * share,
            false if share >= LEAST_SHARE => 0.7 * share + 0.05 * tightness,
            false => 0.0,
        }
    }
}

/// For each check, the output that it is paired with. `follows` says that a check must come right after the last.
pub fn align(
    checks: usize,
    outputs: usize,
    follows: impl Fn(usize) -> bool,
    score: impl Fn(usize, usize) -> f32,
) -> Vec<Option<usize>> {
    let width = outputs + 1;
    let gap = |check: usize| if check > 0 && check < checks && follows(check) { GAP } else { 0.0 };
    // The best total for the checks and outputs from each point on.
    let mut totals = vec![0.0_f32; (checks + 1) * width];
    let paired = |totals: &[f32], check: usize, output: usize| {
        Some(score(check, output)).filter(|&s| s > 0.0).map(|s| s + totals[(check + 1) * width + output + 1])
    };
    for check in (0..checks).rev() {
        for output in (0..outputs).rev() {
            let unpaired = totals[(check + 1) * width + output].max(totals[check * width + output + 1] - gap(check));
            totals[check * width + output] =
                paired(&totals, check, output).map_or(unpaired, |total| total.max(unpaired));
        }
    }
    let (mut pairs, mut output) = (vec![None; checks], 0);
    for (check, pair) in pairs.iter_mut().enumerate() {
        while output < outputs {
            let total = totals[check * width + output];
            if paired(&totals, check, output) == Some(total) {
                (*pair, output) = (Some(output), output + 1);
                break;
            }
            if totals[(check + 1) * width + output] == total {
                break;
            }
            output += 1;
        }
    }
    pairs
}
