//! Mistakes in RUN, REQUIRES and the other keywords of the script.

use bstr::ByteSlice;

use super::deliberate::{is_defaced, is_excused};
use super::directives::{Opening, opening};
use super::rule::{Lint, Rule};
use super::usage::Usage;
use crate::spelling;
use crate::suite::script::keywords::{Keyword, keyword_in};
use crate::suite::{Script, Test};

pub fn examine(lines: &[&[u8]], script: &Script, test: &Test, usage: &Usage) -> Vec<Lint> {
    let mistyped = (1..=lines.len()).filter_map(|number| mistyped_keyword(lines, number, usage));
    mistyped.chain(stray_continuations(script)).chain(impossible_features(script, test)).collect()
}

fn mistyped_keyword(lines: &[&[u8]], number: usize, usage: &Usage) -> Option<Lint> {
    let line = lines[number - 1];
    let Opening { word, rest, .. } = opening(line).filter(|opening| (3..=14).contains(&opening.word.len()))?;
    let has_colon = rest.trim_ascii_start().starts_with(b":") || rest.starts_with(b";");
    let is_upper = !word.bytes().any(|byte| byte.is_ascii_lowercase());
    if !(has_colon || is_upper) || keyword_in(line).is_some() || usage.prefixes().contains(word) {
        return None;
    }
    let names = Keyword::ALL.map(|(name, _)| name);
    let meant = names
        .into_iter()
        .find(|name| *name == word)
        .or_else(|| spelling::nearest(word, names).filter(|_| has_colon))?;
    let is_command = ["%s", "%t", "| FileCheck"].iter().any(|sign| rest.contains_str(sign));
    let is_slip = match meant {
        "RUN" if has_colon => is_command || word.eq_ignore_ascii_case("RUN") && is_upper || word == "RUNS",
        "RUN" => is_command || (rest.starts_with(b" ") && rest.fields_with(char::is_whitespace).count() == 1),
        "DEFINE" | "REDEFINE" => rest.contains_str("%{"),
        // Prose has more words than a list of features has between its commas and operators.
        _ => {
            is_upper
                && rest.iter().any(u8::is_ascii_alphanumeric)
                && rest
                    .split(|byte| b",&|:".contains(byte))
                    .all(|part| part.fields_with(char::is_whitespace).count() <= 1)
        }
    };
    let message = format!("this line is ignored, because it does not have the keyword '{meant}:'");
    let lint =
        Lint { line: number, rule: Rule::MistypedKeyword, message, fix: format!("write '{meant}:'"), certain: true };
    is_slip.then(|| lint.or_switched_off(word != meant && (is_defaced(word, meant) || is_excused(lines, number))))
}

fn stray_continuations(script: &Script) -> impl Iterator<Item = Lint> {
    let joints = script
        .steps
        .iter()
        .filter(|step| step.keyword == Keyword::Run)
        .flat_map(|step| step.parts.windows(2).map(move |pair| (step, pair)));
    joints.filter_map(|(step, pair)| {
        let [(line, _), (next_line, joint)] = *pair else { return None };
        let (before, after) = (step.text[..joint].trim_end(), step.text[joint..].trim_start());
        let reads_on = before.ends_with(['|', '&', ';', '{', '=', ','])
            || after.starts_with("%s")
            || after.starts_with(['-', '|', '<', '>', '&', '2', '\'', '"']);
        (next_line > line + 1 && !reads_on).then(|| Lint {
            line,
            rule: Rule::StrayContinuation,
            message: format!("this '\\' joins the command to the one on line {next_line}"),
            fix: "delete the '\\', or move the two lines together".into(),
            certain: true,
        })
    })
}

/// A Python configuration can define anything on another machine, so there only a near spelling is reported.
fn impossible_features(script: &Script, test: &Test) -> impl Iterator<Item = Lint> {
    let (features, is_native) = (&test.config.features, test.suite.is_native());
    let named = script
        .conditions
        .iter()
        .flat_map(|stated| stated.condition.names().into_iter().map(move |name| (stated.line, name)));
    named.filter(|(_, name)| !name.contains("{{") && !features.has(name) && !features.could_have(name)).filter_map(
        move |(line, name)| {
            let vocabulary = features.vocabulary();
            let near = spelling::nearest(name, vocabulary.iter().map(String::as_str))
                .filter(|near| name.len() > 4 && spelling::have_same_digits(near, name))
                .filter(|near| is_native || spelling::distance(near, name) == 1);
            let fix = near.map_or("list it under `features` or `tools` in remarklit.toml".into(), |near| {
                format!("write '{near}'")
            });
            let message = format!("the configuration never defines the feature '{name}'");
            (is_native || near.is_some()).then_some(Lint {
                line,
                rule: Rule::UnknownFeature,
                message,
                fix,
                certain: near.is_some(),
            })
        },
    )
}
