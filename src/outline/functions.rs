//! Finds the functions that a file defines. A lambda or a closure is part of the function around it.

use std::ops::Range;

use super::lexer::{Language, SourceToken, top_level};
use crate::limits;

/// Words before a parenthesis that do not name the function.
const ATTRIBUTES: [&str; 9] =
    ["__attribute__", "__declspec", "alignas", "decltype", "noexcept", "requires", "throw", "explicit", "__pragma"];

#[derive(Clone, Debug)]
pub struct SourceFunction {
    /// With its namespaces, classes or modules, as far as this file shows them.
    pub name: String,
    /// Its tokens, from the name through the closing brace.
    pub tokens: Range<usize>,
    pub body: usize,
    /// Whether Rust compiles it only for tests.
    pub is_test: bool,
    /// Whether Rust may let other crates call it.
    pub is_public: bool,
    /// Whether Rust makes code for it only when it is given types or constants.
    pub is_generic: bool,
}

impl SourceFunction {
    /// As in Rust's `fn $name`.
    pub fn is_named_by_macro(&self) -> bool {
        last_word(&self.name).starts_with(['$', '['])
    }
}

pub fn functions(tokens: &[SourceToken], language: Language) -> Vec<SourceFunction> {
    let mut finder = Finder { tokens, language, found: Vec::new() };
    finder.declarations(0..tokens.len(), "", 0);
    finder.found
}

struct Finder<'t> {
    tokens: &'t [SourceToken],
    language: Language,
    found: Vec<SourceFunction>,
}

impl Finder<'_> {
    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    fn declarations(&mut self, range: Range<usize>, scope: &str, depth: usize) {
        // The tokens since the last declaration ended.
        let mut header = Vec::new();
        for index in top_level(self.tokens, range) {
            match self.text(index) {
                ";" | "}" => header.clear(),
                "{" if !self.is_member_initializer(&header) => {
                    let end = self.tokens[index].end;
                    let function =
                        if self.language == Language::Rust { self.rust_name(&header) } else { self.c_name(&header) };
                    let first_found = self.found.len();
                    match function {
                        Some((start, name)) => self.found.push(SourceFunction {
                            name: format!("{scope}{name}"),
                            tokens: start..end + 1,
                            body: index,
                            is_test: false,
                            is_public: false,
                            is_generic: false,
                        }),
                        None if depth < limits::NESTING => {
                            let name = self.scope_name(&header).map(|name| format!("{name}::")).unwrap_or_default();
                            self.declarations(index + 1..end, &format!("{scope}{name}"), depth + 1);
                        }
                        None => {}
                    }
                    if self.language == Language::Rust {
                        self.apply_rust_header(&header, first_found);
                    }
                    header.clear();
                }
                _ => header.push(index),
            }
        }
    }

    /// Marks the functions from `first` on, which are those that `header` opens or encloses.
    fn apply_rust_header(&mut self, header: &[usize], first: usize) {
        let has = |word: &str| header.iter().any(|&index| self.text(index) == word);
        let is_test = header.iter().any(|&index| self.is_test_attribute(index));
        let is_marked_public = header.iter().any(|&index| self.text(index) == "pub" && self.text(index + 1) != "(");
        let is_public = if has("fn") { is_marked_public } else { has("impl") && has("for") };
        let is_generic = has("trait") || header.iter().any(|&index| self.declares_type_parameter(index));
        for function in &mut self.found[first..] {
            function.is_test |= is_test;
            function.is_public |= is_public;
            function.is_generic |= is_generic;
        }
    }

    fn is_test_attribute(&self, index: usize) -> bool {
        let has = |word: &str| (index..self.tokens[index].end).any(|inside| self.text(inside) == word);
        self.text(index) == "[" && (has("test") || has("bench")) && !has("not")
    }

    /// At `impl` or `fn`: whether more than lifetimes are in its angle brackets, or a parameter's type is `impl Trait`.
    fn declares_type_parameter(&self, keyword: usize) -> bool {
        let after = match self.text(keyword) {
            "impl" => keyword + 1,
            "fn" => keyword + 2,
            _ => return false,
        };
        let listed = (after + 1..self.tokens.len()).take_while(|&index| self.text(index) != ">");
        let is_type = |index: usize| self.tokens[index].is_word() && self.text(index - 1) != "'";
        let parameters = (after..self.tokens.len()).find(|&index| matches!(self.text(index), "(" | "{"));
        let mut parameters =
            parameters.filter(|&open| self.text(open) == "(").into_iter().flat_map(|open| open..self.tokens[open].end);
        (self.text(after) == "<" && listed.into_iter().any(is_type))
            || parameters.any(|index| self.text(index) == "impl")
    }

    /// Whether a brace after `header` is that of `Type() : member{`.
    fn is_member_initializer(&self, header: &[usize]) -> bool {
        let follows_name = header.last().is_some_and(|&last| self.tokens[last].is_word() || self.text(last) == ">");
        self.language == Language::C && follows_name && self.initializers_start(header).is_some()
    }

    fn initializers_start(&self, header: &[usize]) -> Option<usize> {
        header
            .windows(2)
            .position(|pair| matches!(self.text(pair[0]), "(" | "noexcept") && self.text(pair[1]) == ":")
            .map(|at| at + 1)
    }

    fn rust_name(&self, header: &[usize]) -> Option<(usize, String)> {
        let name = header.iter().find(|&&index| self.text(index) == "fn")? + 1;
        let last = match self.text(name) {
            "$" => name + 1,
            "[" => self.tokens[name].end,
            _ if self.tokens.get(name)?.is_word() => name,
            _ => return None,
        };
        Some((name, (name..=last).map(|index| self.text(index)).collect()))
    }

    fn c_name(&self, header: &[usize]) -> Option<(usize, String)> {
        let header = &header[..self.initializers_start(header).unwrap_or(header.len())];
        let position = |word: &str| header.iter().position(|&index| self.text(index) == word);
        if let Some(at) = position("operator") {
            let symbol = header
                .get(at + 1..)?
                .iter()
                .enumerate()
                .take_while(|&(nth, &index)| nth == 0 || self.text(index) != "(");
            let spell = |(_, &index): (usize, &usize)| match &self.tokens[index] {
                word if word.is_word() => format!(" {}", word.text),
                group if group.end > index => format!("{}{}", group.text, self.text(group.end)),
                mark => mark.text.to_string(),
            };
            return Some((header[at], self.qualified(header[at]) + &symbol.map(spell).collect::<String>()));
        }
        // A lambda outside any function goes by the name of its variable.
        if let Some(at) =
            position("=").filter(|&at| at > 0 && header.get(at + 1).is_some_and(|&next| self.text(next) == "["))
        {
            return Some((header[at - 1], self.text(header[at - 1]).into()));
        }
        // A macro on the line before has parentheses too, so the last name with any is taken.
        let name_before = |&index: &usize| {
            let name = self.before_template_arguments(index.checked_sub(1)?)?;
            (self.text(index) == "(" && self.tokens[name].is_word() && !ATTRIBUTES.contains(&self.text(name)))
                .then_some(name)
        };
        let name = header.iter().rev().find_map(name_before)?;
        let is_other = |&index: &usize| {
            index > name
                && matches!(self.text(index), "namespace" | "extern" | "class" | "struct" | "union" | "enum" | "=")
        };
        let is_type = header.iter().any(is_other) || (header.len() > 2 && self.is_attribute_of_type(header, name));
        (!is_type).then(|| (name, self.qualified(name)))
    }

    /// As in `struct ALIGNED(16) Name {`, or `namespace std VISIBILITY(default) {`.
    fn is_attribute_of_type(&self, header: &[usize], name: usize) -> bool {
        let follows_keyword = name > 0 && matches!(self.text(name - 1), "class" | "struct" | "union");
        follows_keyword || header.iter().any(|&index| self.text(index) == "namespace")
    }

    /// Steps back from the `>` of `name<...>` to the name.
    fn before_template_arguments(&self, mut index: usize) -> Option<usize> {
        let mut depth = 0;
        while depth > 0 || self.text(index) == ">" {
            match self.text(index) {
                ">" => depth += 1,
                "<" => depth -= 1,
                ";" | "{" | "}" => return None,
                _ => {}
            }
            index = index.checked_sub(1)?;
        }
        Some(index)
    }

    /// The name at `index`, with the classes written before it.
    fn qualified(&self, mut index: usize) -> String {
        let mut name = self.text(index).to_owned();
        if index > 0 && self.text(index - 1) == "~" {
            (name, index) = (format!("~{name}"), index - 1);
        }
        while index > 1
            && self.text(index - 1) == "::"
            && let Some(outer) = self.before_template_arguments(index - 2).filter(|&outer| self.tokens[outer].is_word())
        {
            (name, index) = (format!("{}::{name}", self.text(outer)), outer);
        }
        name
    }

    /// The namespace, class, module or implemented type that a header opens.
    fn scope_name(&self, header: &[usize]) -> Option<String> {
        let (mut words, mut depth) = (Vec::new(), 0);
        for text in header.iter().map(|&index| self.text(index)) {
            match text {
                "<" => depth += 1,
                ">" => depth -= 1,
                _ if depth == 0 => words.push(text),
                _ => {}
            }
        }
        let opens = |word: &&str| {
            matches!(*word, "namespace" | "class" | "struct" | "union" | "mod" | "trait" | "impl" | "for")
        };
        let keyword = words.iter().rposition(opens)?;
        let named = words[keyword + 1..].split(|word| matches!(*word, ":" | "where" | "final")).next()?;
        match words[keyword] {
            "namespace" if keyword > 0 && words[keyword - 1] == "inline" => None,
            "namespace" => Some(named.concat()).filter(|name| !name.is_empty()),
            _ => named
                .iter()
                .rfind(|word| word.starts_with(|first: char| first.is_alphabetic() || first == '_'))
                .map(|word| word.to_string()),
        }
    }
}

/// A function's name without its scopes.
pub fn last_word(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
