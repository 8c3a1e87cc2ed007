//! What a tool that runs inside this process gets in place of a process of its own.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::streams::open_for_reading;
use crate::cancel::Cancel;
use crate::files;
use crate::os::Environment;

pub struct Call<'a> {
    /// The tool's name, then its arguments.
    pub words: &'a [BString],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub cancel: &'a Cancel,
}

impl<'a> Call<'a> {
    pub fn variable(&self, name: &str) -> Option<&'a [u8]> {
        self.environment.get(name.as_bytes()).map(|value| value.as_slice())
    }

    /// The whole of a file, or of standard input for `-`.
    pub fn read(&mut self, name: &[u8]) -> io::Result<Vec<u8>> {
        match name {
            b"-" | b"/dev/stdin" => files::read_all(self.stdin),
            _ => files::read_all(&mut open_for_reading(&self.path(name), self.cancel)?),
        }
    }

    /// Resolves a path against the call's folder.
    pub fn path(&self, name: &[u8]) -> PathBuf {
        self.folder.join(name.to_path_lossy())
    }
}

/// The tools that run in-process.
pub trait Toolbox: Sync {
    /// Whether a command, run in `folder`, is one of them. `installed` finds the program that would otherwise run.
    fn provides(&self, words: &[BString], folder: &Path, installed: &dyn Fn() -> Option<PathBuf>) -> bool;

    /// Returns the exit status.
    fn run(&self, call: &mut Call) -> u8;
}

pub struct NoTools;

impl Toolbox for NoTools {
    fn provides(&self, _: &[BString], _: &Path, _: &dyn Fn() -> Option<PathBuf>) -> bool {
        false
    }

    fn run(&self, _: &mut Call) -> u8 {
        unreachable!("it provides nothing")
    }
}

/// A command's options, each with its value, and its operands.
pub type Split<'a> = (Vec<(&'a [u8], &'a [u8])>, Vec<&'a [u8]>);

/// Reads GNU-style options. `known` names them, with a final `:` on those that take a value. A long one may be cut short.
pub fn split_options<'a>(words: &'a [BString], known: &[&'a str]) -> Result<Split<'a>, String> {
    let lookup = |name: &[u8]| {
        let is_meant = |option: &&&str| {
            option.trim_end_matches(':').as_bytes() == name
                || (option.len() > 2 && name.len() > 1 && option.as_bytes().starts_with(name))
        };
        let unknown = || format!("Unsupported: '{}': option '{}' not recognized", words[0], name.as_bstr());
        known.iter().find(is_meant).copied().ok_or_else(unknown)
    };
    let (mut options, mut operands, mut rest) =
        (Vec::new(), Vec::new(), words.iter().skip(1).map(|word| word.as_slice()));
    while let Some(word) = rest.next() {
        match word {
            b"--" => operands.extend(&mut rest),
            [b'-', b'-', name @ ..] => options.push((lookup(name)?.as_bytes(), &b""[..])),
            [b'-', letters @ ..] if !letters.is_empty() => {
                for at in 0..letters.len() {
                    let (name, attached) = letters[at..].split_at(1);
                    if lookup(name)?.ends_with(':') {
                        let value = Some(attached).filter(|value| !value.is_empty()).or_else(|| rest.next());
                        options.push((name, value.ok_or_else(|| format!("option -{} needs a value", name.as_bstr()))?));
                        break;
                    }
                    options.push((name, b""));
                }
            }
            operand => operands.push(operand),
        }
    }
    Ok((options, operands))
}
