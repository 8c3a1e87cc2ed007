//! Which tool a command runs: its wrappers, such as `not` and `env`, then the tool and its arguments.

use bstr::BString;

use crate::os::{self, program_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrapperKind {
    Env,
    /// `!`
    Bang,
    Not,
    /// `not --crash`
    NotCrash,
}

#[derive(Clone, Copy, Debug)]
pub struct Wrapper<'w> {
    pub kind: WrapperKind,
    /// Its own words: its name, and for `env` the options and assignments.
    pub words: &'w [BString],
}

impl Wrapper<'_> {
    /// Whether it is named by a path, so that it may be some other program.
    pub fn is_path(&self) -> bool {
        os::is_path(&self.words[0])
    }
}

#[derive(Debug)]
pub struct Invocation<'w> {
    /// Outermost first.
    pub wrappers: Vec<Wrapper<'w>>,
    /// The tool's name or path, then its arguments. Empty if there are only wrappers.
    pub words: &'w [BString],
}

impl<'w> Invocation<'w> {
    pub fn of(mut words: &'w [BString]) -> Self {
        let mut wrappers = Vec::new();
        while let [first, rest @ ..] = words {
            let (kind, length) = match &first[..] {
                b"env" => (WrapperKind::Env, 1 + settings_length(rest)),
                b"!" => (WrapperKind::Bang, 1),
                path if program_name(path) != b"not" => break,
                _ if rest.first().is_some_and(|next| next == "--crash") => (WrapperKind::NotCrash, 2),
                _ => (WrapperKind::Not, 1),
            };
            wrappers.push(Wrapper { kind, words: &words[..length] });
            words = &words[length..];
        }
        Self { wrappers, words }
    }

    /// The tool's name without its folders.
    pub fn tool(&self) -> &'w [u8] {
        self.words.first().map_or(b"", |path| program_name(path))
    }

    pub fn arguments(&self) -> &'w [BString] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn is_filecheck(&self) -> bool {
        is_filecheck(self.tool())
    }
}

pub fn is_filecheck(command: &[u8]) -> bool {
    matches!(program_name(command), b"FileCheck" | b"filecheck")
}

/// How many of `words` are the `NAME=VALUE`, `-u NAME` and `-i` that `env` takes.
fn settings_length(words: &[BString]) -> usize {
    let mut length = 0;
    while let Some(word) = words.get(length) {
        length += match &word[..] {
            b"-u" => 2.min(words.len() - length),
            word if word == b"-i" || word.contains(&b'=') => 1,
            _ => break,
        };
    }
    length
}
