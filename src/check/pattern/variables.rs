//! Variables: their names while a file is parsed, and their values while it is matched.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use num_bigint::BigInt;

use super::number::Format;
use crate::check::error::{CheckError, quoting};
use crate::check::syntax::cursor::Cursor;

pub const LINE: &[u8] = b"@LINE";

/// Reads a variable's name, with its `$` or `@`.
pub fn read_name<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8], CheckError<'a>> {
    let mut ahead = *input;
    let kind = if ahead.eat(b"$") {
        "global "
    } else if ahead.eat(b"@") {
        "pseudo "
    } else {
        ""
    };
    match ahead.peek() {
        None => return Err(CheckError::spaced(ahead.0, format!("empty {kind}variable name"))),
        Some(first) if first.is_ascii_alphabetic() || first == b'_' => {}
        Some(_) => return Err(CheckError::spaced(input.0, "invalid variable name")),
    }
    ahead.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let name = ahead.since(*input);
    *input = ahead;
    Ok(name)
}

pub fn is_pseudo(name: &[u8]) -> bool {
    name.starts_with(b"@")
}

#[derive(Clone, Copy, Default)]
pub struct NumericVariable {
    pub format: Format,
    /// The line of the directive that first defined it.
    pub line: Option<usize>,
}

/// The names declared so far. One name cannot be both a string and a number.
#[derive(Default)]
pub struct Names<'a> {
    pub strings: HashSet<&'a [u8]>,
    pub numbers: HashMap<&'a [u8], NumericVariable>,
}

impl<'a> Names<'a> {
    pub fn declare_string(&mut self, name: &'a [u8]) -> Result<(), Vec<u8>> {
        if self.numbers.contains_key(name) {
            return Err(quoting("numeric variable with name ", name, " already exists"));
        }
        self.strings.insert(name);
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    Text(Cow<'a, [u8]>),
    Number(BigInt),
}

#[derive(Clone, Default)]
pub struct Values<'a> {
    globals: HashMap<&'a [u8], Value<'a>>,
    locals: HashMap<&'a [u8], Value<'a>>,
}

impl<'a> Values<'a> {
    pub fn get(&self, name: &[u8]) -> Option<&Value<'a>> {
        if name.starts_with(b"$") { self.globals.get(name) } else { self.locals.get(name) }
    }

    pub fn set(&mut self, name: &'a [u8], value: Value<'a>) {
        self.replace(name, Some(value));
    }

    /// Sets or unsets a variable, and returns what it was.
    pub fn replace(&mut self, name: &'a [u8], value: Option<Value<'a>>) -> Option<Value<'a>> {
        let scope = if name.starts_with(b"$") { &mut self.globals } else { &mut self.locals };
        match value {
            Some(value) => scope.insert(name, value),
            None => scope.remove(name),
        }
    }

    pub fn forget_locals(&mut self) {
        self.locals = HashMap::default();
    }
}
