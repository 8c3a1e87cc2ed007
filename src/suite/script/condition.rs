//! The boolean expressions of REQUIRES, UNSUPPORTED, XFAIL and `%if`.

use crate::limits;
use crate::python_regex;
use crate::suite::config::features::Features;

#[derive(Debug)]
pub enum Condition {
    Feature(String),
    /// A name with `{{regex}}` parts, and the regex for all of it.
    Matching(String, Box<fancy_regex::Regex>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = ConditionParser(text);
        let parsed = parser.any(0).and_then(|parsed| {
            if parser.0.trim().is_empty() { Ok(parsed) } else { Err(parser.expected("'&&', '||' or the end")) }
        });
        parsed.map_err(|cause| format!("{cause} in the condition '{}'", text.trim()))
    }

    pub fn holds(&self, features: &Features) -> bool {
        match self {
            Self::Feature(name) => name == "true" || features.has(name),
            Self::Matching(_, regex) => {
                features.names().chain(["true"]).any(|name| regex.is_match(name).unwrap_or(false))
            }
            Self::Not(inner) => !inner.holds(features),
            Self::All(parts) => parts.iter().all(|part| part.holds(features)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(features)),
        }
    }

    /// Every name as written.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Feature(name) | Self::Matching(name, _) => vec![name],
            Self::Not(inner) => inner.names(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

struct ConditionParser<'a>(&'a str);

impl ConditionParser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        self.0
            .split_whitespace()
            .next()
            .map_or(format!("expected {what} at the end"), |found| format!("expected {what}, found '{found}'"))
    }

    fn joined(
        &mut self,
        operator: &str,
        depth: usize,
        part: fn(&mut Self, usize) -> Result<Condition, String>,
    ) -> Result<Vec<Condition>, String> {
        let mut parts = vec![part(self, depth)?];
        while self.eat(operator) {
            parts.push(part(self, depth)?);
        }
        Ok(parts)
    }

    fn any(&mut self, depth: usize) -> Result<Condition, String> {
        self.joined("||", depth, |parser, depth| parser.joined("&&", depth, Self::operand).map(Condition::All))
            .map(Condition::Any)
    }

    fn operand(&mut self, depth: usize) -> Result<Condition, String> {
        if depth > limits::NESTING {
            Err(format!("more than {} levels of nesting", limits::NESTING))
        } else if self.eat("!") {
            Ok(Condition::Not(Box::new(self.operand(depth + 1)?)))
        } else if self.eat("(") {
            let inner = self.any(depth + 1)?;
            if self.eat(")") { Ok(inner) } else { Err(self.expected("')'")) }
        } else {
            self.name()
        }
    }

    fn name(&mut self) -> Result<Condition, String> {
        let start = self.0.trim_start();
        let (mut rest, mut regex) = (start, String::new());
        loop {
            let plain;
            (plain, rest) = rest.split_at(
                rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-+=._".contains(c)).unwrap_or(rest.len()),
            );
            regex += &regex::escape(plain);
            let Some((body, after)) =
                rest.strip_prefix("{{").and_then(|inside| inside.split_once("}}")).filter(|(body, _)| !body.is_empty())
            else {
                break;
            };
            regex += &format!("(?:{body})");
            rest = after;
        }
        let name = &start[..start.len() - rest.len()];
        if name.is_empty() {
            return Err(self.expected("'!', '(', '{{' or a feature"));
        }
        self.0 = rest;
        if !name.contains("{{") {
            return Ok(Condition::Feature(name.into()));
        }
        Ok(Condition::Matching(name.into(), Box::new(python_regex::compile(&format!("^{regex}$"))?)))
    }
}
