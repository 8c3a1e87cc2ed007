//! `%if CONDITION %{ ... %} %else %{ ... %}`.

use super::condition::Condition;
use crate::limits;

/// Says whether a condition holds, given its text.
pub type Judge<'a> = &'a dyn Fn(&str, &Condition) -> bool;

/// Keeps the branches whose conditions hold.
pub fn choose(line: &str, holds: Judge) -> Result<String, String> {
    text(line, holds, 0).map(|(chosen, _)| chosen)
}

/// Reads to the end of the line, or inside a branch to its `%}`, and returns what follows that.
fn text<'a>(mut rest: &'a str, holds: Judge, depth: usize) -> Result<(String, &'a str), String> {
    if depth > limits::NESTING {
        return Err(format!("%if nests more than {} deep", limits::NESTING));
    }
    let mut out = String::new();
    loop {
        let is_marker = |&at: &usize| rest[at..].starts_with("%if ") || (depth > 0 && rest[at..].starts_with("%}"));
        let Some(at) = rest.match_indices('%').map(|(at, _)| at).find(is_marker) else {
            return if depth == 0 { Ok((out + rest, "")) } else { Err("'%}' is missing for %if or %else".into()) };
        };
        out.push_str(&rest[..at]);
        let Some(conditional) = rest[at..].strip_prefix("%if ") else { return Ok((out, &rest[at + 2..])) };
        let (condition, body) = conditional.split_once("%{").ok_or("'%{' is missing for %if substitution")?;
        let (if_true, mut if_false);
        ((if_true, rest), if_false) = (text(body, holds, depth + 1)?, String::new());
        if let Some(alternative) = rest.trim_start().strip_prefix("%else") {
            let body = alternative.trim_start().strip_prefix("%{").ok_or("'%{' is missing for %else substitution")?;
            (if_false, rest) = text(body, holds, depth + 1)?;
        }
        let is_true = holds(condition.trim(), &Condition::parse(condition)?);
        out.push_str(if is_true { &if_true } else { &if_false });
    }
}
