//! What happens to a word just before its command runs: `%{readfile:...}` and globs.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::error::ShellError;
use super::lexer::Word;
use super::mask::{Masked, byte_behind};
use crate::{files, shortage};

pub fn expand(word: &Word, folder: &Path) -> Result<Vec<BString>, ShellError> {
    let matches = if word.is_glob { glob_matches(word.text.syntax(), folder) } else { Vec::new() };
    Ok(if matches.is_empty() { vec![with_files_read(word.text.syntax(), folder)?.unmasked()] } else { matches })
}

fn with_files_read(mut text: &str, folder: &Path) -> Result<Masked, ShellError> {
    let mut out = String::new();
    while let Some((before, (name, after))) =
        text.split_once("%{readfile:").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let path = folder.join(Masked::from_syntax(name).unmasked().to_path_lossy());
        let content = files::read(&path)
            .map_err(|error| ShellError::Command(format!("%{{readfile}} cannot read {}: {error}", path.display())))?;
        out.extend([before, Masked::literal(&content).syntax()]);
        text = after;
    }
    Ok(Masked::from_syntax(out + text))
}

/// Sorted absolute paths, as lit gives them. Hidden files match only a written dot.
fn glob_matches(text: &str, folder: &Path) -> Vec<BString> {
    let whole =
        if text.starts_with('/') { text.to_owned() } else { format!("{}/{text}", Masked::path(folder).syntax()) };
    let mut pattern = String::new();
    for character in whole.chars() {
        match byte_behind(character) {
            Some(byte @ (b'*' | b'?' | b'[' | b']')) => pattern.extend(['[', byte.into(), ']']),
            _ if character == '*' && pattern.ends_with('*') => {}
            _ => pattern.push(character),
        }
    }
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&Masked::from_syntax(pattern).to_string(), options).into_iter().flatten();
    let paths = paths.filter_map(|path| path.map_err(|error| shortage::noted(error.into())).ok());
    let mut matches: Vec<BString> = paths.map(|path| path.into_os_string().into_encoded_bytes().into()).collect();
    matches.sort();
    matches
}
