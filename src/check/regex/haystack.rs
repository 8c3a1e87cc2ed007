//! Literal search over the input.
//!
//! A group of CHECK-DAG or CHECK-NOT lines searches the same text once for each line. When that has happened often
//! enough to pay for it, an index of which blocks hold which four bytes keeps the total near linear.

use std::ops::Range;

use memchr::memmem;

const NEARBY: usize = 192;
const GRAM: usize = 4;
const BLOCK: usize = 512;
/// Building the index costs about as much as this many scans.
const SCANS_BEFORE_INDEX: usize = 48;
/// A plain scan is as quick as the index over this many bytes.
const SHORT_SCAN: usize = 4096;

pub struct Haystack<'a> {
    pub text: &'a [u8],
    fold_case: bool,
    scanned: usize,
    index: Option<Index>,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a [u8], fold_case: bool) -> Self {
        Self { text, fold_case, scanned: 0, index: None }
    }

    /// The first place where `needle` lies wholly inside `range`.
    pub fn find(&mut self, needle: &[u8], range: Range<usize>) -> Option<usize> {
        let text = self.text.get(range.clone())?;
        if let Some(index) = &self.index
            && needle.len() >= GRAM
            && text.len() > SHORT_SCAN
        {
            return self.find_in_blocks(index, needle, range);
        }
        let found = self.scan(needle, text);
        self.scanned += found.unwrap_or(text.len()).saturating_sub(SHORT_SCAN);
        if self.index.is_none() && self.scanned > SCANS_BEFORE_INDEX * self.text.len() {
            self.index = Some(Index::new(self.text));
        }
        found.map(|offset| range.start + offset)
    }

    fn find_in_blocks(&self, index: &Index, needle: &[u8], range: Range<usize>) -> Option<usize> {
        let grams = needle.windows(GRAM).map(|gram| index.blocks(gram)).enumerate();
        let (offset, blocks) = grams.min_by_key(|(_, blocks)| blocks.len())?;
        let skip = blocks.partition_point(|&block| (block as usize) < range.start / BLOCK);
        blocks[skip..]
            .iter()
            .map(|&block| (block as usize * BLOCK).saturating_sub(offset).max(range.start))
            .take_while(|&from| from < range.end)
            .find_map(|from| {
                Some(from + self.scan(needle, &self.text[from..range.end.min(from + BLOCK + needle.len())])?)
            })
    }

    fn scan(&self, needle: &[u8], text: &[u8]) -> Option<usize> {
        if !self.fold_case {
            return find_nearby_first(needle, text);
        }
        // Folding a growing window keeps a near hit cheap, without a second copy of the input.
        let needle = needle.to_ascii_lowercase();
        let finder = memmem::Finder::new(&needle);
        let (mut from, mut stride, mut folded) = (0, 128, Vec::new());
        while from <= text.len() {
            folded.clear();
            folded.extend(text[from..text.len().min(from + stride + needle.len())].iter().map(u8::to_ascii_lowercase));
            if let Some(offset) = finder.find(&folded) {
                return Some(from + offset);
            }
            from += stride;
            stride = (stride * 2).min(needle.len() + (16 << 10));
        }
        None
    }
}

/// Most literals are found within a line or two, sooner than a vectorized searcher can be set up.
fn find_nearby_first(needle: &[u8], text: &[u8]) -> Option<usize> {
    let Some(&first) = needle.first() else { return Some(0) };
    let (nearby, rest) = text.split_at(text.len().min(NEARBY));
    let found = memchr::memchr_iter(first, nearby).find(|&at| text[at..].starts_with(needle));
    found.or_else(|| if rest.is_empty() { None } else { Some(nearby.len() + memmem::find(rest, needle)?) })
}

/// For each hash of a gram, the blocks in which such a gram starts.
struct Index {
    shift: u32,
    starts: Vec<usize>,
    blocks: Vec<u32>,
}

impl Index {
    fn new(text: &[u8]) -> Self {
        let bits = text.len().ilog2().saturating_sub(5).clamp(10, 20);
        let mut index = Self { shift: u32::BITS - bits, starts: Vec::new(), blocks: Vec::new() };
        let mut next = vec![0; (1 << bits) + 1];
        index.each_posting(text, |bucket, _| next[bucket + 1] += 1);
        for bucket in 1..next.len() {
            next[bucket] += next[bucket - 1];
        }
        index.starts = next.clone();
        let mut blocks = vec![0; next[1 << bits]];
        index.each_posting(text, |bucket, block| {
            blocks[next[bucket]] = block;
            next[bucket] += 1;
        });
        index.blocks = blocks;
        index
    }

    fn each_posting(&self, text: &[u8], mut visit: impl FnMut(usize, u32)) {
        let mut last_block = vec![u32::MAX; 1 << (u32::BITS - self.shift)];
        for (at, gram) in text.windows(GRAM).enumerate() {
            let (bucket, block) = (self.bucket(gram), (at / BLOCK) as u32);
            if std::mem::replace(&mut last_block[bucket], block) != block {
                visit(bucket, block);
            }
        }
    }

    /// The hash ignores ASCII case, so one index serves `--ignore-case` too.
    fn bucket(&self, gram: &[u8]) -> usize {
        let word = u32::from_le_bytes([gram[0], gram[1], gram[2], gram[3]]) | 0x2020_2020;
        (word.wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    fn blocks(&self, gram: &[u8]) -> &[u32] {
        let bucket = self.bucket(gram);
        &self.blocks[self.starts[bucket]..self.starts[bucket + 1]]
    }
}
