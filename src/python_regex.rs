//! Python's regexes, as lit's substitutions and conditions use them.

use fancy_regex::{Captures, Regex};

pub fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(&translate(pattern)).map_err(|error| format!("invalid regex '{pattern}': {error}"))
}

/// The length of the `{m,n}` at the start of `text`. Any other brace is plain text in Python.
fn quantifier(text: &str) -> Option<usize> {
    let inside = &text[1..text.find('}')?];
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    (!inside.is_empty() && inside.splitn(2, ',').all(is_number)).then_some(inside.len() + 2)
}

fn translate(pattern: &str) -> String {
    let (mut out, mut chars, mut class_start) = (String::new(), pattern.chars(), None);
    loop {
        let rest = chars.as_str();
        let Some(character) = chars.next() else { return out };
        match (character, class_start) {
            ('\\', _) => match chars.next() {
                Some('Z') => out.push_str(r"\z"),
                Some(letter) if letter.is_ascii_alphanumeric() => out.extend(['\\', letter]),
                Some(other) => out.push_str(&regex::escape(other.encode_utf8(&mut [0; 4]))),
                None => out.push('\\'),
            },
            ('[', None) => {
                out.push('[');
                out.extend(chars.as_str().starts_with('^').then(|| chars.next()).flatten());
                class_start = Some(out.len());
            }
            (']', Some(start)) if start < out.len() => {
                out.push(']');
                class_start = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) | ('}', None) => out.extend(['\\', character]),
            ('{', None) => match quantifier(rest) {
                Some(length) => {
                    out.push_str(&rest[..length].replace("{,", "{0,"));
                    chars = rest[length..].chars();
                }
                None => out.push_str(r"\{"),
            },
            _ => out.push(character),
        }
    }
}

/// Text that every match holds, and whether the pattern is nothing but that text. A suite has hundreds of
/// substitutions and a line uses a few, so this spares compiling the rest.
pub fn required_text(pattern: &str) -> (String, bool) {
    let translated = translate(pattern);
    let (mut runs, mut depth, mut in_class, mut is_plain) = (vec![String::new()], 0_usize, false, true);
    let mut chars = translated.chars();
    while let Some(character) = chars.next() {
        let literal = match character {
            '\\' => chars.next().filter(|escaped| !escaped.is_ascii_alphanumeric()),
            _ => Some(character).filter(|&character| !"()[]{}|*+?.^$".contains(character)),
        };
        if let (Some(literal), Some(run), 0, false) = (literal, runs.last_mut(), depth, in_class) {
            run.push(literal);
            continue;
        }
        is_plain = false;
        let after_escape = &translated[..translated.len() - chars.as_str().len()];
        let takes_digits =
            character == '\\' && after_escape.ends_with(|c: char| c.is_ascii_digit() || "xuUN".contains(c));
        let sets_flags = character == '('
            && chars.as_str().strip_prefix('?').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()));
        match character {
            ']' => in_class = false,
            _ if in_class => {}
            _ if takes_digits || sets_flags || (character == '|' && depth == 0) => return (String::new(), false),
            '[' => in_class = true,
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '*' | '?' | '{' => {
                runs.last_mut().and_then(String::pop);
                chars.by_ref().take(if character == '{' { usize::MAX } else { 0 }).find(|&c| c == '}');
            }
            _ => {}
        }
        runs.push(String::new());
    }
    (runs.into_iter().max_by_key(String::len).unwrap_or_default(), is_plain)
}

/// Appends `template` with its `\1` and `\g<name>` filled in.
pub fn fill_template(template: &str, captures: &Captures<str>, out: &mut String) {
    let group = |name: &str| {
        name.parse()
            .map_or_else(|_| captures.name(name), |number| captures.get(number))
            .map_or("", |found| found.as_str())
    };
    let mut rest = template;
    while let Some((before, escape)) = rest.split_once('\\') {
        out.push_str(before);
        let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let (text, after) = match escape.strip_prefix("g<").and_then(|named| named.split_once('>')) {
            Some((name, after)) => (group(name), after),
            None if digits > 0 => (group(&escape[..digits]), &escape[digits..]),
            None => {
                let escapes = [("\\", "\\"), ("n", "\n"), ("t", "\t"), ("r", "\r")];
                escapes
                    .iter()
                    .find_map(|(letter, text)| Some((*text, escape.strip_prefix(letter)?)))
                    .unwrap_or(("\\", escape))
            }
        };
        out.push_str(text);
        rest = after;
    }
    out.push_str(rest);
}
