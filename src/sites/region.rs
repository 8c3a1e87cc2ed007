//! Places in a project's own source files.

use std::cmp::Ordering;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use crate::outline::{Language, Position, SourceFile, SourceFunction, SourceLoop, SourceToken};
use crate::project::Tree;
use crate::remarks::Location;

/// Some tokens of a file: a function, a loop, a line, or the one token of a call.
#[derive(Clone)]
pub struct Region {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Region {
    pub fn at(file: &Arc<SourceFile>, at: Position) -> Option<Self> {
        file.token_at(at).map(|token| Self { file: Arc::clone(file), range: token..token + 1 })
    }

    pub fn with(&self, range: Range<usize>) -> Self {
        Self { file: Arc::clone(&self.file), range }
    }

    pub fn tokens(&self) -> &[SourceToken] {
        &self.file.tokens[self.range.clone()]
    }

    pub fn start(&self) -> Position {
        self.file.tokens[self.range.start].at
    }

    pub fn location(&self) -> Location<'_> {
        Location { file: &self.file.path, line: self.start().line, column: self.start().column }
    }

    pub fn last_token(&self) -> Self {
        self.with(self.range.end - 1..self.range.end)
    }

    pub fn line(&self) -> Self {
        self.with(self.file.tokens_on(self.start().line))
    }

    /// A call, as far as its closing parenthesis. The compiler may have placed it at the start of a path.
    pub fn with_arguments(&self) -> Self {
        let open = self.file.tokens[self.range.start..].iter().take(8).find(|token| &*token.text == "(");
        self.with(self.range.start..open.map_or(self.range.end, |open| open.end + 1).min(self.file.tokens.len()))
    }

    /// A function that a macro defines is the line that uses the macro.
    pub fn function(&self) -> Self {
        self.written_function().map_or_else(|| self.line(), |function| self.with(function.tokens.clone()))
    }

    pub fn written_function(&self) -> Option<&SourceFunction> {
        self.file.function_at(self.range.start).map(|index| &self.file.functions[index])
    }

    pub fn is_named_by_macro(&self) -> bool {
        self.written_function().is_some_and(SourceFunction::is_named_by_macro)
    }

    pub fn is_generic(&self) -> bool {
        self.written_function().is_some_and(|function| function.is_generic)
    }

    /// The loops that start inside it.
    pub fn loops(&self) -> &[SourceLoop] {
        &self.file.loops[self.file.loops_in(&self.range)]
    }

    pub fn is_innermost_loop(&self) -> bool {
        self.loops().len() <= 1
    }

    /// The bounds, in a sorted map, of the regions that start inside it.
    pub fn starts(&self) -> Range<Self> {
        self.with(self.range.start..0)..self.with(self.range.end..0)
    }

    pub fn function_name(&self) -> String {
        self.written_function().map_or_else(|| self.line().excerpt(), |function| function.name.clone())
    }

    pub fn excerpt(&self) -> String {
        self.file.excerpt(self.range.clone(), 60)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.range.start < other.range.end && other.range.start < self.range.end
    }

    fn key(&self) -> (&str, usize, usize) {
        (&self.file.path, self.range.start, self.range.end)
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Region {}

impl PartialOrd for Region {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Region {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

/// A project's own files, each read once.
pub struct Sources {
    pub tree: Tree,
    files: Mutex<HashMap<PathBuf, Option<Arc<SourceFile>>>>,
}

impl Sources {
    pub fn new(tree: &Tree) -> Self {
        Self { tree: tree.clone(), files: Mutex::default() }
    }

    /// `None` for a library's file. `path` is absolute.
    pub fn own(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let below = self.tree.own_path(path)?;
        let read = |below: &PathBuf| {
            let text = crate::files::read(&self.tree.root.join(below)).ok()?;
            let language = Language::of(below).unwrap_or(Language::C);
            Some(Arc::new(SourceFile::parse(below.display().to_string(), &text, language)))
        };
        self.files.lock().ok()?.entry(below).or_insert_with_key(read).clone()
    }
}
