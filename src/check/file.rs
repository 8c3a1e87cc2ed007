//! A parsed check file: its positive directives, each with the DAG and NOT lines that come before it.

use std::collections::BTreeSet;

use super::cursor::trim_end;
use super::defines::define_all;
use super::options::Options;
use super::pattern::{Composite, Pattern, Piece};
use super::pattern_parser::PatternParser;
use super::problem::{Problem, quoting};
use super::remark::Query;
use super::scan::{Header, Kind, Modifier, Scanned, Scanner};
use super::source::Sources;
use super::variables::Values;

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
        matches!(self.header.kind, Kind::Dag | Kind::Not)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern<'a>> {
        let (text, query) = match &self.body {
            Body::Text(pattern) => (Some(pattern), None),
            Body::Remark(query) => (None, Some(query)),
        };
        text.into_iter().chain(query.into_iter().flat_map(|query| query.patterns()))
    }
}

pub struct CheckFile<'a> {
    /// In file order. The last is never a DAG or a NOT.
    pub directives: Vec<Directive<'a>>,
    pub implicit_nots: Vec<Directive<'a>>,
    pub predefined: Values<'a>,
}

impl<'a> CheckFile<'a> {
    /// Returns `None` after a fatal problem. LLVM goes on after one in an `--implicit-check-not`.
    pub fn parse(sources: &'a Sources, options: &Options, problems: &mut Vec<Problem<'a>>) -> Option<Self> {
        let mut parser = PatternParser::new(options);
        let predefined = define_all(sources, &mut parser.names).map_err(|found| problems.extend(found)).ok()?;
        let mut implicit_nots = Vec::new();
        for (text, number) in sources.implicit_nots().zip(1..) {
            let header = Header { prefix: b"IMPLICIT-CHECK", kind: Kind::Not, count: 1, modifier: None };
            let (directive, result) = directive(&mut parser, options, header, text, Origin::Implicit(number));
            let usable = result.is_ok() || directive.patterns().all(Pattern::is_whole);
            problems.extend(result.err());
            if problems.last().is_some_and(|problem| problem.exit_status == 1) {
                return None;
            }
            implicit_nots.extend(usable.then_some(directive));
        }
        let directives = directives(sources, options, &mut parser).map_err(|problem| problems.push(problem)).ok()?;
        Some(Self { directives, implicit_nots, predefined })
    }

    pub fn has_remark_checks(&self) -> bool {
        self.directives.iter().any(|directive| matches!(directive.body, Body::Remark(_)))
    }
}

fn directives<'a>(
    sources: &'a Sources,
    options: &Options,
    parser: &mut PatternParser<'a, '_>,
) -> Result<Vec<Directive<'a>>, Problem<'a>> {
    let mut unused: BTreeSet<&[u8]> = options.check_prefixes().into_iter().map(str::as_bytes).collect();
    let mut scanner = Scanner::new(&sources.file.text, options);
    let (mut directives, mut seen_positive) = (Vec::<Directive>::new(), false);
    for scanned in &mut scanner {
        let Scanned { header, text, line } = scanned?;
        unused.remove(header.prefix);
        let (directive, result) = directive(parser, options, header, text, Origin::Line(line));
        result?;
        let has_variable =
            |p: &Pattern| p.substitutions().next().is_some() || p.definitions().iter().any(|d| d.format.is_none());
        let (prefix, suffix) = (header.prefix.escape_ascii(), || header.kind.suffix().unwrap_or_default());
        match header.kind {
            Kind::Label if directive.patterns().any(has_variable) => {
                return Err(Problem::new(
                    header.prefix,
                    format!("found '{prefix}-LABEL:' with variable definition or use"),
                ));
            }
            Kind::Next | Kind::Same | Kind::Empty if !seen_positive => {
                return Err(Problem::new(
                    header.prefix,
                    format!("found '{prefix}-{}' without previous '{prefix}: line", suffix()),
                ));
            }
            _ => seen_positive |= !directive.is_unordered(),
        }
        directives.push(directive);
    }
    let only_implicit = options.prefixes.is_empty() && !options.implicit_nots.is_empty();
    if !only_implicit && (directives.is_empty() || (!unused.is_empty() && !options.allow_unused_prefixes)) {
        let names: Vec<_> = unused.iter().map(|prefix| format!("'{}:'", prefix.escape_ascii())).collect();
        let plural = if names.len() > 1 { "es" } else { "" };
        return Err(Problem::unplaced(format!(
            "error: no check strings found with prefix{plural} {}",
            names.join(", ")
        )));
    }
    if !options.implicit_nots.is_empty() || directives.last().is_some_and(Directive::is_unordered) {
        let text = &scanner.rest()[..0];
        directives.push(Directive {
            header: Header { prefix: b"", kind: Kind::End, count: 1, modifier: None },
            text,
            origin: Origin::Line(sources.file.line(sources.file.text.len() - scanner.rest().len())),
            body: Body::Text(Pattern::Literal(text)),
        });
    }
    Ok(directives)
}

fn directive<'a>(
    parser: &mut PatternParser<'a, '_>,
    options: &Options,
    header: Header<'a>,
    text: &'a [u8],
    origin: Origin,
) -> (Directive<'a>, Result<(), Problem<'a>>) {
    let text = if options.keeps_outer_blanks() { text } else { trim_end(text) };
    let mut directive = Directive { header, text, origin, body: Body::Text(Pattern::Literal(text)) };
    let complain = |what: &str| Err(Problem::new(text, quoting(what, &[header.prefix, b":"].concat(), "")));
    let result = match (header.kind, header.modifier) {
        (Kind::Empty | Kind::Same, Some(Modifier::Remark)) => {
            complain("{REMARK} cannot modify -SAME or -EMPTY on prefix ")
        }
        (Kind::Empty, _) if !text.is_empty() => complain("found non-empty check string for empty check with prefix "),
        (Kind::Empty, _) => {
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
            let (pattern, result) = parser.parse(text, directive.line(), options.match_full_lines && kind != Kind::Not);
            directive.body = Body::Text(pattern);
            result
        }
    };
    (directive, result)
}
