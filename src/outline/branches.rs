//! Finds where a function treats one case apart from all others.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lexer::{Language, SourceToken, top_level};
use super::statements::Statements;

const EXITS: [&str; 4] = ["return", "continue", "break", "goto"];

/// An `if`, or one case of a `switch` or a `match`.
#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: Range<usize>,
    pub taken: Range<usize>,
    /// What runs when no condition holds: the last `else`, the default, or what follows an early exit. It may be empty.
    pub otherwise: Range<usize>,
}

pub fn branches(tokens: &[SourceToken], body: Range<usize>, language: Language) -> Vec<Branch> {
    let scanner = Statements { tokens, language, limit: body.end };
    let (mut found, mut ifs, mut block_ends) = (Vec::new(), BTreeMap::<usize, Branch>::new(), Vec::new());
    // Backwards, so that each `else if` is known before the `if` that leads to it.
    for index in body.rev() {
        match (scanner.text(index), language) {
            ("}", _) => block_ends.push(index),
            ("{", _) => _ = block_ends.pop(),
            ("if", _) => {
                let branch = scanner.if_at(index, block_ends.last().copied().unwrap_or(index), &ifs);
                ifs.extend(branch.map(|branch| (index, branch)));
            }
            ("switch", Language::C) => found.extend(with_default(scanner.switch_cases(scanner.after(index + 1)))),
            ("match", Language::Rust) => found
                .extend(scanner.rust_body(index).into_iter().flat_map(|body| with_default(scanner.match_arms(body)))),
            _ => {}
        }
    }
    found.extend(ifs.into_values());
    found
}

struct Case {
    label: Range<usize>,
    body: Range<usize>,
    is_default: bool,
}

fn with_default(cases: Vec<Case>) -> impl Iterator<Item = Branch> {
    let otherwise = cases.iter().rfind(|case| case.is_default).map_or(0..0, |case| case.body.clone());
    let special = cases.into_iter().filter(|case| !case.is_default);
    special.map(move |case| Branch { condition: case.label, taken: case.body, otherwise: otherwise.clone() })
}

impl Statements<'_> {
    fn if_at(&self, start: usize, block_end: usize, later: &BTreeMap<usize, Branch>) -> Option<Branch> {
        let body = match self.language {
            Language::C => self.after(start + 1 + usize::from(self.text(start + 1) == "constexpr")),
            Language::Rust => self.rust_body(start)?,
        };
        let end = self.statement_end(body);
        let otherwise = match (self.text(end), later.get(&(end + 1))) {
            ("else", Some(next)) => next.otherwise.clone(),
            ("else", None) => end + 1..self.statement_end(end + 1),
            _ if self.exits(body..end) => end..block_end.max(end),
            _ => end..end,
        };
        Some(Branch { condition: start..body, taken: body..end, otherwise })
    }

    fn exits(&self, statement: Range<usize>) -> bool {
        let inside = statement.start + usize::from(self.text(statement.start) == "{")..statement.end;
        top_level(self.tokens, inside).any(|index| EXITS.contains(&self.text(index)))
    }

    fn inside(&self, brace: usize) -> Range<usize> {
        if self.text(brace) == "{" { brace + 1..self.after(brace) - 1 } else { brace..brace }
    }

    fn switch_cases(&self, brace: usize) -> Vec<Case> {
        let inside = self.inside(brace);
        let labels = top_level(self.tokens, inside.clone()).filter(|&at| matches!(self.text(at), "case" | "default"));
        let starts: Vec<_> = labels.chain([inside.end]).collect();
        let case = |&[start, end]: &[usize; 2]| {
            let colon = top_level(self.tokens, start..end).find(|&at| self.text(at) == ":")?;
            Some(Case { label: start..colon, body: colon + 1..end, is_default: self.text(start) == "default" })
        };
        starts.array_windows().filter_map(case).collect()
    }

    fn match_arms(&self, brace: usize) -> Vec<Case> {
        let (mut rest, mut arms) = (self.inside(brace), Vec::new());
        while let Some(arrow) = top_level(self.tokens, rest.clone()).find(|&at| self.text(at) == "=>") {
            let end = match self.text(arrow + 1) {
                "{" => self.after(arrow + 1),
                _ => top_level(self.tokens, arrow..rest.end).find(|&at| self.text(at) == ",").unwrap_or(rest.end),
            };
            let binds_anything = self.text(rest.start).starts_with(|first: char| first == '_' || first.is_lowercase());
            let is_default = arrow == rest.start + 1 && binds_anything;
            arms.push(Case { label: rest.start..arrow, body: arrow + 1..end, is_default });
            rest.start = end + usize::from(self.text(end) == ",");
        }
        arms
    }
}
