//! A check file, compiled: its directives in order, each with its pattern.

use std::collections::BTreeSet;

use super::error::{CheckError, quoting};
use super::options::Options;
use super::pattern::compile::PatternParser;
use super::pattern::defines::define_all;
use super::pattern::model::{Composite, Pattern, Piece};
use super::pattern::variables::Values;
use super::remark::query::Query;
use super::source::Sources;
use super::syntax::cursor::trim_end;
use super::syntax::directives::{DirectiveKind, Header, Modifier};
use super::syntax::{CheckLine, SyntaxTree};

#[derive(Debug)]
pub enum Origin {
    Line(usize),
    /// The number of an `--implicit-check-not`, from 1.
    Implicit(usize),
}

#[derive(Debug)]
pub enum Body<'a> {
    Text(Pattern<'a>),
    Remark(Box<Query<'a>>),
}

#[derive(Debug)]
pub struct Directive<'a> {
    pub header: Header<'a>,
    /// The pattern as written.
    pub text: &'a [u8],
    pub origin: Origin,
    pub body: Body<'a>,
}

impl<'a> Directive<'a> {
    pub fn line(&self) -> Option<usize> {
        if let Origin::Line(line) = self.origin { Some(line) } else { None }
    }

    /// Whether it is one of the DAG and NOT lines that lead up to a positive directive.
    pub fn is_unordered(&self) -> bool {
        matches!(self.header.kind, DirectiveKind::Dag | DirectiveKind::Not)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern<'a>> {
        let (text, query) = match &self.body {
            Body::Text(pattern) => (Some(pattern), None),
            Body::Remark(query) => (None, Some(query)),
        };
        text.into_iter().chain(query.into_iter().flat_map(|query| query.patterns()))
    }
}

#[derive(Default)]
pub struct ParseErrors<'a> {
    /// Those that LLVM prints. It stops at the first in the file, and goes on after one in an `--implicit-check-not`.
    pub printed: Vec<CheckError<'a>>,
    /// Those in the rest of the file.
    pub further: Vec<CheckError<'a>>,
}

pub struct CheckFile<'a> {
    pub sources: &'a Sources,
    pub options: &'a Options,
    /// In file order. The last is never a DAG or a NOT.
    pub directives: Vec<Directive<'a>>,
    pub implicit_nots: Vec<Directive<'a>>,
    pub predefined: Values<'a>,
}

impl<'a> CheckFile<'a> {
    /// Returns `None` after a fatal error.
    pub fn parse(sources: &'a Sources, options: &'a Options, all_errors: &mut ParseErrors<'a>) -> Option<Self> {
        let errors = &mut all_errors.printed;
        let mut parser = PatternParser::new(options);
        let predefined = define_all(sources, &mut parser.names).map_err(|found| errors.extend(found)).ok()?;
        let mut implicit_nots = Vec::new();
        for (text, number) in sources.implicit_nots().zip(1..) {
            let header = Header { prefix: b"IMPLICIT-CHECK", kind: DirectiveKind::Not, count: 1, modifier: None };
            let (directive, result) = directive(&mut parser, options, header, text, Origin::Implicit(number));
            let usable = result.is_ok() || directive.patterns().all(Pattern::is_whole);
            errors.extend(result.err());
            if errors.last().is_some_and(|error| error.exit_status == 1) {
                return None;
            }
            implicit_nots.extend(usable.then_some(directive));
        }
        match directives(sources, options, &mut parser) {
            Ok(directives) => Some(Self { sources, options, directives, implicit_nots, predefined }),
            Err(mut found) => {
                all_errors.further = found.split_off(1);
                errors.extend(found);
                None
            }
        }
    }

    pub fn has_remark_checks(&self) -> bool {
        self.directives.iter().any(|directive| matches!(directive.body, Body::Remark(_)))
    }
}

/// The errors are in file order, and there is at least one.
fn directives<'a>(
    sources: &'a Sources,
    options: &Options,
    parser: &mut PatternParser<'a, '_>,
) -> Result<Vec<Directive<'a>>, Vec<CheckError<'a>>> {
    let SyntaxTree { lines, mut errors, rest } = SyntaxTree::parse(&sources.file.text, options);
    let mut unused: BTreeSet<&[u8]> = options.check_prefixes().into_iter().map(str::as_bytes).collect();
    let (mut directives, mut seen_positive) = (Vec::with_capacity(lines.len() + 1), false);
    for (index, CheckLine { header, pattern, line, .. }) in lines.into_iter().enumerate() {
        unused.remove(header.prefix);
        let (directive, result) = directive(parser, options, header, pattern, Origin::Line(line));
        let error = result.and_then(|()| check_placement(&directive, seen_positive)).err();
        errors.extend(error.map(|error| (index, error)));
        seen_positive |= !directive.is_unordered();
        directives.push(directive);
    }
    if !errors.is_empty() {
        errors.sort_by_key(|(index, _)| *index);
        return Err(errors.into_iter().map(|(_, error)| error).collect());
    }
    let only_implicit = options.prefixes.is_empty() && !options.implicit_nots.is_empty();
    if !only_implicit && (directives.is_empty() || (!unused.is_empty() && !options.allow_unused_prefixes)) {
        let names: Vec<_> = unused.iter().map(|prefix| format!("'{}:'", prefix.escape_ascii())).collect();
        let plural = if names.len() > 1 { "es" } else { "" };
        let message = format!("error: no check strings found with prefix{plural} {}", names.join(", "));
        return Err(vec![CheckError::unplaced(message)]);
    }
    if !options.implicit_nots.is_empty() || directives.last().is_some_and(Directive::is_unordered) {
        let text = &rest[..0];
        directives.push(Directive {
            header: Header { prefix: b"", kind: DirectiveKind::End, count: 1, modifier: None },
            text,
            origin: Origin::Line(sources.file.line(sources.file.text.len() - rest.len())),
            body: Body::Text(Pattern::Literal(text)),
        });
    }
    Ok(directives)
}

fn check_placement<'a>(directive: &Directive<'a>, follows_positive: bool) -> Result<(), CheckError<'a>> {
    let Header { prefix, kind, .. } = directive.header;
    let has_variable = |pattern: &Pattern| {
        pattern.substitutions().next().is_some() || pattern.definitions().iter().any(|defined| defined.format.is_none())
    };
    let name = prefix.escape_ascii();
    let message = match kind {
        DirectiveKind::Label if directive.patterns().any(has_variable) => {
            format!("found '{name}-LABEL:' with variable definition or use")
        }
        DirectiveKind::Next | DirectiveKind::Same | DirectiveKind::Empty if !follows_positive => {
            format!("found '{name}-{}' without previous '{name}: line", kind.suffix().unwrap_or_default())
        }
        _ => return Ok(()),
    };
    Err(CheckError::new(prefix, message))
}

pub fn directive<'a>(
    parser: &mut PatternParser<'a, '_>,
    options: &Options,
    header: Header<'a>,
    text: &'a [u8],
    origin: Origin,
) -> (Directive<'a>, Result<(), CheckError<'a>>) {
    let text = if options.keeps_outer_blanks() { text } else { trim_end(text) };
    let mut directive = Directive { header, text, origin, body: Body::Text(Pattern::Literal(text)) };
    let complain = |what: &str| Err(CheckError::new(text, quoting(what, &[header.prefix, b":"].concat(), "")));
    let result = match (header.kind, header.modifier) {
        (DirectiveKind::Empty | DirectiveKind::Same, Some(Modifier::Remark)) => {
            complain("{REMARK} cannot modify -SAME or -EMPTY on prefix ")
        }
        (DirectiveKind::Empty, _) if !text.is_empty() => {
            complain("found non-empty check string for empty check with prefix ")
        }
        (DirectiveKind::Empty, _) => {
            let pieces = vec![Piece::Open(1), Piece::Text(b"\n"), Piece::LineEnd, Piece::Close(1)];
            directive.body = Body::Text(Pattern::Composite(Composite { pieces, ..Composite::default() }));
            Ok(())
        }
        _ if text.is_empty() => complain("found empty check string with prefix "),
        (_, Some(Modifier::Literal)) => Ok(()),
        (_, Some(Modifier::Remark)) => {
            Query::parse(text, directive.line(), parser).map(|query| directive.body = Body::Remark(Box::new(query)))
        }
        (kind, None) => {
            let (pattern, result) =
                parser.parse(text, directive.line(), options.match_full_lines && kind != DirectiveKind::Not);
            directive.body = Body::Text(pattern);
            result
        }
    };
    (directive, result)
}
