//! Finds the loops in a function: those written with a keyword, and the statements that have a library do the looping.

use std::ops::Range;

use super::lexer::{Language, SourceToken};
use super::statements::Statements;

/// The algorithms of C++ that do the caller's own work on each element.
const ALGORITHMS: &str = "accumulate adjacent_difference all_of any_of copy_if count count_if equal exclusive_scan \
    find find_if fold_left for_each for_each_n generate generate_n inclusive_scan inner_product iota max_element \
    min_element minmax_element mismatch none_of partial_sum reduce replace replace_if reverse swap_ranges transform \
    transform_reduce fill fill_n";
/// The methods of Rust that run an iterator.
const CONSUMERS: &str = "all any collect extend fill fill_with find fold for_each max_by max_by_key min_by min_by_key \
    position product reduce rposition sum try_fold try_for_each unzip contains reverse";
/// These do so only when they have no argument.
const BARE_CONSUMERS: [&str; 3] = ["count", "max", "min"];

#[derive(Clone, Debug)]
pub struct SourceLoop {
    pub tokens: Range<usize>,
    /// The tokens that say what it runs over. For a library's loop, that is all of them.
    pub header: Range<usize>,
    pub has_keyword: bool,
}

/// In order of their starts, so an inner loop follows the one around it.
pub fn loops(tokens: &[SourceToken], body: Range<usize>, language: Language) -> Vec<SourceLoop> {
    let scanner = Statements { tokens, language, limit: body.end };
    let mut found: Vec<SourceLoop> = Vec::new();
    for index in body.clone() {
        let is_in_header = || found.iter().rev().take(4).any(|earlier| earlier.header.contains(&index));
        let new = match scanner.keyword_loop(index) {
            // The `while` that ends a `do` is in its header.
            Some(_) if scanner.text(index) == "while" && found.iter().any(|earlier| earlier.header.start == index) => {
                None
            }
            Some(written) => Some(written),
            None if scanner.is_algorithm(index) && !is_in_header() => {
                let statement = scanner.statement_around(index, body.start);
                Some(SourceLoop { header: statement.clone(), tokens: statement, has_keyword: false })
            }
            None => None,
        };
        found.extend(new);
    }
    found.sort_by_key(|found| found.tokens.start);
    found
}

impl Statements<'_> {
    fn keyword_loop(&self, start: usize) -> Option<SourceLoop> {
        let (header, end) = match (self.language, self.text(start), self.text(start + 1)) {
            (Language::C, "for" | "while", "(") => {
                (start..self.after(start + 1), self.statement_end(self.after(start + 1)))
            }
            (Language::C, "do", _) => {
                let condition = self.statement_end(start + 1);
                (condition..self.after(condition + 1), self.after(condition + 1))
            }
            (Language::Rust, "for", "<") => return None,
            (Language::Rust, "for" | "while" | "loop", _) => {
                let body = self.rust_body(start)?;
                (start..body, self.after(body))
            }
            _ => return None,
        };
        Some(SourceLoop { tokens: start..end, header, has_keyword: true })
    }

    fn is_algorithm(&self, index: usize) -> bool {
        let (word, next) = (self.text(index), self.text(index + 1));
        let is_listed = |list: &str| list.split_whitespace().any(|listed| listed == word);
        match (self.language, self.text(index.wrapping_sub(1))) {
            (Language::C, "::") => next == "(" && is_listed(ALGORITHMS),
            (Language::Rust, ".") if BARE_CONSUMERS.contains(&word) => next == "(" && self.text(index + 2) == ")",
            (Language::Rust, ".") => matches!(next, "(" | "::") && is_listed(CONSUMERS),
            _ => false,
        }
    }

    /// From after the last `;` or brace at its own depth, through the call's arguments.
    fn statement_around(&self, index: usize, first: usize) -> Range<usize> {
        let (mut start, mut depth) = (index, 0);
        while start > first {
            match self.text(start - 1) {
                ")" | "]" => depth += 1,
                "(" | "[" if depth > 0 => depth -= 1,
                "(" | "[" | ";" | "{" | "}" | "=>" if depth == 0 => break,
                _ => {}
            }
            start -= 1;
        }
        let arguments = (index..self.limit).find(|&at| self.text(at) == "(").unwrap_or(index);
        // `for (...) std::fill(...);` is a loop in a loop.
        while self.language == Language::C
            && matches!(self.text(start), "for" | "while" | "if")
            && self.after(start + 1) <= index
        {
            start = self.after(start + 1);
        }
        start..self.after(arguments)
    }
}
