//! Whose rules the internal shell follows.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// The newest lit's, less the quirks that let a test pass unchecked.
    #[default]
    Native,
    /// Those of the lit with this major version.
    Lit(u32),
    /// For lines that [mean the same](super::means_the_same_in_bash) in bash.
    Bash,
}

impl Dialect {
    pub fn is_lit_before(self, version: u32) -> bool {
        matches!(self, Self::Lit(own) if own < version)
    }

    pub fn is_lit_since(self, version: u32) -> bool {
        matches!(self, Self::Lit(own) if own >= version)
    }
}
