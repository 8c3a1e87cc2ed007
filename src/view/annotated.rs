//! Remarks gathered by source line, for the terminal view and the web page.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::files::{self, Canonical, without_bom};
use crate::outline::{Language, SourceFile};
use crate::remarks::decision::{Decision, Explanations};
use crate::remarks::names::Symbol;
use crate::remarks::passes::is_bookkeeping;
use crate::remarks::{Kind, Record};

/// A remark, apart from its file. Copies of it, as from a header in many files, count as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub line: u32,
    pub column: u32,
    pub kind: Option<Kind>,
    pub pass: String,
    pub function: String,
    pub message: String,
    /// Why a loop was missed, from the analyses before it.
    pub reasons: String,
    pub is_miss: bool,
    /// The file and line of a second place that a miss names.
    pub related: Option<(String, u32)>,
}

impl Note {
    pub fn kind_name(&self) -> &'static str {
        self.kind.map_or("remark", Kind::name)
    }
}

#[derive(Default)]
pub struct Annotated {
    /// Each note with its greatest hotness. Remarks with no location are under the empty name.
    files: BTreeMap<String, BTreeMap<Note, Option<u64>>>,
    /// By file, the lines that some note links to.
    linked: BTreeMap<String, BTreeSet<u32>>,
    /// For each spelling of a file and for its real path, the spelling that came first.
    spellings: BTreeMap<String, String>,
    count: usize,
    most: Option<usize>,
    with_bookkeeping: bool,
    explanations: Explanations,
    /// Where to look for sources with relative paths.
    source_folders: Vec<PathBuf>,
}

/// A line to show, with no text if the source was not found.
pub struct SourceLine<'a> {
    pub number: u32,
    pub text: String,
    pub notes: Vec<(&'a Note, Option<u64>)>,
    pub follows_gap: bool,
}

/// Sorts the user's own files first, then libraries' headers, then remarks with no file.
pub fn distance(file: &str) -> (bool, bool) {
    (
        file.is_empty(),
        ["/usr/", "/opt/", "/rustc/"].iter().any(|lead| file.starts_with(lead)) || file.contains("/include/c++/"),
    )
}

impl Annotated {
    pub fn new(source_folders: Vec<PathBuf>, with_bookkeeping: bool, most: Option<usize>) -> Self {
        Self { source_folders, with_bookkeeping, most, ..Self::default() }
    }

    pub fn files(&self) -> Vec<&str> {
        let mut files: Vec<_> = self.files.keys().map(String::as_str).collect();
        files.sort_by_key(|file| distance(file));
        files
    }

    /// Units may spell one header in several ways.
    fn first_spelling(&mut self, file: &str) -> String {
        if !self.spellings.contains_key(file) {
            let real = Path::new(file).canonical().map_or(file.into(), |real| real.display().to_string());
            let first = self.spellings.entry(real).or_insert(file.into()).clone();
            self.spellings.insert(file.into(), first);
        }
        self.spellings[file].clone()
    }

    pub fn add(&mut self, record: &Record) {
        let pass = record.pass().unwrap_or_default();
        let is_routine = || {
            record.kind == Some(Kind::Passed)
                && record.argument("Callee").is_some_and(|callee| Symbol::parse(callee).is_library())
        };
        if self.is_too_large() || !self.with_bookkeeping && (is_bookkeeping(pass) || is_routine()) {
            return;
        }
        let (file, line, column) = record.location().map_or(("", 0, 0), |at| (at.file, at.line, at.column));
        let file = self.first_spelling(file);
        let function = record.function().map(|function| Symbol::parse(function).short()).unwrap_or_default();
        let reasons = self.explanations.follow(record).join("; ");
        let is_miss = Decision::of(record).is_some_and(|decision| !decision.is_made);
        let related =
            record.related().filter(|at| is_miss && at.line > 0).map(|at| (self.first_spelling(at.file), at.line));
        if let Some((file, line)) = &related {
            self.files.entry(file.clone()).or_default();
            self.linked.entry(file.clone()).or_default().insert(*line);
        }
        let note = Note {
            line,
            column,
            kind: record.kind,
            pass: pass.into(),
            function,
            message: record.readable_message(),
            reasons,
            is_miss,
            related,
        };
        let hotness = self.files.entry(file).or_default().entry(note).or_insert_with(|| {
            self.count += 1;
            None
        });
        *hotness = record.hotness.max(*hotness);
    }

    /// If so, later remarks were left out.
    pub fn is_too_large(&self) -> bool {
        self.most.is_some_and(|most| self.count > most)
    }

    pub fn notes_in(&self, file: &str) -> impl Iterator<Item = (&Note, Option<u64>)> {
        self.files.get(file).into_iter().flatten().map(|(note, hotness)| (note, *hotness))
    }

    /// For each pass, its number of notes of each [`Kind`].
    pub fn by_pass(&self) -> BTreeMap<&str, [usize; 4]> {
        let mut counts = BTreeMap::<_, [usize; 4]>::new();
        self.files
            .values()
            .flat_map(BTreeMap::keys)
            .for_each(|note| counts.entry(&*note.pass).or_default()[note.kind.unwrap_or(Kind::Analysis) as usize] += 1);
        counts
    }

    pub fn outline(&self, file: &str) -> Option<SourceFile> {
        let text = files::read(&self.source_path(file)?).ok()?;
        Some(SourceFile::parse(file.into(), &text, Language::of(Path::new(file))?))
    }

    pub fn source_path(&self, file: &str) -> Option<PathBuf> {
        self.source_folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file())
    }

    /// The lines within `context` of a note, and whether the source was found.
    pub fn rows(&self, file: &str, context: u32) -> (Vec<SourceLine<'_>>, bool) {
        let source = self.source_path(file).and_then(|path| std::fs::read(path).ok());
        let lines: Vec<&[u8]> = source.iter().flat_map(|bytes| without_bom(bytes).lines()).collect();
        let mut rows: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        let mut unlisted = 1;
        for (note, hotness) in self.files.get(file).into_iter().flatten() {
            let last = note.line.saturating_add(context).min(lines.len() as u32);
            (note.line.saturating_sub(context).max(unlisted)..=last)
                .for_each(|number| _ = rows.entry(number).or_default());
            unlisted = unlisted.max(last + 1);
            rows.entry(note.line).or_default().push((note, *hotness));
        }
        self.linked.get(file).into_iter().flatten().for_each(|&line| _ = rows.entry(line).or_default());
        let mut previous = None;
        let row = |(number, notes): (u32, _)| SourceLine {
            number,
            text: lines
                .get((number as usize).wrapping_sub(1))
                .map(|line| line.to_str_lossy().replace('\t', "    "))
                .unwrap_or_default(),
            notes,
            follows_gap: previous.replace(number).is_some_and(|previous| previous + 1 < number),
        };
        (rows.into_iter().map(row).collect(), source.is_some())
    }
}
