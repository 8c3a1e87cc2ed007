//! A directive's pattern: text, regexes and variables, ready to have values put in.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::expression::{Expression, Unknown};
use super::number::Format;
use super::variables::{Value, Values};
use crate::check::error::CheckError;
use crate::check::regex::{self, Found, Fragment, Look, MatchError, Node, Regex, Searcher, Sequence};
use crate::limits;

#[derive(Debug)]
pub enum Piece<'a> {
    Text(&'a [u8]),
    Regex(Rc<Embedded>),
    /// `<<regex>>`, which also matches the text that it is written as.
    Angled(Rc<Embedded>),
    /// The bounds of a numbered group.
    Open(usize),
    Close(usize),
    /// A variable defined earlier in the same pattern.
    Backref(usize),
    VariableUse(VariableUse<'a>),
    /// What `--match-full-lines` adds.
    LineStart,
    LineEnd,
    Blanks,
}

/// A regex written in a pattern, shared by every pattern that has the same one.
#[derive(Debug)]
pub struct Embedded {
    pub text: Vec<u8>,
    pub fragment: Fragment,
}

#[derive(Debug)]
pub struct VariableUse<'a> {
    /// A string variable's name, or the text of a numeric block.
    pub text: &'a [u8],
    pub number: Option<Box<(Expression<'a>, Format)>>,
}

impl<'a> VariableUse<'a> {
    /// Every cause of failure is added to `problems`.
    pub fn value<'v>(&self, values: &Values<'v>, errors: &mut Vec<CheckError<'a>>) -> Option<Cow<'v, [u8]>> {
        let mut unknowns = Vec::new();
        match (self.number.as_deref(), values.get(self.text)) {
            (None, Some(Value::Text(text))) => return Some(text.clone()),
            (None, _) => unknowns.push(Unknown::Undefined(self.text)),
            (Some((expression, format)), _) => {
                match expression.evaluate(values, &mut unknowns).map(|n| format.write(&n)) {
                    Some(Some(written)) => return Some(Cow::Owned(written.into_bytes())),
                    Some(None) => unknowns.push(Unknown::Overflow),
                    None => {}
                }
            }
        }
        errors.extend(unknowns.iter().map(|unknown| match unknown {
            Unknown::Undefined(name) => CheckError::new(name, unknown.message()),
            Unknown::Overflow => {
                CheckError::new(self.text, "unable to substitute variable or numeric expression: overflow error")
            }
        }));
        None
    }
}

#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a [u8],
    pub group: usize,
    /// Set for a numeric variable.
    pub format: Option<Format>,
}

impl<'a> Definition<'a> {
    /// The value that the variable takes from the text that its group matched.
    pub fn value(&self, text: Cow<'a, [u8]>) -> Result<Value<'a>, CheckError<'a>> {
        let Some(format) = self.format else { return Ok(Value::Text(text)) };
        let too_large =
            || CheckError::new(self.name, format!("the number found has more than {} bits", limits::NUMBER_BITS));
        format.read(&text).map(Value::Number).ok_or_else(too_large)
    }
}

#[derive(Debug)]
pub enum Pattern<'a> {
    Literal(&'a [u8]),
    Composite(Composite<'a>),
}

#[derive(Debug, Default)]
pub struct Composite<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub definitions: Vec<Definition<'a>>,
    pub groups: usize,
}

impl<'a> Pattern<'a> {
    pub fn substitutions(&self) -> impl Iterator<Item = &VariableUse<'a>> {
        let pieces = if let Self::Composite(composite) = self { &composite.pieces[..] } else { &[] };
        pieces.iter().filter_map(|piece| if let Piece::VariableUse(found) = piece { Some(found) } else { None })
    }

    pub fn definitions(&self) -> &[Definition<'a>] {
        if let Self::Composite(composite) = self { &composite.definitions } else { &[] }
    }

    /// Whether the part that parsed before an error can stand alone.
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Composite(c) if !matches!(c.pieces.last(), None | Some(Piece::Open(_))))
    }

    pub fn has_regex(&self) -> bool {
        matches!(self, Self::Composite(c) if c.pieces.iter().any(|piece| matches!(piece, Piece::Regex(_) | Piece::Angled(_))))
    }

    /// Puts in the variables' present values.
    pub fn prepare(&self, values: &Values<'a>, fold_case: bool) -> Result<Prepared<'a>, MatchError> {
        let composite = match self {
            Self::Literal(text) => return Ok(Prepared::Literal(text)),
            Self::Composite(composite) => composite,
        };
        let mut errors = Vec::new();
        let substituted: Vec<_> = self.substitutions().filter_map(|found| found.value(values, &mut errors)).collect();
        Ok(if !errors.is_empty() {
            Prepared::Invalid(errors)
        } else if substituted.len() == composite.pieces.len() && substituted.iter().all(|value| value.is_empty()) {
            Prepared::Empty
        } else {
            Prepared::Regex(composite.regex(&substituted, fold_case)?)
        })
    }

    /// The pattern's plain text, with a blank in place of each regex or variable.
    pub fn plain_text(&self) -> Vec<u8> {
        match self {
            Self::Literal(text) => text.to_vec(),
            Self::Composite(composite) => composite
                .pieces
                .iter()
                .flat_map(|piece| if let Piece::Text(text) = piece { *text } else { b" " })
                .copied()
                .collect(),
        }
    }

    /// The text that LLVM compares with the input to suggest a match: the literal, or the regex that it would build.
    pub fn example(&self) -> Cow<'a, [u8]> {
        let composite = match self {
            Self::Literal(text) => return Cow::Borrowed(text),
            Self::Composite(composite) => composite,
        };
        let mut out = Vec::new();
        for piece in &composite.pieces {
            match piece {
                Piece::Text(text) => {
                    for &byte in *text {
                        if b"()^$|*+?.[]\\{}\0".contains(&byte) {
                            out.push(b'\\');
                        }
                        out.push(byte);
                    }
                }
                Piece::Regex(embedded) | Piece::Angled(embedded) => out.extend(&embedded.text),
                Piece::Open(_) => out.push(b'('),
                Piece::Close(_) => out.push(b')'),
                Piece::Backref(group) => out.extend(format!("\\{group}").bytes()),
                Piece::VariableUse(_) => {}
                Piece::LineStart => out.push(b'^'),
                Piece::LineEnd => out.push(b'$'),
                Piece::Blanks => out.extend(b" *"),
            }
        }
        Cow::Owned(out)
    }
}

impl Composite<'_> {
    /// The regex for this pattern, given the value of each substitution in order.
    fn regex(&self, substituted: &[Cow<[u8]>], fold_case: bool) -> Result<Regex, MatchError> {
        // A written `\1` counts groups across the whole directive, so only then do inner groups need numbers.
        let numbered = self.pieces.iter().any(|piece| matches!(piece, Piece::Regex(e) if e.fragment.has_backref));
        let marked = |group: usize| numbered || self.definitions.binary_search_by_key(&group, |d| d.group).is_ok();
        let (mut nodes, mut substituted, mut groups_so_far) =
            (Sequence(Vec::with_capacity(self.pieces.len())), substituted.iter(), 0);
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => nodes.push_literal(text),
                Piece::Regex(embedded) => {
                    match numbered.then(|| regex::parse(&embedded.text, fold_case, Some(groups_so_far + 1))) {
                        Some(Ok(fragment)) => nodes.append(&fragment.nodes.0),
                        _ => nodes.append(&embedded.fragment.nodes.0),
                    }
                    groups_so_far += embedded.fragment.groups;
                }
                Piece::Angled(embedded) => {
                    let written = Sequence(vec![Node::Literal([b"<<", &embedded.text[..], b">>"].concat())]);
                    nodes.push(Node::Either([written, embedded.fragment.nodes.clone()].into()));
                }
                Piece::Open(group) => {
                    groups_so_far = *group;
                    nodes.0.extend(marked(*group).then_some(Node::Open(*group)));
                }
                Piece::Close(group) => nodes.0.extend(marked(*group).then_some(Node::Close(*group))),
                Piece::Backref(group) => nodes.push(Node::Backref(*group)),
                Piece::VariableUse(_) => nodes.push_literal(substituted.next().map_or(&[], |value| value)),
                Piece::LineStart => nodes.push(Node::Look(Look::LineStart)),
                Piece::LineEnd => nodes.push(Node::Look(Look::LineEnd)),
                Piece::Blanks => nodes.push(Node::blanks()),
            }
        }
        Regex::new(nodes, self.groups, fold_case)
    }
}

/// A pattern with its values put in.
pub enum Prepared<'a> {
    Literal(&'a [u8]),
    Regex(Regex),
    /// Only variables, all empty. LLVM finds such a pattern nowhere.
    Empty,
    Invalid(Vec<CheckError<'a>>),
}

impl Prepared<'_> {
    /// The one text that matches, if nothing in the pattern is a regex.
    pub fn as_text(&self) -> Option<&[u8]> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Regex(regex) => regex.as_text(),
            Self::Empty => Some(b""),
            Self::Invalid(_) => None,
        }
    }

    pub fn find(&self, searcher: &mut Searcher, range: Range<usize>) -> Result<Option<Found>, MatchError> {
        match self {
            Self::Literal(text) => searcher.find_literal(text, range),
            Self::Regex(regex) => searcher.find(regex, range),
            Self::Empty | Self::Invalid(_) => Ok(None),
        }
    }
}
