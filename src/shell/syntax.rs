//! The structure of a RUN line: pipelines joined by `&&`, `||` and `;`.

pub use super::lexer::Word;
use super::lexer::{Token, tokens};

#[derive(Debug, PartialEq, Eq)]
pub struct Redirect {
    pub descriptor: Option<String>,
    pub operator: &'static str,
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
    /// The operator before it. All have the same precedence, and the first pipeline has `&&`.
    pub joint: &'static str,
    pub commands: Vec<Command>,
}

pub fn parse(line: &str) -> Result<Vec<Pipeline>, String> {
    let mut tokens = tokens(line)?.into_iter().peekable();
    let mut pipelines: Vec<Pipeline> = Vec::new();
    let mut joint = tokens.peek().map(|_| "&&");
    while let Some(operator) = joint.take() {
        let mut command = match tokens.next() {
            Some(Token::Word(word)) if !word.text.is_empty() => Command { words: vec![word], redirects: Vec::new() },
            Some(Token::Control(found) | Token::Redirect(found, _)) => {
                return Err(format!("expected a command before '{found}'"));
            }
            Some(Token::Word(_)) => return Err("the command's name is empty".into()),
            None => return Err(format!("expected a command after '{operator}'")),
        };
        while let Some(token) = tokens.next() {
            match token {
                Token::Word(word) => command.words.push(word),
                Token::Redirect(operator, descriptor) => match tokens.next() {
                    Some(Token::Word(target)) if !target.text.is_empty() => {
                        command.redirects.push(Redirect { descriptor, operator, target })
                    }
                    _ => return Err(format!("expected a file after '{operator}'")),
                },
                Token::Control("&") => return Err("'&' cannot start a background job here".into()),
                Token::Control(next) => {
                    joint = Some(next);
                    break;
                }
            }
        }
        match pipelines.last_mut() {
            Some(pipeline) if operator == "|" => pipeline.commands.push(command),
            _ => pipelines.push(Pipeline { joint: operator, commands: vec![command] }),
        }
    }
    Ok(pipelines)
}

/// Whether a line has something that only a real shell acts on, such as `$(...)`, a loop or a subshell.
pub fn needs_real_shell(line: &str) -> bool {
    let unquoted: String = line.split('\'').step_by(2).collect();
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
