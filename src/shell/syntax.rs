//! The structure of a RUN line: pipelines joined by `&&`, `||` and `;`.

use bstr::BString;

use super::dialect::Dialect;
use super::lexer::{Lexeme, Operator, tokens};
pub use super::lexer::{RedirectOperator, Separator, Word};
use super::mask::Masked;

#[derive(Debug, PartialEq, Eq)]
pub struct Redirect {
    pub descriptor: Option<String>,
    pub operator: RedirectOperator,
    pub target: Word,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// What is before it. All have the same precedence, and the first pipeline has `&&`.
    pub separator: Separator,
    pub commands: Vec<Command>,
}

impl Command {
    /// Its words as they are written, with no glob expanded.
    pub fn plain_words(&self) -> Vec<BString> {
        self.words.iter().map(|word| word.text.unmasked()).collect()
    }

    pub fn has_glob(&self) -> bool {
        self.words.iter().any(|word| word.is_glob)
    }

    /// As `has_glob`, less an option such as `-pass-remarks=.*`, which names no file.
    pub fn has_glob_operand(&self) -> bool {
        self.words.iter().any(|word| word.is_glob && !word.text.syntax().starts_with('-'))
    }

    pub fn reads_file_into_word(&self) -> bool {
        self.words.iter().any(|word| word.text.syntax().contains("%{readfile"))
    }
}

pub fn parse(line: &Masked, dialect: Dialect) -> Result<Vec<Pipeline>, String> {
    let mut tokens = tokens(line.syntax(), dialect)?.into_iter().peekable();
    let mut pipelines: Vec<Pipeline> = Vec::new();
    let mut next = tokens.peek().map(|_| Separator::And);
    while let Some(separator) = next {
        let command;
        (command, next) = next_command(&mut tokens, separator)?;
        match pipelines.last_mut() {
            Some(pipeline) if separator == Separator::Pipe => pipeline.commands.push(command),
            _ => pipelines.push(Pipeline { separator, commands: vec![command] }),
        }
    }
    Ok(pipelines)
}

/// Reads the command that follows `after`, and any separator that ends it.
fn next_command(
    tokens: &mut impl Iterator<Item = Lexeme>,
    after: Separator,
) -> Result<(Command, Option<Separator>), String> {
    let mut command = match tokens.next() {
        Some(Lexeme::Word(word)) if word.text.syntax().is_empty() => return Err("the command's name is empty".into()),
        Some(Lexeme::Word(word)) => Command { words: vec![word], redirects: Vec::new() },
        Some(Lexeme::Operator(found, _)) => return Err(format!("expected a command before '{found}'")),
        None => return Err(format!("expected a command after '{}'", Operator::Separator(after))),
    };
    loop {
        match tokens.next() {
            None => return Ok((command, None)),
            Some(Lexeme::Word(word)) => command.words.push(word),
            Some(Lexeme::Operator(Operator::Separator(Separator::Background), _)) => {
                return Err("'&' cannot start a background job here".into());
            }
            Some(Lexeme::Operator(Operator::Separator(next), _)) => return Ok((command, Some(next))),
            Some(Lexeme::Operator(found @ Operator::Redirect(operator), descriptor)) => match tokens.next() {
                Some(Lexeme::Word(target)) if !target.text.syntax().is_empty() => {
                    command.redirects.push(Redirect { descriptor, operator, target })
                }
                _ => return Err(format!("expected a file after '{found}'")),
            },
        }
    }
}

/// Whether a line has something that only a real shell acts on, such as `$(...)`, a loop or a subshell.
pub fn needs_real_shell(line: &Masked) -> bool {
    let unquoted: String = line.syntax().split('\'').step_by(2).collect();
    let has_variable = unquoted
        .split('$')
        .skip(1)
        .any(|after| after.starts_with(|c: char| c.is_ascii_alphabetic() || "({?".contains(c)));
    let starts_compound = |command: &str| {
        let first = command.split_whitespace().next().unwrap_or_default();
        ["for", "while", "if", "case", "{", "set", "source", "unset"].contains(&first)
            || first.starts_with('(')
            || first.contains('=')
    };
    has_variable
        || ["`", "<(", "<<", ">&2", " & "].iter().any(|syntax| unquoted.contains(syntax))
        || unquoted.ends_with(" &")
        || unquoted.split('"').step_by(2).collect::<String>().split([';', '|', '&']).any(starts_compound)
}
