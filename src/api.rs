//! Checking a string from Rust code.

use std::fmt;

use crate::cancel::Cancel;
use crate::check::render::dump::{DumpOptions, report};
use crate::check::{self, CheckError, CheckFile, Input, Options, ParseErrors, Printer, RawInput, Sources};

/// FileCheck directives, with the options to run them under.
///
/// ```
/// use remarklit::FileCheck;
///
/// let checks = FileCheck::new("CHECK: cost=[[#COST:]]\nCHECK-NEXT: threshold=[[#COST+5]]");
/// checks.assert("cost=20\nthreshold=25\n");
///
/// let failure = checks.check("cost=20\nthreshold=99\n").unwrap_err();
/// assert!(failure.to_string().contains("CHECK-NEXT: expected string not found in input"));
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is checked until `check` or `assert` is called"]
pub struct FileCheck {
    checks: Vec<u8>,
    name: String,
    options: Options,
}

impl FileCheck {
    /// `checks` is the text of a check file.
    pub fn new(checks: impl AsRef<[u8]>) -> Self {
        Self { checks: checks.as_ref().into(), name: "<checks>".into(), options: Options::default() }
    }

    /// Sets the file name that messages give for the checks.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a prefix to use in place of `CHECK`.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.options.prefixes.push(prefix.into());
        self
    }

    /// Defines a variable, as `-D` does. A name that starts with `#` is a number's.
    pub fn define(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.options.defines.push(format!("{name}={value}").into());
        self
    }

    /// Forbids a pattern between the positive checks, as `--implicit-check-not` does.
    pub fn implicit_check_not(mut self, pattern: impl AsRef<[u8]>) -> Self {
        self.options.implicit_nots.push(pattern.as_ref().into());
        self
    }

    /// Makes each positive check cover a whole line.
    pub fn match_full_lines(mut self) -> Self {
        self.options.match_full_lines = true;
        self
    }

    /// Keeps runs of spaces and tabs as they are.
    pub fn strict_whitespace(mut self) -> Self {
        self.options.strict_whitespace = true;
        self
    }

    /// Accepts an input that is empty, or that has no remarks.
    pub fn allow_empty(mut self) -> Self {
        self.options.allow_empty = true;
        self
    }

    /// Checks `input`.
    ///
    /// # Errors
    /// Fails if a check does not hold, or if the checks are malformed.
    pub fn check(&self, input: impl AsRef<[u8]>) -> Result<(), Failure> {
        self.options.validate_prefixes().map_err(Failure)?;
        let mut messages = Vec::new();
        let passed = self.run(input.as_ref(), &mut Printer { out: &mut messages, coloured: false });
        // A malformed implicit NOT leaves a message and, on the command line, a pass.
        if passed && messages.is_empty() { Ok(()) } else { Err(Failure(String::from_utf8_lossy(&messages).into())) }
    }

    fn run(&self, input: &[u8], printer: &mut Printer) -> bool {
        let sources = Sources::new(self.name.as_str(), self.checks.clone(), &self.options);
        let mut errors = ParseErrors::default();
        let file = CheckFile::parse(&sources, &self.options, &mut errors);
        errors.printed.iter().for_each(|error| printer.check_error(&sources, error));
        let Some(file) = file else { return false };
        let input = match input {
            [] if !self.options.allow_empty => Err(CheckError::unplaced("error: the input is empty")),
            bytes => Input::new(RawInput { name: "<input>".into(), bytes: bytes.into(), ..RawInput::default() }, &file),
        };
        let checked =
            input.as_ref().map_err(CheckError::clone).and_then(|input| check::check(&file, input, &Cancel::default()));
        match &checked {
            Ok(checked) => report(checked, self.name.as_bytes(), DumpOptions::default(), printer),
            Err(error) => printer.check_error(&sources, error),
        }
        checked.is_ok_and(|checked| checked.passed())
    }

    /// Checks `input`, for use in a `#[test]`.
    ///
    /// # Panics
    /// Panics with FileCheck's messages where [`check`](Self::check) would fail.
    #[track_caller]
    pub fn assert(&self, input: impl AsRef<[u8]>) {
        if let Err(failure) = self.check(input) {
            panic!("{failure}");
        }
    }
}

/// FileCheck's messages for a check that failed. `Debug` prints them too, so that `unwrap` is readable.
#[derive(Clone)]
pub struct Failure(String);

impl std::error::Error for Failure {}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{}", self.0)
    }
}
