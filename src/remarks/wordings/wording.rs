//! One row of a table of wordings.

use super::phrase::Phrase;
use crate::remarks::record::Kind;

pub struct Wording {
    pub kind: Kind,
    pub pass: &'static str,
    /// Empty where the text does not say.
    pub name: &'static str,
    pub phrase: Phrase,
    /// Whether the text shows every argument that the record has.
    pub is_complete: bool,
}

pub const fn wording(kind: Kind, pass: &'static str, name: &'static str, text: &'static str) -> Wording {
    Wording { kind, pass, name, phrase: Phrase::new(text), is_complete: true }
}

pub const fn partial(kind: Kind, pass: &'static str, name: &'static str, text: &'static str) -> Wording {
    Wording { kind, pass, name, phrase: Phrase::new(text), is_complete: false }
}
