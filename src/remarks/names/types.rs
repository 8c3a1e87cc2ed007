//! One spelling for each type or constant, whichever compiler or person wrote it.

use super::tokens::NameToken;
use super::tokens::NameToken::{Group, Mark, Word};

const IGNORED: [&str; 9] =
    ["class", "struct", "union", "enum", "typename", "__ptr64", "__cdecl", "__restrict", "__restrict__"];
const SIZES_AND_SIGNS: [&str; 4] = ["unsigned", "signed", "short", "long"];
const OTHER_BUILT_IN: [&str; 9] = ["void", "bool", "char", "int", "float", "double", "const", "volatile", "wchar_t"];
/// The standard library's default template arguments, which nobody writes.
const DEFAULTS: [&str; 6] = ["allocator<", "char_traits<", "default_delete<", "equal_to<", "hash<", "less<"];

/// Whether a namespace is one of those that the standard libraries inline.
pub fn is_library_version(word: &str) -> bool {
    matches!(word, "__cxx11" | "__cxx1998" | "__1" | "__2" | "__ndk1" | "__Cr" | "__fs" | "_V2" | "__n4861")
}

/// Whether a spelling has no name that could be an alias.
pub fn is_built_in(spelling: &str) -> bool {
    let mut words = spelling.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.all(|word| {
        word.bytes().all(|byte| byte.is_ascii_digit())
            || SIZES_AND_SIGNS.contains(&word)
            || OTHER_BUILT_IN.contains(&word)
    })
}

/// The spelling of each item in a list of template arguments or parameters.
pub fn list(tokens: &[NameToken]) -> Vec<String> {
    let items = tokens.split(|token| *token == Mark(",")).filter(|item| !item.is_empty() && **item != [Word("void")]);
    let spell = |item: &[NameToken]| match item {
        // gcc puts a pack in braces.
        [Group('{', pack)] => list(pack),
        _ => vec![spelling(item)],
    };
    items.flat_map(spell).collect()
}

pub fn template_arguments(tokens: &[NameToken]) -> Vec<String> {
    if tokens == [Word("void")] {
        return vec!["void".into()];
    }
    let mut arguments = list(tokens);
    let is_default = |last: &String| {
        last.strip_prefix("std::").is_some_and(|name| DEFAULTS.iter().any(|default| name.starts_with(default)))
    };
    while arguments.len() > 1 && arguments.last().is_some_and(is_default) {
        arguments.pop();
    }
    arguments
}

pub fn spelling(tokens: &[NameToken]) -> String {
    match tokens {
        [Word(word)] if let Some(number) = constant(word) => return number,
        // A demangler writes a constant with a cast.
        [Group('(', _), value @ ..] if matches!(value, [Word(_)] | [Mark("-"), Word(_)]) => return spelling(value),
        [Mark("-"), value @ Word(_)] => return format!("-{}", spelling(std::slice::from_ref(value))),
        _ => {}
    }
    let starts_declarator = |&at: &usize| match &tokens[at] {
        Group('(', _) => tokens.get(at + 1) != Some(&Mark("::")),
        token => matches!(token, Mark("*" | "&") | Group('[', _)),
    };
    let (specifiers, declarator) = tokens.split_at((0..tokens.len()).find(starts_declarator).unwrap_or(tokens.len()));
    let has = |word: &str| specifiers.contains(&Word(word));
    let mut text = String::new();
    for word in SIZES_AND_SIGNS.into_iter().filter(|&word| word != "signed" || has("char")) {
        specifiers.iter().filter(|token| **token == Word(word)).for_each(|token| append(&mut text, token));
    }
    let implies_int = !text.is_empty();
    for token in specifiers {
        match token {
            Word("const" | "volatile") => {}
            Word("int") if implies_int => {}
            Word(word) if SIZES_AND_SIGNS.contains(word) => {}
            _ => append(&mut text, token),
        }
    }
    ["const", "volatile"].into_iter().filter(|word| has(word)).for_each(|word| append(&mut text, &Word(word)));
    declarator.iter().for_each(|token| append(&mut text, token));
    text.replace("basic_string<char>", "string").replace("basic_string_view<char>", "string_view")
}

fn constant(word: &str) -> Option<String> {
    match word.as_bytes() {
        b"true" => Some("1".into()),
        b"false" => Some("0".into()),
        [b'\'', letter, b'\''] => Some(letter.to_string()),
        [b'0'..=b'9', ..] => Some(word.trim_end_matches(['u', 'U', 'l', 'L']).into()),
        _ => None,
    }
}

fn append(text: &mut String, token: &NameToken) {
    match token {
        Word(word) if IGNORED.contains(word) || is_library_version(word) => {}
        Word(word) => {
            text.extend(text.ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last)).then_some(' '));
            text.push_str(if *word == "__int64" { "long long" } else { word });
        }
        Mark("::") if text.is_empty() || text.ends_with("::") => {}
        Mark(mark) => text.push_str(mark),
        Group(_, inside) if matches!(inside.first(), Some(Word("anonymous" | "abi"))) => {}
        Group('<', inside) => text.extend(["<", &template_arguments(inside).join(","), ">"]),
        Group('(', inside) => text.extend(["(", &list(inside).join(","), ")"]),
        Group('[', inside) => text.extend(["[", &spelling(inside), "]"]),
        Group(_, inside) => text.extend(["{", &spelling(inside), "}"]),
    }
}
