//! `%if CONDITION %{ ... %} %else %{ ... %}`.

use super::condition::Condition;
use super::features::Features;
use crate::limits;

/// Keeps the branches whose conditions hold. With no `features`, keeps both, to show all that a line can run.
pub fn choose(line: &str, features: Option<&Features>) -> Result<String, String> {
    text(line, features, 0).map(|(chosen, _)| chosen)
}

/// Reads to the end of the line, or inside a branch to its `%}`, and returns what follows that.
fn text<'a>(mut rest: &'a str, features: Option<&Features>, depth: usize) -> Result<(String, &'a str), String> {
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
        ((if_true, rest), if_false) = (text(body, features, depth + 1)?, String::new());
        if let Some(alternative) = rest.trim_start().strip_prefix("%else") {
            let body = alternative.trim_start().strip_prefix("%{").ok_or("'%{' is missing for %else substitution")?;
            (if_false, rest) = text(body, features, depth + 1)?;
        }
        let condition = Condition::parse(condition)?;
        match features.map(|features| condition.holds(features)) {
            Some(holds) => out.push_str(if holds { &if_true } else { &if_false }),
            None => out.extend([&if_true, " ", &if_false]),
        }
    }
}
