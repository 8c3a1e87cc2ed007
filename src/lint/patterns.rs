//! Directives that FileCheck reads, and that do not mean what they seem to.

use bstr::ByteSlice;

use super::rule::{Lint, Rule};
use super::usage::{FileCheckCall, Usage};
use crate::check::regex;
use crate::check::syntax::directives::DirectiveKind;
use crate::check::syntax::pieces::{WrittenPiece, angle_candidate, pieces};
use crate::check::syntax::{CheckLine, SyntaxTree};

const PERL_CLASSES: [(u8, &str); 6] = [
    (b'd', "[0-9]"),
    (b's', "[[:space:]]"),
    (b'w', "[[:alnum:]_]"),
    (b'D', "[^0-9]"),
    (b'S', "[^[:space:]]"),
    (b'W', "[^[:alnum:]_]"),
];

pub fn examine(bytes: &[u8], usage: &Usage) -> Vec<Lint> {
    let mut lints = Vec::from_iter(usage.starved.iter().map(|(line, tool)| unread_input(*line, tool)));
    for (index, call) in usage.calls.iter().enumerate() {
        if usage.calls[..index].iter().any(|earlier| earlier.options == call.options) {
            continue;
        }
        let directives = SyntaxTree::parse(bytes, &call.options).lines;
        for directive in directives.iter().filter(|directive| !directive.is_literal()) {
            lints.extend(perl_class(&directive.pieces(&call.options), directive.line));
            lints.extend(misplaced_modifier(directive));
            lints.extend(broken_angle_regex(directive).filter(|_| !call.options.no_angle_regex));
        }
        lints.extend(
            call.options
                .implicit_nots
                .iter()
                .filter_map(|pattern| perl_class(&Vec::from_iter(pieces(pattern, &call.options)), call.line)),
        );
        lints.extend(skipped_implicit_not(&directives, call));
    }
    lints
}

fn unread_input(line: usize, tool: &str) -> Lint {
    let message = format!("`{tool}` is given no input, so the checks are matched against its output for an empty file");
    Lint { line, rule: Rule::UnreadInput, message, fix: "pass it %s".into(), certain: false }
}

fn perl_class(pieces: &[WrittenPiece], line: usize) -> Option<Lint> {
    let regexes = pieces.iter().filter_map(WrittenPiece::regex);
    let (letter, class) = regexes
        .flat_map(escaped_bytes)
        .find_map(|escaped| PERL_CLASSES.into_iter().find(|(letter, _)| *letter == escaped))?;
    let letter = char::from(letter);
    let message = format!("in FileCheck's regexes, \\{letter} is just the letter {letter}");
    Some(Lint {
        line,
        rule: Rule::PerlClass,
        message,
        fix: format!("write {class}, less its outer brackets if it is inside others"),
        certain: true,
    })
}

fn escaped_bytes(regex: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = regex.iter().copied();
    std::iter::from_fn(move || bytes.find(|&byte| byte == b'\\').and_then(|_| bytes.next()))
}

fn misplaced_modifier(directive: &CheckLine) -> Option<Lint> {
    let modifier = ["{REMARK}", "{LITERAL}"].into_iter().find(|name| directive.pattern.starts_with_str(name))?;
    Some(Lint {
        line: directive.line,
        rule: Rule::MistypedDirective,
        message: format!("{modifier} is matched as plain text here"),
        fix: "put it before the colon".into(),
        certain: true,
    })
}

fn broken_angle_regex(directive: &CheckLine) -> Option<Lint> {
    // A positive check would fail by itself, so one that stands in a test is text, such as two shifts.
    if directive.header.kind != DirectiveKind::Not {
        return None;
    }
    let mut bodies =
        memchr::memchr_iter(b'<', directive.pattern).filter_map(|at| angle_candidate(&directive.pattern[at..]));
    let (body, error) = bodies.find_map(|body| Some((body, regex::parse(body, false, None).err()?)))?;
    Some(Lint {
        line: directive.line,
        rule: Rule::InvalidAngleRegex,
        message: format!("<<{}>> is matched as plain text, because it is not a valid regex: {error}", body.as_bstr()),
        fix: "correct the regex, or add {LITERAL} if text is meant".into(),
        certain: true,
    })
}

fn skipped_implicit_not(directives: &[CheckLine], call: &FileCheckCall) -> Option<Lint> {
    let skipping =
        directives.iter().find(|directive| directive.header.kind == DirectiveKind::Dag || directive.header.count > 1);
    let skipping = skipping.filter(|_| !call.options.implicit_nots.is_empty())?;
    let (gap, fix) = match skipping.header.kind {
        DirectiveKind::Dag => {
            ("inside or after this DAG group", "order the checks, or count the lines in a second FileCheck call")
        }
        _ => ("between the matches of this COUNT", "repeat the check, one line for each match"),
    };
    Some(Lint {
        line: skipping.line,
        rule: Rule::SkippedImplicitNot,
        message: format!("--implicit-check-not is not applied {gap}"),
        fix: fix.into(),
        certain: false,
    })
}
