//! The syntax of a remark check: an optional kind, then terms such as `Callee=foo` or `Cost<0`.

use bstr::ByteSlice;

use crate::check::cursor::{Cursor, is_blank};
use crate::check::pattern::Pattern;
use crate::check::pattern_parser::{PatternParser, angle_body, block_end};
use crate::check::problem::Problem;
use crate::remarks::Kind;
use crate::spelling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Pass,
    Name,
    Function,
    File,
    Line,
    Column,
    Hotness,
    Message,
    Argument,
}

pub const OWN_FIELDS: [(&str, Field); 8] = [
    ("pass", Field::Pass),
    ("name", Field::Name),
    ("function", Field::Function),
    ("file", Field::File),
    ("line", Field::Line),
    ("column", Field::Column),
    ("hotness", Field::Hotness),
    ("message", Field::Message),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    const SPELLINGS: [(&str, Self); 7] = [
        ("!=", Self::NotEqual),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("==", Self::Equal),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    pub fn spelling(self) -> &'static str {
        Self::SPELLINGS.iter().rfind(|(_, comparison)| *comparison == self).map_or("", |(spelling, _)| spelling)
    }

    pub fn is_numeric(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

#[derive(Debug)]
pub struct Term<'a> {
    /// The whole term as written.
    pub text: &'a [u8],
    pub key: &'a str,
    pub field: Field,
    pub comparison: Comparison,
    pub value: Pattern<'a>,
}

#[derive(Debug)]
pub struct Query<'a> {
    pub text: &'a [u8],
    pub kind: Option<Kind>,
    pub terms: Vec<Term<'a>>,
}

impl<'a> Query<'a> {
    pub fn parse(text: &'a [u8], line: Option<usize>, parser: &mut PatternParser<'a, '_>) -> Result<Self, Problem<'a>> {
        let mut query = Self { text, kind: None, terms: Vec::new() };
        let mut input = Cursor(text);
        while !input.skip_blanks().is_empty() {
            let start = input;
            let key = input.take_while(|byte| !is_blank(byte) && !b"=!<>".contains(&byte));
            let key = key.to_str().map_err(|_| Problem::new(key, "a remark's key must be UTF-8"))?;
            let Some(&(_, comparison)) =
                Comparison::SPELLINGS.iter().find(|(spelling, _)| input.eat(spelling.as_bytes()))
            else {
                query.kind = Some(query.kind_named(key, start.0)?);
                continue;
            };
            if key.is_empty() {
                return Err(Problem::new(start.0, "expected a key before the operator, with no blank between them"));
            }
            let (value, result) = parser.parse(value(&mut input)?, line, false);
            result?;
            // Terms are matched one after another, so a later one may use a number that this one defines.
            for definition in value.definitions() {
                parser.names.numbers.entry(definition.name).and_modify(|variable| variable.line = None);
            }
            let field = OWN_FIELDS.iter().find(|(name, _)| *name == key).map_or(Field::Argument, |&(_, field)| field);
            let term = Term { text: input.since(start), key, field, comparison, value };
            term.check_operands()?;
            query.terms.push(term);
        }
        Ok(query)
    }

    fn kind_named(&self, word: &str, at: &'a [u8]) -> Result<Kind, Problem<'a>> {
        if self.kind.is_some() || !self.terms.is_empty() {
            return Err(Problem::new(
                at,
                format!("expected KEY=VALUE, found '{word}'; quote a value that holds blanks"),
            ));
        }
        Kind::ALL.into_iter().find(|kind| kind.name() == word).ok_or_else(|| {
            let advice = spelling::nearest(word, Kind::ALL.map(Kind::name))
                .map_or("expected passed, missed, analysis, failure or KEY=VALUE".into(), |near| {
                    format!("did you mean '{near}'?")
                });
            Problem::new(at, format!("unknown remark kind '{word}'; {advice}"))
        })
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern<'a>> {
        self.terms.iter().map(|term| &term.value)
    }

    /// The pass, if the query names exactly one.
    pub fn pass(&self) -> Option<&Term<'a>> {
        self.terms.iter().find(|term| term.field == Field::Pass && term.literal().is_some())
    }
}

impl<'a> Term<'a> {
    /// The value, if the term is a plain `KEY=text`.
    pub fn literal(&self) -> Option<&'a [u8]> {
        if let (Comparison::Equal, Pattern::Literal(text)) = (self.comparison, &self.value) { Some(text) } else { None }
    }

    pub fn names_a_function(&self) -> bool {
        self.field == Field::Function
            || ["Callee", "Caller", "Function", "FunctionName", "DirectCallee"].contains(&self.key)
    }

    fn check_operands(&self) -> Result<(), Problem<'a>> {
        let counts = matches!(self.field, Field::Line | Field::Column | Field::Hotness);
        let complaint = match &self.value {
            _ if self.comparison.is_numeric() && !counts && self.field != Field::Argument => {
                "is text, so it takes only = and !="
            }
            Pattern::Literal(text) if (counts || self.comparison.is_numeric()) && number(text).is_none() => {
                "needs a number"
            }
            value if self.comparison.is_numeric() && value.has_regex() => "needs a number, not a regex",
            value if self.comparison != Comparison::Equal && !value.definitions().is_empty() => {
                "can define a variable only with ="
            }
            _ => return Ok(()),
        };
        Err(Problem::new(self.text, format!("'{}' {complaint}", self.key)))
    }
}

/// A scalable count such as `vscale x 4` compares as its minimum, 4.
pub fn number(text: &[u8]) -> Option<f64> {
    let text = text.to_str().ok()?;
    text.strip_prefix("vscale x ").unwrap_or(text).parse().ok().filter(|value: &f64| value.is_finite())
}

/// Reads a value up to a blank or its closing quote. Regexes and variables may hold either.
fn value<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8], Problem<'a>> {
    let opening = input.0;
    let quote = input.peek().filter(|first| b"\"'".contains(first));
    input.take(usize::from(quote.is_some()));
    let start = *input;
    while let Some(next) = input.peek().filter(|&next| quote.map_or(!is_blank(next), |quote| next != quote)) {
        let length = match (next, input.0.get(1)) {
            (b'{', Some(b'{')) => input.0.find("}}").map(|end| end + 2),
            (b'[', Some(b'[')) => block_end(input.0).ok().map(|end| end + 2),
            (b'<', _) => angle_body(input.0).map(|body| body.len() + 4),
            _ => None,
        };
        input.take(length.unwrap_or(1));
    }
    let value = input.since(start);
    match quote {
        Some(_) if input.next().is_none() => Err(Problem::new(opening, "this quote is not closed")),
        Some(_) if input.peek().is_some_and(|next| !is_blank(next)) => Err(Problem::new(
            input.0,
            "expected a blank after the closing quote; use the other kind of quote around this one",
        )),
        None if value.ends_with(b",") => Err(Problem::new(
            &value[value.len() - 1..],
            "terms are separated by blanks; quote a value that ends in a comma",
        )),
        None if value.is_empty() => {
            Err(Problem::new(opening, "expected a value right after the operator; write \"\" for an empty one"))
        }
        _ => Ok(value),
    }
}
