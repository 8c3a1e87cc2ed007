//! Which variable stands for which value of the output, so that new checks follow the data flow as the old ones did.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::tokens::Token;
use super::written::Written;
use crate::check::syntax::pieces::VariableRole;
use crate::check::{Directive, Stepper};

#[derive(Default)]
pub struct Captures {
    /// Whether the file writes `%[[X:.*]]` and not `[[X:%.*]]`; `None` if it captures no value.
    has_sigil_outside: Option<bool>,
    captures_metadata: bool,
    /// In the block in hand.
    by_value: HashMap<Vec<u8>, Vec<u8>>,
    taken: HashSet<Vec<u8>>,
}

impl Captures {
    pub fn new(directives: &[Written]) -> Self {
        let pairs = directives
            .iter()
            .flat_map(|directive| directive.template.tokens.windows(2).chain(directive.template.tokens.get(..1)));
        let mut styles = pairs.filter_map(|pair| match pair.last()?.variable? {
            VariableRole::Definition(_, [b'%', ..]) => Some(false),
            VariableRole::Definition(..) if pair[0].text == b"%" => Some(true),
            _ => None,
        });
        let captures_metadata = directives.iter().any(|directive| directive.pattern.contains_str(":![0-9]+]]"));
        Self { has_sigil_outside: styles.next(), captures_metadata, ..Self::default() }
    }

    pub fn enter_block(&mut self, directives: &[Written]) {
        let parts = directives.iter().flat_map(|directive| &directive.template.tokens);
        self.taken = parts.filter_map(|part| Some(part.variable?.name().to_vec())).collect();
        // Metadata belongs to no one function.
        self.by_value.retain(|value, _| value.starts_with(b"!"));
    }

    /// Takes note of what a directive has just defined.
    pub fn learn(&mut self, directive: &Directive, stepper: &Stepper) {
        for name in directive.patterns().flat_map(|pattern| pattern.definitions()).map(|defined| defined.name) {
            self.by_value.extend(stepper.value(name).map(|value| (value.into(), name.into())));
            self.taken.insert(name.into());
        }
    }

    /// What to write for a token of a line, if it is a value that has a variable or should get one.
    pub fn spelling(&self, line: &[Token], at: usize, stepper: &Stepper) -> Option<Vec<u8>> {
        let (sigil, name) =
            line[at].text.split_at_checked(1).filter(|(sigil, name)| b"%#!".contains(&sigil[0]) && !name.is_empty())?;
        if at == 0 && sigil == b"%" && line.get(1).is_some_and(|next| next.text == b"=") {
            let variable = self.fresh_name(name);
            let (before, after): (&[u8], &[u8]) =
                if self.has_sigil_outside? { (b"%[[", b":.*]]") } else { (b"[[", b":%.*]]") };
            return Some([before, &variable, after].concat());
        }
        let known = |value: &[u8]| self.by_value.get(value).filter(|variable| stepper.value(variable) == Some(value));
        let whole = known(&line[at].text).map(|variable| (&b""[..], variable));
        // A bare number may be that of any kind of thing.
        let is_own_kind =
            |_: &&Vec<u8>| sigil == b"%" && (self.has_sigil_outside == Some(true) || !name[0].is_ascii_digit());
        if let Some((before, variable)) = whole.or_else(|| Some((sigil, known(name).filter(is_own_kind)?))) {
            return Some([before, b"[[", variable, b"]]"].concat());
        }
        let is_new_metadata = sigil == b"!" && name.iter().all(u8::is_ascii_digit) && at > 0 && self.captures_metadata;
        is_new_metadata.then(|| [&b"[["[..], &self.fresh_name(&[b"META", name].concat()), b":![0-9]+]]"].concat())
    }

    fn fresh_name(&self, value: &[u8]) -> Vec<u8> {
        let letters = value.to_str_lossy().to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem =
            if letters.starts_with(|c: char| c.is_ascii_alphabetic()) { letters } else { format!("TMP{letters}") };
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        names.find(|name| !self.taken.contains(name.as_bytes())).unwrap_or_default().into()
    }
}
