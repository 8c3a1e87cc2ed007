//! The source with its remarks, as one self-contained web page.

use std::collections::BTreeMap;

use askama::Template;
use foldhash::HashMap;

use super::annotated::{Annotated, SourceLine};
use super::overview::{IndexedFunction, MissedSite, Overview};
use crate::remarks::paths::file_name;

const CONTEXT: u32 = 40;
const SITES_SHOWN: usize = 25;

struct FileSection<'a> {
    file: &'a str,
    rows: Vec<SourceLine<'a>>,
    found: bool,
    functions: Vec<IndexedFunction>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    passes: BTreeMap<&'a str, [usize; 4]>,
    sites: Vec<MissedSite<'a>>,
    has_hotness: bool,
    sections: Vec<FileSection<'a>>,
    numbers: HashMap<&'a str, usize>,
}

impl Page<'_> {
    fn anchor(&self, file: &str, line: &u32) -> String {
        format!("f{}-{line}", self.numbers.get(file).unwrap_or(&0))
    }

    fn label(&self, file: &str, line: &u32) -> String {
        format!("{}:{line}", file_name(file))
    }
}

pub fn render(annotated: &Annotated) -> askama::Result<String> {
    let Overview { mut sites, mut functions } = Overview::of(annotated);
    sites.truncate(SITES_SHOWN);
    let section = |file| {
        let (rows, found) = annotated.rows(file, CONTEXT);
        FileSection { file, rows, found, functions: functions.remove(file).unwrap_or_default() }
    };
    let sections = annotated.files().into_iter().map(section).collect();
    let (numbers, has_hotness) =
        (annotated.files().into_iter().zip(0..).collect(), sites.iter().any(|site| site.hotness.is_some()));
    Page { passes: annotated.by_pass(), sites, has_hotness, sections, numbers }.render()
}
