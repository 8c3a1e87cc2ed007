//! How a numeric variable is written: `%u`, `%d`, `%x` and `%X`, with precision and `0x`.

use num_bigint::{BigInt, Sign};

use crate::limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    pub notation: Notation,
    /// The least number of digits.
    pub precision: u16,
    pub hex_prefix: bool,
}

impl Format {
    pub fn is_hex(self) -> bool {
        matches!(self.notation, Notation::LowerHex | Notation::UpperHex)
    }

    pub fn specifier(self) -> &'static str {
        match self.notation {
            Notation::Unsigned => "%u",
            Notation::Signed => "%d",
            Notation::LowerHex => "%x",
            Notation::UpperHex => "%X",
        }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => ("", "a-f"),
            Notation::UpperHex => ("", "A-F"),
        };
        let lead = if self.hex_prefix { "0x" } else { lead };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// Returns `None` for a negative value in an unsigned format.
    pub fn write(self, value: &BigInt) -> Option<String> {
        let sign = match value.sign() {
            Sign::Minus if self.notation != Notation::Signed => return None,
            Sign::Minus => "-",
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.notation == Notation::UpperHex {
            digits.make_ascii_uppercase();
        }
        let (prefix, width) = (if self.hex_prefix { "0x" } else { "" }, usize::from(self.precision));
        Some(format!("{sign}{prefix}{digits:0>width$}"))
    }

    /// Reads text that [`Self::wildcard`] or [`Self::write`] matched.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        read_digits(if self.hex_prefix { text.get(2..)? } else { text }, self.radix())
    }

    fn radix(self) -> u32 {
        if self.is_hex() { 16 } else { 10 }
    }
}

/// Returns `None` past the limit on a number's size.
pub fn read_digits(digits: &[u8], radix: u32) -> Option<BigInt> {
    // Parsing is quadratic, so refuse the hopeless first.
    if digits.len() as u64 > limits::NUMBER_BITS {
        return None;
    }
    BigInt::parse_bytes(digits, radix).filter(|value| value.bits() <= limits::NUMBER_BITS)
}
