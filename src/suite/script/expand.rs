//! Turns a script into the commands to run, by making every substitution.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::branches::{self, Judge};
use super::keywords::{Keyword, Script, ScriptError, Statement};
use super::substitution::Substitution;
use crate::files::real_path;
use crate::os;
use crate::shell::Dialect;
use crate::shell::mask::{Masked, masked_byte};
use crate::suite::config::model::Test;

#[derive(Clone, Debug)]
pub struct RunLine {
    /// `None` for a preamble command.
    pub number: Option<usize>,
    pub written: String,
    pub command: Masked,
    /// Whether it names `%t`.
    pub uses_output: bool,
}

/// `output` is the folder for `%t`.
pub fn expand(test: &Test, script: &Script, output: &Path) -> Result<Vec<RunLine>, ScriptError> {
    expand_as_if(test, script, output, &|_, condition| condition.holds(&test.config.features))
}

/// Like [`expand`], with `holds` to decide each `%if`.
pub fn expand_as_if(test: &Test, script: &Script, output: &Path, holds: Judge) -> Result<Vec<RunLine>, ScriptError> {
    let mut expander = Expander {
        substitutions: Cow::Borrowed(&test.config.substitutions),
        holds,
        recursion_limit: test.config.recursion_limit,
        source: test.source(),
        dialect: test.config.dialect,
        output,
        prefers_slashes: test.config.real_shell,
    };
    let mut lines = Vec::new();
    for command in &test.config.preamble {
        lines.push(
            expander
                .line(None, command)
                .map_err(|cause| ScriptError::whole(format!("in a preamble command: {cause}")))?,
        );
    }
    for step in &script.steps {
        let done = match step.keyword {
            Keyword::Run => expander.line(Some(step.line()), &step.text).map(|line| lines.push(line)),
            _ => expander.define(step),
        };
        done.map_err(|cause| ScriptError::on(step.line(), cause))?;
    }
    for (index, line) in lines.iter_mut().enumerate().filter(|_| test.config.per_test_coverage) {
        let profile = Masked::literal(profile_name(test, index).as_bytes()).into_syntax();
        let rest = Some(line.command.syntax()).filter(|rest| !rest.is_empty()).unwrap_or(":");
        line.command = Masked::from_syntax(format!("export LLVM_PROFILE_FILE={profile}; {rest}"));
    }
    Ok(lines)
}

/// Where a line's coverage goes. `%p` and `%m` are for the profiling runtime to fill in.
fn profile_name(test: &Test, line: usize) -> String {
    if test.config.dialect.is_lit_before(23) {
        return format!("{}{line}.profraw", test.path_in_suite.file_stem().unwrap_or_default().display());
    }
    format!("{}-%p-%m{line}.profraw", test.relative_name().replace('/', "_"))
}

struct Expander<'a> {
    substitutions: Cow<'a, [Arc<Substitution>]>,
    holds: Judge<'a>,
    recursion_limit: Option<usize>,
    source: PathBuf,
    dialect: Dialect,
    output: &'a Path,
    /// Whether each path is written as `%/s` is, which bash on Windows needs.
    prefers_slashes: bool,
}

impl Expander<'_> {
    fn line(&self, number: Option<usize>, text: &str) -> Result<RunLine, String> {
        let (mut command, mut uses_output, mut rounds) = (text.to_owned(), false, 0);
        while self.round(&mut command, &mut uses_output)? {
            rounds += 1;
            match self.recursion_limit {
                None => break,
                Some(limit) if rounds > limit => {
                    return Err(format!("substitution did not settle within the recursion limit ({limit})"));
                }
                Some(_) => {}
            }
        }
        if self.dialect == Dialect::Lit(22) && command.contains("%T") {
            return Err("%T is no longer supported; make a folder whose name starts with %t".into());
        }
        // Nothing substitutes from here on, and `%{readfile:...}` is matched later even when written with `%%`.
        let command = Masked::from_syntax(command.trim().replace(masked_byte(b'%'), "%"));
        Ok(RunLine { number, written: text.split_whitespace().collect::<Vec<_>>().join(" "), command, uses_output })
    }

    /// Applies every substitution once, and returns whether any changed the line.
    fn round(&self, command: &mut String, uses_output: &mut bool) -> Result<bool, String> {
        let escape = |text: &str| text.replace("%%", masked_byte(b'%').encode_utf8(&mut [0; 4]));
        let before = escape(command);
        let mut text = if before.contains("%if ") { branches::choose(&before, self.holds)? } else { before.clone() };
        for substitution in self.substitutions.iter() {
            if let Cow::Owned(changed) = substitution.apply(&text)? {
                text = escape(&changed);
            }
        }
        command.clear();
        let mut rest = text.as_str();
        while let Some((plain, after)) = rest.split_once('%') {
            let (length, value) = self.built_in(after, uses_output).unwrap_or((0, "%".into()));
            command.extend([plain, &value]);
            rest = &after[length..];
        }
        command.push_str(rest);
        Ok(*command != before)
    }

    /// The built-in substitution that `text` starts with, after its `%`: its length and its value.
    fn built_in(&self, text: &str, uses_output: &mut bool) -> Option<(usize, String)> {
        let file_name = || self.source.file_name().unwrap_or_default().as_encoded_bytes();
        let braced = text.strip_prefix('{').and_then(|inside| inside.split_once('}')).map(|(name, _)| name);
        let mut path = |letter: &str| match letter {
            "s" => Some(self.source.clone()),
            "S" | "p" => self.source.parent().map(Path::to_owned),
            "t" => {
                *uses_output = true;
                Some(self.output.join([file_name(), b".tmp"].concat().to_path_lossy()))
            }
            "T" if self.dialect.is_lit_before(22) => {
                *uses_output = true;
                Some(self.output.into())
            }
            _ => None,
        };
        let Some(name) = braced else {
            if text.starts_with("basename_t") {
                *uses_output = true;
                return Some(("basename_t".len(), Masked::literal(file_name()).into_syntax()));
            }
            let lead = if text.starts_with("/et") { 2 } else { usize::from(text.starts_with(['/', ':'])) };
            let path = path(text.get(lead..=lead)?)?;
            let value = match &text[..lead] {
                ":" => self.spell(&path, "/").trim_start_with(|first| first == '/').into(),
                "/e" if !self.prefers_slashes => self.spell(&path, "").replace("\\", "\\".repeat(8)),
                lead => self.spell(&path, lead),
            };
            let value = match &value[..] {
                [drive, b':', rest @ ..] if text.starts_with(':') && !path.starts_with("/") => {
                    [&[*drive], rest].concat()
                }
                _ => value,
            };
            return Some((lead + 1, Masked::literal(&value).into_syntax()));
        };
        let root = |path: &Path| self.spell(path.ancestors().last().unwrap_or(path), "");
        let value = match (name, name.trim_start_matches('/').split_once(':')) {
            ("pathsep", _) => return Some((name.len() + 2, os::PATH_SEPARATOR.into())),
            ("fs-src-root", _) => root(&self.source),
            ("fs-tmp-root", _) => root(self.output),
            ("fs-sep", _) => self.spell(Path::new(MAIN_SEPARATOR_STR), ""),
            ("s:basename" | "t:stem", _) => file_name().into(),
            ("s:stem", _) => self.source.file_stem()?.as_encoded_bytes().into(),
            (_, Some((letter, "real"))) => self.spell(&real_path(&path(letter)?), name),
            (_, Some((letter, "regex_replacement"))) if name.starts_with('/') => {
                self.spell(&path(letter)?, name).replace("@", r"\@").replace("&", r"\&")
            }
            _ => return None,
        };
        Some((name.len() + 2, Masked::literal(&value).into_syntax()))
    }

    /// A substitution whose name starts with a slash has slashes on every system.
    fn spell(&self, path: &Path, name: &str) -> Vec<u8> {
        let separator = if self.prefers_slashes || name.starts_with('/') { "/" } else { MAIN_SEPARATOR_STR };
        path.as_os_str().as_encoded_bytes().replace(MAIN_SEPARATOR_STR, separator)
    }

    fn define(&mut self, step: &Statement) -> Result<(), String> {
        let (name, value) = step.text.split_once('=').ok_or("Substitution's definition does not contain '='")?;
        let name = name.trim();
        let inner = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        if !inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || !inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        {
            return Err(format!(
                "Substitution name '{name}' is malformed; write it as %{{name}}, with letters, digits, '-', '_' and ':'"
            ));
        }
        let substitution = Arc::new(Substitution::text(name, value.trim().into()));
        let existing: Vec<usize> =
            (0..self.substitutions.len()).filter(|&at| self.substitutions[at].pattern.contains(name)).collect();
        let is_built_in = self.built_in(&name[1..], &mut false).is_some();
        match (step.keyword, &existing[..]) {
            (Keyword::Define, []) if !is_built_in => self.substitutions.to_mut().insert(0, substitution),
            (Keyword::Define, _) => {
                return Err(format!("Substitution whose pattern contains '{name}' is already defined; use REDEFINE"));
            }
            (_, []) if is_built_in => self.substitutions.to_mut().push(substitution),
            (_, []) => return Err(format!("No substitution for '{name}' is defined before this REDEFINE")),
            (_, &[at]) if self.substitutions[at].pattern == name => self.substitutions.to_mut()[at] = substitution,
            _ => {
                return Err(format!("REDEFINE is ambiguous, because another substitution's pattern contains '{name}'"));
            }
        }
        Ok(())
    }
}
