//! One remark, whatever format it came in.

use std::fmt;
use std::ops::Range;

use super::names::{demangle_all, readable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Passed,
    Missed,
    /// Includes LLVM's `AnalysisFPCommute` and `AnalysisAliasing`.
    Analysis,
    Failure,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Passed, Self::Missed, Self::Analysis, Self::Failure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Missed => "missed",
            Self::Analysis => "analysis",
            Self::Failure => "failure",
        }
    }

    /// From a YAML tag, or MLIR's `[Kind]`.
    pub fn from_tag(tag: &str) -> Option<Self> {
        Some(match tag {
            "Passed" => Self::Passed,
            "Missed" => Self::Missed,
            "Analysis" | "AnalysisFPCommute" | "AnalysisAliasing" => Self::Analysis,
            "Failure" => Self::Failure,
            _ => return None,
        })
    }
}

/// Where a record came from, which decides what it can carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// YAML or bitstream.
    #[default]
    Serialized,
    Clang,
    /// Text from opt, llc, the LTO tools and linkers.
    Llvm,
    Rustc,
    Gcc,
    Mlir,
}

impl Dialect {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Serialized => "YAML or bitstream",
            Self::Clang => "clang's text",
            Self::Llvm => "the text of LLVM's tools",
            Self::Rustc => "rustc's text",
            Self::Gcc => "gcc's text",
            Self::Mlir => "MLIR's text",
        }
    }

    /// Whether a field that a record lacks is truly absent, and not just left out of the format.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Serialized | Self::Mlir)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

pub type Visitor<'a> = dyn FnMut(&Record) + 'a;

type Span = Range<u32>;

/// All its strings share one buffer, which a reader reuses from record to record.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub kind: Option<Kind>,
    pub hotness: Option<u64>,
    pub dialect: Dialect,
    /// False for text in a wording that was not recognized, whose arguments are unknown.
    pub decoded: bool,
    /// The lines that it takes up in its input, from 1. FileCheck gives each record of a bitstream one line.
    pub lines: Range<usize>,
    text: String,
    pass: Option<Span>,
    name: Option<Span>,
    function: Option<Span>,
    location: Option<(Span, u32, u32)>,
    related: Option<(Span, u32, u32)>,
    message: Span,
    arguments: Vec<(Span, Span)>,
}

impl Record {
    /// A remark that no compiler wrote, for a decision that is known from the code.
    pub fn stated(
        kind: Kind,
        pass: &str,
        name: &str,
        function: &str,
        at: Location,
        arguments: &[(&str, String)],
    ) -> Self {
        let mut record = Self { kind: Some(kind), decoded: true, ..Self::default() };
        record.set_pass(pass);
        record.set_name(name);
        record.set_function(function);
        record.set_location(at.file, at.line, at.column);
        arguments.iter().for_each(|(key, value)| record.push_argument(key, value));
        record.compose_message();
        record
    }

    pub fn pass(&self) -> Option<&str> {
        self.pass.as_ref().map(|span| self.slice(span))
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|span| self.slice(span))
    }

    pub fn function(&self) -> Option<&str> {
        self.function.as_ref().map(|span| self.slice(span))
    }

    pub fn location(&self) -> Option<Location<'_>> {
        self.location.as_ref().map(|stored| self.resolve(stored))
    }

    /// The last other place that it names, such as the store that clobbers a load, or a callee's definition.
    pub fn related(&self) -> Option<Location<'_>> {
        self.related.as_ref().map(|stored| self.resolve(stored))
    }

    fn resolve(&self, (file, line, column): &(Span, u32, u32)) -> Location<'_> {
        Location { file: self.slice(file), line: *line, column: *column }
    }

    pub fn message(&self) -> &str {
        self.slice(&self.message)
    }

    /// Keys and values, in order. A key may repeat.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.arguments.iter().map(|(key, value)| (self.slice(key), self.slice(value)))
    }

    pub fn argument(&self, key: &str) -> Option<&str> {
        self.arguments().find(|&(found, _)| found == key).map(|(_, value)| value)
    }

    /// The message on one line, with symbols demangled.
    pub fn readable_message(&self) -> String {
        demangle_all(self.message())
            .split(char::is_control)
            .map(str::trim)
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The record's one line, without the folders of its file.
    pub fn with_short_path(&self) -> String {
        let folders = self.location().and_then(|at| at.file.rfind(['/', '\\'])).map_or(0, |slash| slash + 1);
        self.to_string().split_off(folders)
    }

    /// Whether this analysis belongs with `later`, a missed optimization that follows it.
    pub fn explains(&self, later: &Self) -> bool {
        self.kind == Some(Kind::Analysis) && self.pass() == later.pass() && self.function() == later.function()
    }

    fn slice(&self, span: &Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    fn store(&mut self, text: &str) -> Span {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        start..self.text.len() as u32
    }

    pub(super) fn size(&self) -> usize {
        self.text.len() + self.arguments.len()
    }

    /// Empties the record and keeps its buffers.
    pub(super) fn reset(&mut self, dialect: Dialect, first_line: usize) {
        let Self { mut text, mut arguments, .. } = std::mem::take(self);
        text.clear();
        arguments.clear();
        *self = Self {
            text,
            arguments,
            dialect,
            decoded: dialect.is_complete(),
            lines: first_line..first_line + 1,
            ..Self::default()
        };
    }

    pub(super) fn set_pass(&mut self, pass: &str) {
        self.pass = (!pass.is_empty()).then(|| self.store(pass));
    }

    pub(super) fn set_name(&mut self, name: &str) {
        self.name = Some(self.store(name));
    }

    pub(super) fn set_function(&mut self, function: &str) {
        self.function = (function != "<unknown function>").then(|| self.store(function));
    }

    pub(super) fn set_location(&mut self, file: &str, line: u32, column: u32) {
        self.location = (!file.starts_with("<unknown")).then(|| (self.store(file), line, column));
    }

    /// Follows the argument that has the place. The caller's is only the function that the remark is in.
    pub(super) fn set_related(&mut self, file: &str, line: u32, column: u32) {
        if self.arguments.last().is_some_and(|(key, _)| self.slice(key) != "Caller") {
            self.related = Some((self.store(file), line, column));
        }
    }

    pub(super) fn set_message(&mut self, message: &str) {
        self.message = self.store(message);
    }

    pub(super) fn push_argument(&mut self, key: &str, value: &str) {
        let pair = (self.store(key), self.store(value));
        self.arguments.push(pair);
    }

    /// LLVM's arguments are the fragments of the message. MLIR's are fields, and none is a plain `String`.
    pub(super) fn compose_message(&mut self) {
        if self.argument("String").is_none() {
            let mut fields: Vec<_> = self.arguments().map(|(key, value)| format!("{key}={value}")).collect();
            fields.sort();
            return self.set_message(&fields.join(", "));
        }
        let start = self.text.len() as u32;
        for (_, value) in &self.arguments {
            self.text.extend_from_within(value.start as usize..value.end as usize);
        }
        self.message = start..self.text.len() as u32;
    }
}

/// One line: `FILE:LINE:COLUMN: KIND PASS in FUNCTION: MESSAGE`, less what the record lacks.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(self.kind.map_or("remark", Kind::name))?;
        if let Some(pass) = self.pass() {
            write!(f, " {pass}")?;
        }
        if let Some(function) = self.function() {
            write!(f, " in {}", readable(function))?;
        }
        write!(f, ": {}", self.readable_message())?;
        self.hotness.map_or(Ok(()), |hotness| write!(f, " (hotness: {hotness})"))
    }
}
