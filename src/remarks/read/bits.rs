//! The LLVM bitstream container, as far as remark files use it: flat blocks of records, with abbreviations.
//!
//! No length in the file is trusted, so a damaged file costs no more than its size.

use super::error::FormatError;

const BLOCK_INFO: u64 = 0;

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Blob,
}

/// A record in a block, or the block's end.
pub enum Entry<'a> {
    Record { block: u64, code: u64, fields: &'a [u64] },
    EndOfBlock(u64),
}

pub struct Stream<'a> {
    bytes: &'a [u8],
    bit: usize,
    /// Abbreviations by block, in order of definition.
    abbreviations: Vec<(u64, Vec<Encoding>)>,
    /// The open block, and the width of its abbreviation numbers.
    block: Option<(u64, u32)>,
    described_block: u64,
    fields: Vec<u64>,
    /// The last record's blob.
    pub blob: &'a [u8],
}

impl<'a> Stream<'a> {
    /// `bytes` starts with a four-byte magic number.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            bit: 32,
            abbreviations: Vec::new(),
            block: None,
            described_block: 0,
            fields: Vec::new(),
            blob: &[],
        }
    }

    pub fn malformed(&self, cause: &str) -> FormatError {
        FormatError::at_byte(self.bit / 8, format!("{cause}; the bitstream is torn or damaged"))
    }

    pub fn next(&mut self) -> Result<Option<Entry<'_>>, FormatError> {
        loop {
            let Some((block, width)) = self.block else {
                if self.bit / 8 == self.bytes.len() {
                    return Ok(None);
                }
                self.enter_block()?;
                continue;
            };
            self.fields.clear();
            match self.fixed(width)? {
                0 => {
                    self.align()?;
                    self.block = None;
                    return Ok(Some(Entry::EndOfBlock(block)));
                }
                2 if block == BLOCK_INFO => {
                    self.define_abbreviation()?;
                    continue;
                }
                1 | 2 => return Err(self.malformed("unexpected entry")),
                3 => self.plain_record()?,
                number => self.abbreviated_record(block, number as usize - 4)?,
            }
            match (block, &self.fields[..]) {
                (_, []) => return Err(self.malformed("empty record")),
                (BLOCK_INFO, &[1, described]) => self.described_block = described,
                (BLOCK_INFO, _) => {}
                _ => return Ok(Some(Entry::Record { block, code: self.fields[0], fields: &self.fields[1..] })),
            }
        }
    }

    fn enter_block(&mut self) -> Result<(), FormatError> {
        let (entry, block, width) = (self.fixed(2)?, self.variable(8)?, self.variable(4)?);
        if entry != 1 || !(2..=32).contains(&width) {
            return Err(self.malformed("expected a block"));
        }
        self.align()?;
        self.fixed(32)?;
        self.block = Some((block, width as u32));
        Ok(())
    }

    fn define_abbreviation(&mut self) -> Result<(), FormatError> {
        let count = self.variable(5)?;
        if count > 64 || self.abbreviations.len() > 64 {
            return Err(self.malformed("too many abbreviations"));
        }
        let mut operands = Vec::new();
        for _ in 0..count {
            operands.push(match if self.fixed(1)? == 1 { None } else { Some(self.fixed(3)?) } {
                None => Encoding::Literal(self.variable(8)?),
                Some(5) => Encoding::Blob,
                Some(encoding) => match (encoding, self.variable(5)?) {
                    (1, width @ 1..=32) => Encoding::Fixed(width as u32),
                    (2, width @ 2..=32) => Encoding::Variable(width as u32),
                    _ => return Err(self.malformed("unknown operand encoding")),
                },
            });
        }
        self.abbreviations.push((self.described_block, operands));
        Ok(())
    }

    fn plain_record(&mut self) -> Result<(), FormatError> {
        let code = self.variable(6)?;
        self.fields.push(code);
        for _ in 0..self.variable(6)? {
            let field = self.variable(6)?;
            self.fields.push(field);
        }
        Ok(())
    }

    fn abbreviated_record(&mut self, block: u64, number: usize) -> Result<(), FormatError> {
        let mut defined = (0..self.abbreviations.len()).filter(|&index| self.abbreviations[index].0 == block);
        let index = defined.nth(number).ok_or_else(|| self.malformed("undefined abbreviation"))?;
        for position in 0..self.abbreviations[index].1.len() {
            let field = match self.abbreviations[index].1[position] {
                Encoding::Literal(value) => value,
                Encoding::Fixed(width) => self.fixed(width)?,
                Encoding::Variable(width) => self.variable(width)?,
                Encoding::Blob => {
                    let length = usize::try_from(self.variable(6)?).unwrap_or(usize::MAX);
                    self.align()?;
                    self.blob =
                        self.bytes[self.bit / 8..].get(..length).ok_or_else(|| self.malformed("unexpected end"))?;
                    self.bit += 8 * length;
                    self.align()?;
                    continue;
                }
            };
            self.fields.push(field);
        }
        Ok(())
    }

    fn align(&mut self) -> Result<(), FormatError> {
        self.fixed((self.bit.next_multiple_of(32) - self.bit) as u32).map(drop)
    }

    fn fixed(&mut self, width: u32) -> Result<u64, FormatError> {
        let end = self.bit + width as usize;
        let bytes = self.bytes.get(self.bit / 8..end.div_ceil(8)).ok_or_else(|| self.malformed("unexpected end"))?;
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let value = word >> (self.bit % 8) & ((1 << width) - 1);
        self.bit = end;
        Ok(value)
    }

    fn variable(&mut self, width: u32) -> Result<u64, FormatError> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        Err(self.malformed("number too large"))
    }
}
