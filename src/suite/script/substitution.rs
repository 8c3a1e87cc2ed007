//! One replacement to make in RUN lines.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::limits;
use crate::python_regex;

#[derive(Debug)]
pub struct Substitution {
    /// As the configuration wrote it.
    pub pattern: String,
    pub replacement: String,
    /// Text that a line must hold for the pattern to match.
    cue: String,
    method: Method,
}

#[derive(Debug)]
enum Method {
    Text,
    /// Text that is not part of a longer name, option or path.
    Word,
    Regex {
        compiled: OnceLock<Result<fancy_regex::Regex, String>>,
        with_groups: bool,
    },
}

impl Substitution {
    pub fn text(pattern: &str, replacement: String) -> Self {
        Self { pattern: pattern.into(), replacement, cue: pattern.into(), method: Method::Text }
    }

    pub fn word(pattern: &str, replacement: String) -> Self {
        Self { method: Method::Word, ..Self::text(pattern, replacement) }
    }

    /// `with_groups` lets the replacement refer to groups.
    pub fn python(pattern: String, replacement: String, with_groups: bool) -> Self {
        let (cue, is_plain) = python_regex::required_text(&pattern);
        let method = if is_plain && !with_groups {
            Method::Text
        } else {
            Method::Regex { compiled: OnceLock::new(), with_groups }
        };
        Self { pattern, replacement, cue, method }
    }

    pub fn apply<'l>(&self, line: &'l str) -> Result<Cow<'l, str>, String> {
        if !line.contains(&self.cue) {
            return Ok(line.into());
        }
        let (mut out, mut copied) = (String::new(), 0);
        let mut replace = |start: usize, end: usize, write: &dyn Fn(&mut String)| {
            out.push_str(&line[copied..start]);
            write(&mut out);
            copied = end;
            within_limit(&out)
        };
        if let Method::Regex { compiled, with_groups } = &self.method {
            for captures in compiled.get_or_init(|| python_regex::compile(&self.pattern)).as_ref()?.captures_iter(line)
            {
                let captures =
                    captures.map_err(|error| format!("the substitution '{}' failed: {error}", self.pattern))?;
                let Some(whole) = captures.get(0) else { continue };
                replace(whole.start(), whole.end(), &|out| match with_groups {
                    true => python_regex::fill_template(&self.replacement, &captures, out),
                    false => out.push_str(&self.replacement),
                })?;
            }
        } else {
            let joins = |character: char| {
                matches!(self.method, Method::Word) && (character.is_alphanumeric() || "_-./%+".contains(character))
            };
            for (start, found) in line.match_indices(&self.cue) {
                let end = start + found.len();
                if !line[..start].ends_with(joins) && !line[end..].starts_with(joins) {
                    replace(start, end, &|out| out.push_str(&self.replacement))?;
                }
            }
        }
        Ok((out + &line[copied..]).into())
    }
}

fn within_limit(line: &str) -> Result<(), String> {
    if line.len() > limits::COMMAND_BYTES {
        return Err(format!(
            "substitution makes this command longer than the limit of {} MiB",
            limits::COMMAND_BYTES >> 20
        ));
    }
    Ok(())
}
