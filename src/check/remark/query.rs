//! What a remark check asks for: an optional kind, and a value for each of some fields.

use bstr::ByteSlice;

use crate::check::error::CheckError;
use crate::check::pattern::compile::PatternParser;
use crate::check::pattern::model::Pattern;
use crate::check::syntax::terms::{Comparison, WrittenTerm, terms};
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
    pub fn parse(
        text: &'a [u8],
        line: Option<usize>,
        parser: &mut PatternParser<'a, '_>,
    ) -> Result<Self, CheckError<'a>> {
        let mut query = Self { text, kind: None, terms: Vec::new() };
        for written in terms(text, parser.options) {
            let WrittenTerm { text, key, condition } = written?;
            let Some((comparison, value)) = condition else {
                query.kind = Some(query.kind_named(key, text)?);
                continue;
            };
            let (value, result) = parser.parse(value, line, false);
            result?;
            // Terms are matched one after another, so a later one may use a number that this one defines.
            for definition in value.definitions() {
                parser.names.numbers.entry(definition.name).and_modify(|variable| variable.line = None);
            }
            let key = if key == "width" { "VectorizationFactor" } else { key };
            let field = OWN_FIELDS.iter().find(|(name, _)| *name == key).map_or(Field::Argument, |&(_, field)| field);
            let term = Term { text, key, field, comparison, value };
            term.check_operands()?;
            query.terms.push(term);
        }
        Ok(query)
    }

    fn kind_named(&self, word: &str, at: &'a [u8]) -> Result<Kind, CheckError<'a>> {
        if self.kind.is_none() && !self.terms.is_empty() && Kind::ALL.iter().any(|kind| kind.name() == word) {
            return Err(CheckError::new(at, format!("write the kind '{word}' first, before the terms")));
        }
        if self.kind.is_some() || !self.terms.is_empty() {
            return Err(CheckError::new(
                at,
                format!("expected KEY=VALUE, found '{word}'; quote a value that holds blanks"),
            ));
        }
        Kind::ALL.into_iter().find(|kind| kind.name() == word).ok_or_else(|| {
            let advice = spelling::nearest(word, Kind::ALL.map(Kind::name))
                .map_or("expected passed, missed, analysis, failure or KEY=VALUE".into(), |near| {
                    format!("did you mean '{near}'?")
                });
            CheckError::new(at, format!("unknown remark kind '{word}'; {advice}"))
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

    pub fn names_a_site(&self) -> bool {
        matches!(self.field, Field::File | Field::Line | Field::Column) || self.names_a_function()
    }

    pub fn names_a_function(&self) -> bool {
        self.field == Field::Function
            || ["Callee", "Caller", "Function", "FunctionName", "DirectCallee"].contains(&self.key)
    }

    fn check_operands(&self) -> Result<(), CheckError<'a>> {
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
        Err(CheckError::new(self.text, format!("'{}' {complaint}", self.key)))
    }
}

/// A scalable count such as `vscale x 4` compares as its minimum, 4.
pub fn number(text: &[u8]) -> Option<f64> {
    let text = text.to_str().ok()?;
    text.strip_prefix("vscale x ").unwrap_or(text).parse().ok().filter(|value: &f64| value.is_finite())
}
