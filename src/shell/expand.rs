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
        out.extend([before, Masked::literal(&content.replace("\r\n", "\n").replace("\r", "\n")).syntax()]);
        text = after;
    }
    Ok(Masked::from_syntax(out + text))
}

/// Sorted absolute paths, as lit gives them. Hidden files match only a written dot.
fn glob_matches(text: &str, folder: &Path) -> Vec<BString> {
    let is_separator = |character: char| std::path::is_separator(byte_behind(character).map_or(character, char::from));
    let root =
        Masked::from_syntax(text).unmasked().to_path_lossy().ancestors().last().map(Path::to_owned).unwrap_or_default();
    let mut paths = vec![folder.join(&root)];
    for part in text.chars().skip(root.as_os_str().len()).collect::<String>().split(is_separator) {
        let Some(pattern) = name_pattern(part) else {
            paths.iter_mut().for_each(|path| path.push(Masked::from_syntax(part).unmasked().to_path_lossy()));
            continue;
        };
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            case_sensitive: cfg!(unix),
            ..glob::MatchOptions::new()
        };
        let entries = paths.iter().filter_map(|path| path.read_dir().map_err(shortage::noted).ok()).flatten().flatten();
        paths = entries
            .filter(|entry| pattern.matches_with(&entry.file_name().to_string_lossy(), options))
            .map(|entry| entry.path())
            .collect();
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    let mut matches: Vec<BString> =
        paths.into_iter().map(|path| path.into_os_string().into_encoded_bytes().into()).collect();
    matches.sort();
    matches
}

/// `None` for a name with no wildcard. A bracket that is never closed stands for itself.
fn name_pattern(name: &str) -> Option<glob::Pattern> {
    let mut pattern = String::new();
    for (at, character) in name.char_indices() {
        match byte_behind(character) {
            Some(byte @ (b'*' | b'?' | b'[' | b']')) => pattern.extend(['[', byte.into(), ']']),
            _ if character == '[' && !name[at + 1..].chars().skip(1).any(|later| later == ']') => {
                pattern.push_str("[[]")
            }
            _ if character == '*' && pattern.ends_with('*') => {}
            _ => pattern.push(character),
        }
    }
    name.contains(['*', '?', '[']).then(|| glob::Pattern::new(&Masked::from_syntax(pattern).to_string()).ok())?
}
