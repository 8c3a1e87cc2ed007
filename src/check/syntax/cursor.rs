//! A position in text being parsed. Every slice it returns points into that text, even an empty one, so that
//! [`crate::check::source::Sources`] can say where it is.

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(pub &'a [u8]);

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

impl<'a> Cursor<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    pub fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.take(1);
        Some(byte)
    }

    pub fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    pub fn eat(&mut self, prefix: &[u8]) -> bool {
        let present = self.0.starts_with(prefix);
        if present {
            self.take(prefix.len());
        }
        present
    }

    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().position(|&byte| !keep(byte)).unwrap_or(self.0.len()))
    }

    pub fn skip_blanks(&mut self) -> &mut Self {
        self.take_while(is_blank);
        self
    }

    /// Reads decimal digits, and stays put if there are none or they overflow.
    pub fn decimal<T: std::str::FromStr>(&mut self) -> Option<T> {
        let mut ahead = *self;
        let value = str::from_utf8(ahead.take_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok()?;
        *self = ahead;
        Some(value)
    }

    /// What was consumed since the cursor was at `earlier`.
    pub fn since(&self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}
