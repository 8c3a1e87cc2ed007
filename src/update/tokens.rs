//! A pattern or a line of output as the tokens that a reader sees. An edit never cuts one.

use bstr::ByteSlice;

use crate::check::Options;
use crate::check::pattern::template::{Shape, Template, Token as Part};
use crate::check::regex::Sequence;
use crate::check::syntax::pieces::VariableRole;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a number or an operand, such as `%x.1` or `-5`.
    Word,
    Mark,
    /// A word with a variable or a narrow regex in it.
    Operand,
    /// A regex that can match any number of tokens.
    Wildcard,
}

pub struct Token<'a> {
    /// The blanks before it.
    pub lead: &'a [u8],
    pub text: Vec<u8>,
    pub kind: TokenKind,
    pub parts: &'a [Part<'a>],
}

/// Gives a variable's value.
pub type Values<'v> = &'v dyn Fn(&[u8]) -> Option<Vec<u8>>;

/// A line of output, read as a pattern that has no syntax.
pub fn literal(text: &[u8]) -> Template<'_> {
    Template::new(text, true, false, &Options::default())
}

pub fn tokens<'a>(template: &'a Template<'a>) -> Vec<Token<'a>> {
    let parts = &template.tokens[..];
    let is_wildcard = |part: &Part| match &part.shape {
        Shape::Hole(nodes) if part.variable.is_none() => {
            [&b""[..], b" ", b"a b"].iter().any(|text| template.covers(nodes, text))
        }
        _ => false,
    };
    let wildcards: Vec<bool> = parts.iter().map(is_wildcard).collect();
    let is_wordy = |at: usize| parts.get(at).is_some_and(|part| part.is_word() || (part.is_hole() && !wildcards[at]));
    let is_one_of = |at: usize, marks: &[u8]| parts.get(at).is_some_and(|part| marks.contains_str(part.text));
    let (mut tokens, mut at) = (Vec::new(), 0);
    while at < parts.len() {
        let lead = if matches!(parts[at].shape, Shape::Blanks) { parts[at].text } else { b"" };
        at += usize::from(!lead.is_empty());
        let Some(first) = parts.get(at) else { break };
        let is_sign = first.text == b"-"
            && parts.get(at + 1).is_some_and(|next| {
                next.text[0].is_ascii_digit() || (next.is_hole() && !wildcards[at + 1] && !lead.is_empty())
            });
        let has_sigil = is_sign || (first.text.len() == 1 && is_one_of(at, b"%@!#$^"));
        let mut end = at + usize::from(has_sigil);
        loop {
            let joint =
                usize::from(is_one_of(end, b".") || (end > at && (is_one_of(end, b"-") || is_one_of(end, b"$"))));
            if !is_wordy(end + joint) {
                break;
            }
            end += joint + 1;
        }
        let own = &parts[at..end.max(at + 1)];
        let kind = match () {
            () if wildcards[at] => TokenKind::Wildcard,
            () if own.iter().any(Part::is_hole) => TokenKind::Operand,
            () if own.iter().any(Part::is_word) => TokenKind::Word,
            () => TokenKind::Mark,
        };
        tokens.push(Token { lead, text: bstr::concat(own.iter().map(|part| part.text)), kind, parts: own });
        at += own.len();
    }
    tokens
}

impl Token<'_> {
    pub fn is_number(&self) -> bool {
        matches!(self.text[..], [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
    }

    pub fn defines(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.variable, Some(VariableRole::Definition(..))))
    }

    /// What it matches now; `None` if it uses a variable that has no value.
    pub fn regex(&self, values: Values) -> Option<Sequence> {
        let mut nodes = Sequence::default();
        for part in self.parts {
            match (&part.shape, part.variable) {
                (_, Some(VariableRole::Use(name))) => nodes.push_literal(&values(name)?),
                (Shape::Hole(inner), _) => nodes.append(&inner.0),
                _ => nodes.push_literal(part.text),
            }
        }
        Some(nodes)
    }
}

/// Some output that a pattern was written for. A hole takes a stock text, or else one of the tokens of `line`.
pub fn example(template: &Template, line: &[Token], values: Values) -> Vec<u8> {
    const STOCK: [&[u8]; 6] = [b"", b"0", b"old", b"%0", b"#0", b"!0"];
    let text = |part: &Part| match (&part.shape, part.variable) {
        (_, Some(VariableRole::Use(name))) => values(name).unwrap_or_else(|| b"%old".into()),
        (Shape::Hole(nodes), role) => {
            let mut texts =
                STOCK.into_iter().skip(usize::from(role.is_some())).chain(line.iter().map(|token| &token.text[..]));
            texts.find(|text| template.covers(nodes, text)).unwrap_or(STOCK[2]).to_vec()
        }
        (Shape::Blanks, _) if !template.strict_blanks => b" ".into(),
        _ => part.text.into(),
    };
    template.tokens.iter().flat_map(text).collect()
}
