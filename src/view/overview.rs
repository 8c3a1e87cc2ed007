//! Where to look first: the lines with missed optimizations in order of importance, and an index of functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::advice::advice;
use super::annotated::{Annotated, Note, distance};
use crate::outline::{Position, SourceFile};
use crate::remarks::passes::{INLINE, VECTORIZE};

/// One line of source, with the most telling of its misses.
pub struct MissedSite<'a> {
    pub file: &'a str,
    pub note: &'a Note,
    /// How many more misses the line has.
    pub others: usize,
    pub hotness: Option<u64>,
    /// How many loops it is written in.
    pub depth: usize,
    pub advice: Option<&'static str>,
}

pub struct IndexedFunction {
    pub name: String,
    /// Of its first miss.
    pub line: u32,
    pub sites: usize,
}

pub struct Overview<'a> {
    /// Hottest first; with no profile, the most deeply nested.
    pub sites: Vec<MissedSite<'a>>,
    /// By file, the functions that have misses.
    pub functions: BTreeMap<&'a str, Vec<IndexedFunction>>,
}

fn pass_rank(note: &Note) -> (bool, bool) {
    (note.pass != VECTORIZE, note.pass != INLINE)
}

impl<'a> Overview<'a> {
    pub fn of(annotated: &'a Annotated) -> Self {
        let mut overview = Self { sites: Vec::new(), functions: BTreeMap::new() };
        for file in annotated.files() {
            let misses: Vec<_> = annotated.notes_in(file).filter(|(note, _)| note.is_miss).collect();
            let outline = (!misses.is_empty()).then(|| annotated.outline(file)).flatten();
            for line in misses.chunk_by(|a, b| a.0.line == b.0.line) {
                overview.add(file, line, outline.as_ref());
            }
        }
        overview.sites.sort_by_key(|site| {
            (Reverse(site.hotness), distance(site.file), Reverse(site.depth), pass_rank(site.note))
        });
        overview
    }

    fn add(&mut self, file: &'a str, misses: &[(&'a Note, Option<u64>)], outline: Option<&SourceFile>) {
        let advice_for = |note: &Note| advice(&format!("{} {}", note.message, note.reasons));
        let best = misses
            .iter()
            .min_by_key(|(note, hotness)| (Reverse(*hotness), pass_rank(note), advice_for(note).is_none()));
        let Some(&(note, hotness)) = best else { return };
        let place = outline
            .and_then(|source| Some((source, source.token_at(Position { line: note.line, column: note.column })?)));
        let depth = place.map_or(0, |(source, token)| source.loops_around(token).count());
        self.sites.push(MissedSite { file, note, others: misses.len() - 1, hotness, depth, advice: advice_for(note) });
        let written_in = place.and_then(|(source, token)| Some(&source.functions[source.function_at(token)?].name));
        let (name, known) = (written_in.unwrap_or(&note.function), self.functions.entry(file).or_default());
        match known.last_mut().filter(|last| last.name == *name) {
            Some(last) => last.sites += 1,
            None => known.push(IndexedFunction { name: name.clone(), line: note.line, sites: 1 }),
        }
    }
}
