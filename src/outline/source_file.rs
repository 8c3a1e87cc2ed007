//! One source file, and what is at each position in it.

use std::ops::Range;

use super::branches::{Branch, branches};
use super::functions::{SourceFunction, functions};
use super::lexer::{Comment, Language, Position, SourceToken, lex};
use super::loops::{SourceLoop, loops};
use crate::files::without_bom;

pub struct SourceFile {
    /// As reports show it.
    pub path: String,
    language: Language,
    pub tokens: Vec<SourceToken>,
    pub comments: Vec<Comment>,
    /// Both are in order of their starts.
    pub functions: Vec<SourceFunction>,
    pub loops: Vec<SourceLoop>,
}

impl SourceFile {
    pub fn parse(path: String, text: &[u8], language: Language) -> Self {
        let (tokens, comments) = lex(without_bom(text), language);
        let functions = functions(&tokens, language);
        let loops = functions
            .iter()
            .flat_map(|function| loops(&tokens, function.body..function.tokens.end, language))
            .collect();
        Self { path, language, tokens, comments, functions, loops }
    }

    /// The token that a position is in. With no column, the first of its line.
    pub fn token_at(&self, at: Position) -> Option<usize> {
        let line = self.tokens_on(at.line);
        let before = self.tokens[line.clone()].partition_point(|token| token.at <= at);
        (!line.is_empty()).then(|| line.start + before.saturating_sub(1))
    }

    pub fn tokens_on(&self, line: u32) -> Range<usize> {
        let first_after = |line: u32| self.tokens.partition_point(|token| token.at.line <= line);
        first_after(line.saturating_sub(1))..first_after(line)
    }

    pub fn function_at(&self, token: usize) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.tokens.start <= token).checked_sub(1)?;
        self.functions[index].tokens.contains(&token).then_some(index)
    }

    /// The loops that hold a token, innermost first.
    pub fn loops_around(&self, token: usize) -> impl Iterator<Item = usize> {
        let first = self.function_at(token).map_or(token, |function| self.functions[function].tokens.start);
        let started = self.loops.partition_point(|found| found.tokens.start <= token);
        let in_function = (0..started).rev().take_while(move |&index| self.loops[index].tokens.start >= first);
        in_function.filter(move |&index| self.loops[index].tokens.contains(&token))
    }

    /// The loops that start inside a range of tokens.
    pub fn loops_in(&self, range: &Range<usize>) -> Range<usize> {
        let first_from = |token: usize| self.loops.partition_point(|found| found.tokens.start < token);
        first_from(range.start)..first_from(range.end)
    }

    pub fn branches_of(&self, function: &SourceFunction) -> Vec<Branch> {
        branches(&self.tokens, function.body..function.tokens.end, self.language)
    }

    /// Some tokens on one line, with a blank wherever the file has a gap.
    pub fn excerpt(&self, range: Range<usize>, most_bytes: usize) -> String {
        let (mut text, mut previous_end) = (String::new(), None);
        for token in &self.tokens[range] {
            if text.len() + token.text.len() > most_bytes {
                return text + " ...";
            }
            text.extend(previous_end.is_some_and(|end| end != token.at).then_some(' '));
            text.push_str(&token.text.replace(char::is_control, " "));
            previous_end = Some(Position { column: token.at.column + token.text.len() as u32, ..token.at });
        }
        text
    }
}
