//! Why a regex is invalid, in LLVM's words.

use std::fmt;

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxError {
    Empty,
    Parentheses,
    Repetition,
    Backslash,
    Count,
    Braces,
    Brackets,
    Range,
    Class,
    Collating,
    Backref,
    TooDeep,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "empty (sub)expression"),
            Self::Parentheses => write!(f, "parentheses not balanced"),
            Self::Repetition => write!(f, "repetition-operator operand invalid"),
            Self::Backslash => write!(f, "trailing backslash (\\)"),
            Self::Count => write!(f, "invalid repetition count(s)"),
            Self::Braces => write!(f, "braces not balanced"),
            Self::Brackets => write!(f, "brackets ([ ]) not balanced"),
            Self::Range => write!(f, "invalid character range"),
            Self::Class => write!(f, "invalid character class"),
            Self::Collating => write!(f, "invalid collating element"),
            Self::Backref => write!(f, "invalid backreference number"),
            Self::TooDeep => write!(f, "groups nest more than {} deep", limits::NESTING),
        }
    }
}
