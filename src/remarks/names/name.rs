//! A function's name in its parts. One parser reads what the demanglers print, what gcc prints and what people write.

use super::tokens::NameToken::{Group, Mark, Word};
use super::tokens::{NameToken, tokens};
use super::types;

/// The word for every lambda and closure, which have no names of their own.
pub const CLOSURE: &str = "{closure}";

/// A namespace, a type or a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamePart {
    pub word: String,
    /// Template or generic arguments. A closure's number counts as one.
    pub arguments: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// Outermost first, without anonymous namespaces. A Rust method is under its type.
    pub path: Vec<NamePart>,
    /// For a Rust trait method, the path of the trait, and how many parts of `path` name the type.
    pub of_trait: Option<(Vec<NamePart>, usize)>,
    pub parameters: Option<Vec<String>>,
    /// Such as `const` or `&&`, after the parameters.
    pub qualifiers: String,
}

impl Name {
    /// Text that is no C++ or Rust name, such as an Objective-C method, is one part.
    pub fn parse(text: &str) -> Self {
        let text = &*text.replace("::r#", "::");
        let is_opaque = text.starts_with(['-', '+']) || text.replace("...", "").contains('.');
        let parsed = tokens(text).filter(|_| !is_opaque || text.contains('(')).map(|tokens| Self::of_whole(&tokens));
        let is_name = |name: &Self| name.path.len() > 1 || name.parameters.is_some() || !text.contains([' ', '-', ':']);
        parsed
            .filter(|name| !name.path.is_empty() && (is_name(name) || text.contains(['<', ':'])))
            .unwrap_or_else(|| Self { path: vec![NamePart { word: text.into(), arguments: None }], ..Self::default() })
    }

    /// gcc prints a template with its parameters' names, and then `[with T = int; ...]`.
    fn of_whole(tokens: &[NameToken]) -> Self {
        let [declaration @ .., Group('[', clause)] = tokens else { return Self::of(tokens) };
        let [Word("with"), clause @ ..] = &clause[..] else { return Self::of(tokens) };
        let bindings: Vec<_> = clause.split(|token| *token == Mark(";")).filter_map(binding).collect();
        let mut name = Self::of(&substituted(declaration, &bindings));
        let unbound = Self::of(declaration);
        let is_of_class = |parameter: &str| {
            let mut of_scopes = unbound.path.iter().filter_map(|part| part.arguments.as_ref()).flatten();
            of_scopes.any(|argument| argument.trim_end_matches('.') == parameter)
        };
        let own = bindings.iter().filter(|(parameter, _)| !is_of_class(parameter));
        let own: Vec<_> = own.flat_map(|(_, value)| types::list(value)).collect();
        if let Some(last) = name.path.last_mut().filter(|_| !own.is_empty()) {
            last.arguments = Some(own);
        }
        name
    }

    fn of(tokens: &[NameToken]) -> Self {
        let mut name = Self::default();
        // Whether the next part continues the path. If it does not, what came before was a return type.
        let mut is_joined = true;
        let mut rest = tokens;
        while let [token, after @ ..] = rest {
            rest = after;
            match token {
                Mark("::") => (name.parameters, name.qualifiers) = (None, String::new()),
                Word("requires" | "noexcept") | Mark("->") if name.parameters.is_some() => break,
                Word(qualifier @ ("const" | "volatile")) | Mark(qualifier @ "&") if name.parameters.is_some() => {
                    name.qualifiers.push_str(qualifier)
                }
                Word(word @ ("operator" | "operator\"\"")) => {
                    let length = rest.iter().position(|token| matches!(token, Group('(', _))).unwrap_or(rest.len());
                    name.push(format!("{word} {}", types::spelling(&rest[..length])), is_joined);
                    rest = &rest[length..];
                }
                Word(word) if word.starts_with("$_") => name.push_closure(Some(&word[2..])),
                Word(word) => name.push(word.replace(' ', ""), is_joined),
                Group(_, inside) if matches!(inside.first(), Some(Word("anonymous"))) => {
                    if !is_joined {
                        name = Self::default();
                    }
                }
                // The name of a function that returns a pointer to a function is inside the type.
                Group('(', inside)
                    if matches!(rest.first(), Some(Group('(' | '[', _))) && inside.contains(&Mark("*")) =>
                {
                    return Self::of(inside);
                }
                Group('(', inside) => name.parameters = Some(parameters(inside)),
                Group('<', inside) => name.angle_group(inside, is_joined),
                Group('{' | '`', inside) => name.special_part(inside),
                Group(..) | Mark(_) => {}
            }
            is_joined = *token == Mark("::");
        }
        name
    }

    fn push(&mut self, word: String, is_joined: bool) {
        if !is_joined {
            *self = Self::default();
        }
        self.path.push(NamePart { word, arguments: None });
    }

    fn push_closure(&mut self, number: Option<&str>) {
        self.path.push(NamePart { word: CLOSURE.into(), arguments: number.map(|number| vec![number.into()]) });
    }

    fn angle_group(&mut self, inside: &[NameToken], is_joined: bool) {
        let split_at = |tokens: &'_ [NameToken], word| tokens.iter().position(|token| *token == Word(word));
        match (inside, self.path.last_mut()) {
            ([Word(word), ..], _) if is_joined && (*word == "lambda" || word.starts_with("lambda_")) => {
                self.push_closure(word.strip_prefix("lambda_"))
            }
            ([Word("impl"), header @ ..], _) if is_joined => match split_at(header, "for") {
                Some(at) => self.set_owner(&header[at + 1..], Some(&header[..at])),
                None => self.set_owner(header, None),
            },
            (_, Some(last)) => last.arguments = Some(types::template_arguments(inside)),
            (_, None) => match split_at(inside, "as") {
                Some(at) => self.set_owner(&inside[..at], Some(&inside[at + 1..])),
                None => self.set_owner(inside, None),
            },
        }
    }

    /// A Rust method belongs to its type, whichever module its `impl` is in.
    fn set_owner(&mut self, owner: &[NameToken], of_trait: Option<&[NameToken]>) {
        self.path = match owner {
            [Word(_)] | [Word(_), Mark("::") | Group('<', _), ..] => Self::of(owner).path,
            _ => vec![NamePart { word: format!("<{}>", types::spelling(owner)), arguments: None }],
        };
        self.of_trait = of_trait.map(|tokens| (Self::of(tokens).path, self.path.len()));
    }

    /// What a demangler puts in braces, or MSVC's in quotes.
    fn special_part(&mut self, inside: &[NameToken]) {
        match inside {
            [Group('{', inner)] => self.special_part(inner),
            [Word("closure" | "lambda"), .., Mark("#"), Word(number)] => self.push_closure(Some(number)),
            [Word("closure" | "lambda"), ..] => self.push_closure(None),
            [Word(number)] if number.parse::<u32>().is_ok() => {}
            [.., Group('(', _)] | [.., Group('(', _), Word("const")] if self.path.is_empty() => {
                self.path = Self::of(inside).path
            }
            _ => self.push(format!("{{{}}}", types::spelling(inside)), true),
        }
    }

    /// The path with no arguments, such as `n::f` for `n::f<int>(int)`.
    pub fn bare(&self) -> String {
        let words = self.path.iter().map(|part| &*part.word);
        words.filter(|word| !types::is_library_version(word)).collect::<Vec<_>>().join("::")
    }

    pub fn last_word(&self) -> &str {
        self.path.last().map_or("", |part| &part.word)
    }
}

/// A `const` on the parameter itself is no part of the function's type, and neither is an array's length.
fn parameters(tokens: &[NameToken]) -> Vec<String> {
    let without_const = |item: String| item.strip_suffix("const").map_or(&*item, str::trim_end).to_owned();
    let array_as_pointer = |item: String| match item.split_once('[') {
        Some((element, _)) if !element.contains('(') => format!("{element}*"),
        _ => item,
    };
    types::list(tokens).into_iter().map(without_const).map(array_as_pointer).collect()
}

fn binding<'t, 'a>(tokens: &'t [NameToken<'a>]) -> Option<(&'a str, &'t [NameToken<'a>])> {
    let (declared, value) = tokens.split_at(tokens.iter().position(|token| *token == Mark("="))?);
    match declared {
        // An alias from the signature, such as `std::string`, is no template parameter.
        [.., Mark("::"), _] => None,
        [.., Word(parameter)] => Some((parameter, &value[1..])),
        _ => None,
    }
}

fn substituted<'a>(tokens: &[NameToken<'a>], bindings: &[(&str, &[NameToken<'a>])]) -> Vec<NameToken<'a>> {
    let mut out = Vec::new();
    for token in tokens {
        match token {
            Word(word) if let Some((_, value)) = bindings.iter().find(|(parameter, _)| parameter == word) => {
                out.extend_from_slice(value)
            }
            Group(bracket, inside) => out.push(Group(*bracket, substituted(inside, bindings))),
            Mark("...") if matches!(out.last(), Some(Group('{', _))) => {}
            _ => out.push(token.clone()),
        }
    }
    out
}
