//! The source with its remarks, as one self-contained web page.

use std::collections::BTreeMap;

use askama::Template;

use super::annotated::{Annotated, Note, SourceLine};

const CONTEXT: u32 = 40;
const MISSES_SHOWN: usize = 25;

struct Miss<'a> {
    file: &'a str,
    /// The file's number, for linking to the line.
    section: usize,
    note: &'a Note,
    hotness: Option<u64>,
}

struct FileSection<'a> {
    file: &'a str,
    rows: Vec<SourceLine<'a>>,
    found: bool,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    passes: BTreeMap<&'a str, [usize; 4]>,
    misses: Vec<Miss<'a>>,
    has_hotness: bool,
    sections: Vec<FileSection<'a>>,
}

pub fn render(annotated: &Annotated) -> askama::Result<String> {
    let section = |file| {
        let (rows, found) = annotated.rows(file, CONTEXT);
        FileSection { file, rows, found }
    };
    let sections: Vec<_> = annotated.files().into_iter().map(section).collect();
    let miss = |(file, note, hotness)| Miss {
        file,
        section: sections.iter().position(|section| section.file == file).unwrap_or(0),
        note,
        hotness,
    };
    let misses: Vec<_> = annotated.misses(MISSES_SHOWN).into_iter().map(miss).collect();
    Page {
        passes: annotated.by_pass(),
        has_hotness: misses.iter().any(|miss| miss.hotness.is_some()),
        misses,
        sections,
    }
    .render()
}
