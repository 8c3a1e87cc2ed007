//! The commands that act on the shell itself or on files, and so cannot be in a pipeline.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::call::split_options;
use super::dialect::Dialect;
use super::error::ShellError;
use super::state::State;
use crate::files::{normalized, real_path};
use crate::os::{self, Environment, Resource};
use crate::shortage;

/// Returns complaints about operands, which fail the command but not the script.
pub type Builtin = fn(&mut State, &[BString]) -> Result<Vec<String>, ShellError>;

pub fn find(name: &[u8], dialect: Dialect) -> Option<Builtin> {
    Some(match name {
        b"mkdir" | b"rm" if dialect == Dialect::Bash => return None,
        b":" => |_, _| Ok(Vec::new()),
        b"cd" | b"pushd" => change_folder,
        b"popd" => pop_folder,
        b"export" => |state, words| {
            only_operand(words)?;
            assign(&mut state.environment, &words[1..]);
            Ok(Vec::new())
        },
        b"umask" | b"ulimit" if !os::HAS_LIMITS => {
            |_, words| Err(ShellError::Command(format!("'{}' not supported on this system", words[0])))
        }
        b"umask" => umask,
        b"ulimit" => ulimit,
        b"mkdir" => mkdir,
        b"rm" => rm,
        _ => return None,
    })
}

/// Applies each `NAME=VALUE`, `-u NAME` and `-i`.
pub fn assign(environment: &mut Environment, settings: &[BString]) {
    let mut settings = settings.iter();
    while let Some(setting) = settings.next() {
        match (&setting[..], setting.split_once_str("=")) {
            (b"-i", _) => environment.clear(),
            (b"-u", _) => _ = settings.next().map(|name| environment.remove(&os::variable_key(environment, name))),
            (_, Some((name, value))) => _ = environment.insert(os::variable_key(environment, name), value.into()),
            (_, None) => {}
        }
    }
}

fn only_operand(words: &[BString]) -> Result<&BString, ShellError> {
    match words {
        [_, operand] => Ok(operand),
        _ => Err(ShellError::Command(format!("'{}' supports only one argument", words[0]))),
    }
}

/// As in lit, the folder need not exist yet. A relative path has its links resolved.
fn change_folder(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    let named = only_operand(words)?.to_path_lossy();
    let target = state.folder.join(&named);
    let target = if named.is_absolute() { target } else { real_path(&target) };
    if state.dialect == Dialect::Bash {
        if !target.join(".").is_dir() {
            return Ok(vec![format!("cd: {}: No such file or directory", target.display())]);
        }
        let folders = [("OLDPWD", &state.folder), ("PWD", &target)];
        state
            .environment
            .extend(folders.map(|(name, folder)| (name.into(), folder.as_os_str().as_encoded_bytes().into())));
    }
    let previous = std::mem::replace(&mut state.folder, target);
    state.pushed.extend((words[0] == "pushd").then_some(previous));
    Ok(Vec::new())
}

fn pop_folder(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    if words.len() > 1 {
        return Err(ShellError::Command("'popd' does not support arguments".into()));
    }
    state.folder = state.pushed.pop().ok_or_else(|| ShellError::Command("popd: directory stack empty".into()))?;
    Ok(Vec::new())
}

fn umask(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    let mask = only_operand(words)?;
    let invalid = |_| ShellError::Command(format!("'umask': '{mask}' is not an octal number"));
    state.limits.umask = Some(u16::from_str_radix(&mask.to_str_lossy(), 8).map_err(invalid)?);
    Ok(Vec::new())
}

fn ulimit(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    let [_, option, amount] = words else { return Err(ShellError::Command("'ulimit' requires two arguments".into())) };
    let (resource, unit) = match &option[..] {
        b"-v" => (Resource::AddressSpace, 1024),
        b"-s" => (Resource::Stack, 1024),
        b"-n" => (Resource::Descriptors, 1),
        b"-f" => (Resource::FileSize, 1),
        _ => return Err(ShellError::Command(format!("'ulimit' does not support option: {option}"))),
    };
    let parsed = || {
        amount
            .to_str_lossy()
            .parse::<u64>()
            .map_err(|_| ShellError::Command(format!("'ulimit': '{amount}' is not a number")))
    };
    let limit = if amount == "unlimited" { None } else { Some(parsed()?.saturating_mul(unit)) };
    state.limits.resources.retain(|&(other, _)| other != resource);
    state.limits.resources.push((resource, limit));
    Ok(Vec::new())
}

/// Runs `act` on each operand, with a test for whether an option was given.
fn each_operand(
    state: &State,
    words: &[BString],
    known: &[&'static str],
    act: impl Fn(&Path, &dyn Fn(&str) -> bool) -> io::Result<()>,
) -> Result<Vec<String>, ShellError> {
    let (options, operands) = split_options(words, known).map_err(ShellError::Command)?;
    if operands.is_empty() {
        return Err(ShellError::Command(format!("'{}' is missing an operand", words[0])));
    }
    let given = |name: &str| options.iter().any(|(option, _)| *option == name.as_bytes());
    let attempt = |operand: &[u8]| {
        // An empty operand would name the current folder.
        let path = if operand.is_empty() { PathBuf::new() } else { state.folder.join(operand.to_path_lossy()) };
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        // A link that is named last is acted on, and not followed.
        let path = match path.parent().zip(path.components().next_back()) {
            Some((folder, last)) if operand.contains_str("..") => normalized(&real_path(folder).join(last)),
            _ => path,
        };
        act(&path, &given)
            .map_err(shortage::noted)
            .err()
            .map(|error| format!("Error: '{}' command failed, {}: {error}", words[0], path.display()))
    };
    Ok(operands.into_iter().filter_map(attempt).collect())
}

fn mkdir(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    each_operand(state, words, &["p"], |path, given| match given("p") {
        _ if path.is_dir() => Ok(()),
        true => fs::create_dir_all(path),
        false => fs::create_dir(path),
    })
}

fn rm(state: &mut State, words: &[BString]) -> Result<Vec<String>, ShellError> {
    each_operand(state, words, &["f", "r", "R", "recursive"], |path, given| match path.symlink_metadata() {
        Err(_) if given("f") => Ok(()),
        Ok(found) if found.is_dir() && ["r", "R", "recursive"].into_iter().any(given) => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    })
}
