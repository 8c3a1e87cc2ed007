//! Directives that FileCheck reads, and that do not mean what they seem to.

use bstr::ByteSlice;

use super::Issue;
use super::usage::{Call, Usage};
use crate::check::ere;
use crate::check::pattern_parser::{angle_body, looks_like_regex};
use crate::check::scan::{Kind, Modifier, Scanned, Scanner};
use crate::check::template::{Shape, Template};

const PERL_CLASSES: [(u8, &str); 6] = [
    (b'd', "[0-9]"),
    (b's', "[[:space:]]"),
    (b'w', "[[:alnum:]_]"),
    (b'D', "[^0-9]"),
    (b'S', "[^[:space:]]"),
    (b'W', "[^[:alnum:]_]"),
];

pub fn examine(bytes: &[u8], usage: &Usage) -> Vec<Issue> {
    let mut issues = Vec::new();
    for (index, call) in usage.calls.iter().enumerate() {
        if usage.calls[..index].iter().any(|earlier| earlier.options == call.options) {
            continue;
        }
        let directives: Vec<_> = Scanner::new(bytes, &call.options).map_while(Result::ok).collect();
        for directive in directives.iter().filter(|directive| directive.header.modifier != Some(Modifier::Literal)) {
            issues.extend(perl_class(directive.text, directive.line, call));
            issues.extend(misplaced_modifier(directive));
            issues.extend(broken_angle_regex(directive).filter(|_| !call.options.no_angle_regex));
        }
        issues.extend(call.options.implicit_nots.iter().filter_map(|pattern| perl_class(pattern, call.line, call)));
        issues.extend(skipped_implicit_not(&directives, call));
    }
    issues
}

fn perl_class(pattern: &[u8], line: usize, call: &Call) -> Option<Issue> {
    let template = pattern.contains(&b'\\').then(|| Template::new(pattern, false, false, &call.options))?;
    let regexes = template
        .tokens
        .iter()
        .filter_map(|token| if let Shape::Hole { regex, .. } = token.shape { regex } else { None });
    let (letter, class) = regexes
        .flat_map(escaped_bytes)
        .find_map(|escaped| PERL_CLASSES.into_iter().find(|(letter, _)| *letter == escaped))?;
    let letter = char::from(letter);
    let message = format!("in FileCheck's regexes, \\{letter} is just the letter {letter}");
    Some(Issue { line, rule: "perl-class", message, fix: format!("write {class}"), certain: true })
}

fn escaped_bytes(regex: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = regex.iter().copied();
    std::iter::from_fn(move || bytes.find(|&byte| byte == b'\\').and_then(|_| bytes.next()))
}

fn misplaced_modifier(directive: &Scanned) -> Option<Issue> {
    let modifier = ["{REMARK}", "{LITERAL}"].into_iter().find(|name| directive.text.starts_with_str(name))?;
    Some(Issue {
        line: directive.line,
        rule: "mistyped-directive",
        message: format!("{modifier} is matched as plain text here"),
        fix: "put it before the colon".into(),
        certain: true,
    })
}

fn broken_angle_regex(directive: &Scanned) -> Option<Issue> {
    let bodies = memchr::memchr_iter(b'<', directive.text).filter_map(|at| angle_body(&directive.text[at..]));
    let (body, error) = bodies
        .filter(|body| looks_like_regex(body))
        .find_map(|body| Some((body, ere::parse(body, false, None).err()?)))?;
    Some(Issue {
        line: directive.line,
        rule: "invalid-angle-regex",
        message: format!("<<{}>> is matched as plain text, because it is not a valid regex: {error}", body.as_bstr()),
        fix: "correct the regex, or add {LITERAL} if text is meant".into(),
        // A positive check would fail by itself.
        certain: directive.header.kind == Kind::Not,
    })
}

fn skipped_implicit_not(directives: &[Scanned], call: &Call) -> Option<Issue> {
    let skipping = directives.iter().find(|directive| directive.header.kind == Kind::Dag || directive.header.count > 1);
    let skipping = skipping.filter(|_| !call.options.implicit_nots.is_empty())?;
    let (gap, fix) = match skipping.header.kind {
        Kind::Dag => {
            ("inside or after this DAG group", "order the checks, or count the lines in a second FileCheck call")
        }
        _ => ("between the matches of this COUNT", "repeat the check, one line for each match"),
    };
    Some(Issue {
        line: skipping.line,
        rule: "skipped-implicit-not",
        message: format!("--implicit-check-not is not applied {gap}"),
        fix: fix.into(),
        certain: false,
    })
}
