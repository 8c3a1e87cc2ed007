//! Steps over the statements of a function's body.

use super::lexer::{Language, SourceToken, top_level};

pub struct Statements<'t> {
    pub tokens: &'t [SourceToken],
    pub language: Language,
    /// Where the body ends.
    pub limit: usize,
}

impl Statements<'_> {
    pub fn text(&self, index: usize) -> &str {
        self.tokens.get(index).filter(|_| index < self.limit).map_or("", |token| &token.text)
    }

    pub fn after(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.end + 1).min(self.limit)
    }

    /// Where the C statement that starts at `index` ends.
    pub fn statement_end(&self, mut index: usize) -> usize {
        let mut open_ifs = 0;
        loop {
            match self.text(index) {
                keyword @ ("if" | "for" | "while" | "switch") => {
                    open_ifs += usize::from(keyword == "if");
                    index = self.after(index + 1 + usize::from(self.text(index + 1) == "constexpr"));
                    continue;
                }
                "{" => index = self.after(index),
                _ => {
                    let mut rest = top_level(self.tokens, index..self.limit);
                    index = rest
                        .find(|&at| matches!(self.text(at), ";" | "}"))
                        .map_or(self.limit, |at| at + usize::from(self.text(at) == ";"));
                }
            }
            if open_ifs == 0 || self.text(index) != "else" {
                return index;
            }
            (open_ifs, index) = (open_ifs - 1, index + 1);
        }
    }

    /// The brace that opens the body of the Rust `if`, `match` or loop at `keyword`. `None` for a guard in a `match`.
    pub fn rust_body(&self, keyword: usize) -> Option<usize> {
        let mut rest = top_level(self.tokens, keyword + 1..self.limit).take_while(|&index| self.text(index) != "=>");
        // A pattern may have braces of its own.
        rest.find(|&index| self.text(index) == "{" && !matches!(self.text(self.after(index)), "in" | "="))
    }
}
