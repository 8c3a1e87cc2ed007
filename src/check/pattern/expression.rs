//! Numeric expressions and their values.

use num_bigint::BigInt;

use super::number::Format;
use super::variables::{Value, Values};
use crate::check::error::{CheckError, quoting};
use crate::limits;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

#[derive(Debug)]
pub struct Expression<'a> {
    /// How messages quote it.
    pub text: &'a [u8],
    pub depth: usize,
    pub term: Summand<'a>,
}

#[derive(Debug)]
pub enum Summand<'a> {
    Literal(BigInt),
    /// Named by the expression's text.
    Variable(Format),
    Binary(Operation, Box<[Expression<'a>; 2]>),
}

/// Why a substitution has no value.
#[derive(Debug)]
pub enum Unknown<'a> {
    Undefined(&'a [u8]),
    /// Division by zero, a negative unsigned number, or a number past the limit.
    Overflow,
}

impl Unknown<'_> {
    pub fn message(&self) -> Vec<u8> {
        match self {
            Self::Undefined(name) => [b"undefined variable: ", *name].concat(),
            Self::Overflow => b"overflow error".to_vec(),
        }
    }
}

impl<'a> Expression<'a> {
    /// Every cause of failure is added to `unknowns`.
    pub fn evaluate(&self, values: &Values, unknowns: &mut Vec<Unknown<'a>>) -> Option<BigInt> {
        let (value, cause) = match &self.term {
            Summand::Literal(value) => return Some(value.clone()),
            Summand::Variable(_) => match values.get(self.text) {
                Some(Value::Number(value)) => return Some(value.clone()),
                _ => (None, Unknown::Undefined(self.text)),
            },
            Summand::Binary(operation, operands) => {
                let [left, right] = operands.each_ref().map(|operand| operand.evaluate(values, unknowns));
                (operation.apply(left?, right?).filter(|value| value.bits() <= limits::NUMBER_BITS), Unknown::Overflow)
            }
        };
        if value.is_none() {
            unknowns.push(cause);
        }
        value
    }

    /// The format that the variables in the expression share, if it has any.
    pub fn implicit_format(&self) -> Result<Option<Format>, CheckError<'a>> {
        let [left, right] = match &self.term {
            Summand::Literal(_) => return Ok(None),
            Summand::Variable(format) => return Ok(Some(*format)),
            Summand::Binary(_, operands) => &**operands,
        };
        match (left.implicit_format()?, right.implicit_format()?) {
            (Some(a), Some(b)) if a != b => {
                let first = quoting("implicit format conflict between ", left.text, &format!(" ({})", a.specifier()));
                let second =
                    quoting(" and ", right.text, &format!(" ({}), need an explicit format specifier", b.specifier()));
                Err(CheckError::spaced(self.text, [first, second].concat()))
            }
            (a, b) => Ok(a.or(b)),
        }
    }
}

impl Operation {
    fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        Some(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left.checked_div(&right)?,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}
