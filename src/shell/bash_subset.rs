//! The lines that bash and the internal shell read alike. It lists what is allowed; any other line needs bash itself.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::dialect::Dialect;
use super::invocation::{Invocation, WrapperKind};
use super::mask::{Masked, byte_behind};
use super::syntax::{self, Command, Redirect, RedirectOperator, Separator};
use crate::files::normalized;
use crate::os::Environment;

/// bash's own commands and words, from its manual. `cd`, `echo` and `export` are judged apart.
const RESERVED: &str = ". : [ [[ ]] alias bg bind break builtin caller case command compgen complete compopt continue \
    coproc declare dirs disown do done elif else enable esac eval exec exit fc fg fi for function getopts hash help history if \
    in jobs kill let local logout mapfile popd pushd pwd read readarray readonly return select set shift shopt source \
    suspend test then time times trap type typeset ulimit umask unalias unset until wait while printf @echo";

pub fn means_the_same_in_bash(line: &Masked) -> bool {
    let is_plain = |pipeline: &syntax::Pipeline| {
        pipeline.separator == Separator::And
            && pipeline.commands.iter().all(|command| is_plain(command, pipeline.commands.len() > 1))
    };
    has_plain_characters(line.syntax())
        && syntax::parse(line, Dialect::Bash).is_ok_and(|pipelines| pipelines.iter().all(is_plain))
}

/// bash stays in a folder that is moved or removed, where the internal shell has only its path.
pub fn may_lose_its_folder<'l>(lines: impl Iterator<Item = &'l Masked>, start: &Path) -> bool {
    let mut folder = start.to_path_buf();
    let lines = lines.filter(|line| ["cd", "rm", "mv"].iter().any(|name| line.syntax().contains(name)));
    let pipelines = lines.flat_map(|line| syntax::parse(line, Dialect::Bash).unwrap_or_default());
    pipelines.flat_map(|pipeline| pipeline.commands).any(|command| {
        let words = command.plain_words();
        let invocation = Invocation::of(&words);
        let mut paths = invocation.words.iter().skip(1).map(|word| normalized(&folder.join(word.to_path_lossy())));
        match invocation.tool() {
            b"rm" | b"rmdir" | b"mv" => return paths.any(|path| folder.starts_with(path)),
            b"cd" => folder = paths.next().unwrap_or_default(),
            _ => {}
        }
        false
    })
}

/// Whether a variable would change how bash starts or reads a script.
pub fn disturbs_bash(environment: &Environment) -> bool {
    let leads = ["BASH", "SHELLOPTS", "POSIXLY_CORRECT", "CDPATH", "EXECIGNORE"];
    environment.keys().any(|name| name == "ENV" || leads.iter().any(|lead| name.starts_with(lead.as_bytes())))
}

/// Nothing in it is expanded, and its quotes are read alike.
fn has_plain_characters(line: &str) -> bool {
    let (mut quote, mut previous) = (None, ' ');
    // Braces are expanded if a comma or a range stands between them.
    let (mut is_in_braces, mut characters) = (false, line.chars());
    while let Some(character) = characters.next() {
        let ends_word = |next: char| " \t|&<>".contains(next);
        let is_plain = match (quote, character) {
            (Some(open), _) if open == character => {
                quote.take().is_some() && !characters.as_str().starts_with(['<', '>'])
            }
            (Some('"'), '$' | '`') => false,
            (Some('"'), '\\') => characters.next().is_some_and(|escaped| !"$`".contains(escaped)),
            (Some(_), _) => !character.is_control() || character == '\t',
            (None, '\'' | '"') => quote.replace(character).is_none(),
            (None, '{') => {
                is_in_braces = true;
                !ends_word(previous) || characters.as_str().starts_with('{')
            }
            (None, '}' | '#' | '!') => !ends_word(previous),
            (None, ',') => !is_in_braces,
            (None, '.') => !is_in_braces || previous != '.',
            (None, '<' | '>') => previous != '}',
            (None, _) => {
                character.is_ascii_alphanumeric()
                    || " \t|&/_-+:@=%^".contains(character)
                    || byte_behind(character).is_some()
            }
        };
        if !is_plain {
            return false;
        }
        is_in_braces &= quote.is_some() || !ends_word(character);
        previous = character;
    }
    !line.contains("%{readfile")
}

fn is_plain(command: &Command, in_pipeline: bool) -> bool {
    let words = command.plain_words();
    let invocation = Invocation::of(&words);
    let is_assignment = |word: &BString| {
        let name = word.split_once_str("=").map_or(&b""[..], |(name, _)| name);
        name.first().is_some_and(|first| !first.is_ascii_digit())
            && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    let wrappers_are_plain = invocation.wrappers.iter().all(|wrapper| match wrapper.kind {
        WrapperKind::Env => wrapper.words[1..].iter().all(|word| is_assignment(word) && !word.starts_with(b"PATH=")),
        kind => kind != WrapperKind::Bang,
    });
    let is_bare = invocation.wrappers.is_empty();
    let is_alone = is_bare && !in_pipeline && command.redirects.is_empty();
    let is_plain_tool = match invocation.words {
        [name, folder] if name == "cd" => {
            is_alone
                && folder.starts_with(b"/")
                && !folder.contains_str("/.")
                && !folder.contains_str("//")
                && !folder.ends_with(b"/")
        }
        [name, setting] if name == "export" => is_alone && is_assignment(setting) && setting.starts_with(b"LLVM_"),
        // bash lists the variables in an order of its own, and adds `_`.
        [name] if name == "printenv" => false,
        [name, ..] if name == "cd" || name == "export" => false,
        [name, rest @ ..] if name == "echo" => {
            is_bare && !rest.iter().find(|word| *word != "-n").is_some_and(|word| word.starts_with(b"-"))
        }
        [name, rest @ ..] if name == "true" || name == "false" => rest.is_empty(),
        [name, ..] => {
            !name.starts_with(b"%")
                && !name.starts_with(b"-")
                && !name.contains(&b'=')
                && !RESERVED.split_whitespace().any(|reserved| name == reserved)
        }
        [] => false,
    };
    wrappers_are_plain && is_plain_tool && has_plain_redirects(&command.redirects)
}

/// Each stream goes to one place at most, and that is no device.
fn has_plain_redirects(redirects: &[Redirect]) -> bool {
    let mut is_routed = [false; 3];
    redirects.iter().all(|Redirect { descriptor, operator, target }| {
        let streams: &[usize] = match (descriptor.as_deref(), operator, target.text.syntax()) {
            (_, _, file) if file.starts_with("/dev/") && file != "/dev/null" => return false,
            (None, RedirectOperator::Read, _) => &[0],
            (None, RedirectOperator::Write | RedirectOperator::Append, _) => &[1],
            (None, RedirectOperator::WriteBoth, _) => &[1, 2],
            (Some("2"), RedirectOperator::Write | RedirectOperator::Append, _)
            | (Some("2"), RedirectOperator::WriteTo, "1") => &[2],
            _ => return false,
        };
        streams.iter().all(|&stream| !std::mem::replace(&mut is_routed[stream], true))
    })
}
