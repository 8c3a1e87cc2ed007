//! Guards: comments such as `// remarklit: vectorized width>=4`, which state what the code beside them must become.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use regex::Regex;
use walkdir::WalkDir;

use crate::check::remark::with_filter;
use crate::files::{self, Canonical, walk_failure};
use crate::outline::{Comment, Language, SourceFile, SourceToken};
use crate::remarks::names::readable;
use crate::remarks::passes::{INLINE, SLP, VECTORIZE};
use crate::remarks::{Kind, Record};
use crate::sites::{Build, CallCopy, FunctionSites, INDIRECT, LineCopy, LoopCopy, Region, Sources, callee_word};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed regex is valid")
}

/// Also takes the likely slips, so that they fail. One that is quoted in backticks is only an example.
static GUARD: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?is)(?:^[/*!]*\s*(remark-?lit\s*(?::|\s(?:vectori[sz]ed|inlined)\b).*?)|^[^`]*?\b(remarklit\s*:\s*(?:vectori|inlin).*?))\s*(?:\*/)?\s*$",
    )
});
static CALLEE_TERM: LazyLock<Regex> = LazyLock::new(|| regex(r#"\bCallee[!=~]+(?:"[^"]*"|'[^']*'|\{\{.*?\}\}|\S+)"#));

pub struct Guard {
    pub file: Arc<SourceFile>,
    pub path: PathBuf,
    pub line: u32,
    /// From the word `remarklit` on.
    pub text: String,
}

/// The guards in the project's own files below `folders`, whether or not anything compiles them.
pub fn find(folders: &[PathBuf], language: Language, sources: &Sources) -> Result<Vec<Guard>> {
    let mut paths = Vec::new();
    for folder in folders {
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !entry.file_name().as_encoded_bytes().starts_with(b".")
                    && sources.tree.own_path(entry.path()).is_some()
        };
        for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && Language::of(entry.path()) == Some(language) => {
                    paths.push(entry.path().canonical()?)
                }
                Err(error)
                    if error.loop_ancestor().is_none() && !error.path().is_some_and(|path| path.is_symlink()) =>
                {
                    return Err(anyhow!(walk_failure(&error)));
                }
                _ => {}
            }
        }
    }
    paths.sort();
    paths.dedup();
    let mut guards = Vec::new();
    for path in paths {
        let text = files::read(&path).with_context(|| path.display().to_string())?;
        let Some(file) = text.to_ascii_lowercase().contains_str("remark").then(|| sources.own(&path)).flatten() else {
            continue;
        };
        let guard = |Comment { text, line }: &Comment| {
            let text = GUARD
                .captures(text)?
                .iter()
                .skip(1)
                .flatten()
                .next()?
                .as_str()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            Some(Guard { file: Arc::clone(&file), path: path.clone(), line: *line, text })
        };
        guards.extend(file.comments.iter().filter_map(guard));
    }
    Ok(guards)
}

impl Guard {
    /// The error has a line for each copy that breaks the guard, or says why it cannot be checked.
    pub fn check(&self, build: &Build) -> Result<(), Vec<String>> {
        let statement = self.text.strip_prefix("remarklit:").unwrap_or_default().trim_start();
        let (verb, terms) = statement.split_once(' ').unwrap_or((statement, ""));
        if !matches!(verb, "vectorized" | "inlined") {
            return Err(vec!["a guard is `remarklit: vectorized` or `remarklit: inlined`, and then any terms".into()]);
        }
        let line = self.code().ok_or_else(|| vec!["no code follows this guard".into()])?;
        let function = build.functions.get(&line.last_token().function());
        let function = function
            .or_else(|| build.functions.get(&line.function()))
            .ok_or_else(|| vec![why_no_code(&line).into()])?;
        let failures =
            if verb == "inlined" { inlined(&line, function, terms) } else { vectorized(&line, function, terms) };
        let mut failures = failures.unwrap_or_else(|cause| vec![cause]);
        failures.sort();
        failures.dedup();
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }

    pub fn is_in(&self, function: &Region) -> bool {
        self.code().is_some_and(|line| line.overlaps(function))
    }

    /// Its own line, or else the next that has code.
    fn code(&self) -> Option<Region> {
        let first = self.file.tokens_on(self.line).start;
        (first < self.file.tokens.len())
            .then(|| Region { file: Arc::clone(&self.file), range: first..first + 1 }.line())
    }
}

fn why_no_code(line: &Region) -> &'static str {
    let is_macro = |[name, mark]: &[SourceToken; 2]| name.is_word() && &*mark.text == "!" && &*name.text != "if";
    if Language::of(Path::new(&line.file.path)) == Some(Language::Rust) && line.tokens().array_windows().any(is_macro) {
        "the build has no code for this line; rustc counts a macro's code where the macro is defined, so guard it there"
    } else {
        "the build has no code for this line; it is not compiled, not used or instantiated, or optimized away"
    }
}

/// Which of the records the terms take.
fn meet(terms: &str, records: &[Record]) -> Result<Vec<bool>, String> {
    if terms.is_empty() {
        return Ok(vec![true; records.len()]);
    }
    with_filter(&[terms.into()], |matches| records.iter().map(matches).collect())
}

fn vectorized(line: &Region, function: &FunctionSites, terms: &str) -> Result<Vec<String>, String> {
    let heads_line = |site: &Region| {
        let written = site.loops().iter().find(|found| found.tokens == site.range);
        line.range.contains(&site.range.start)
            || written.is_some_and(|found| line.overlaps(&site.with(found.header.clone())))
    };
    let loops: Vec<_> = function.loops.iter().filter(|(site, _)| heads_line(site)).collect();
    // Of loops that nest on one line, only the inner can be vectorized.
    let innermost = loops.iter().filter(|(site, _)| {
        !loops.iter().any(|(inner, _)| site.range.start < inner.range.start && site.overlaps(inner))
    });
    let (mut copies, mut regions) = (Vec::new(), Vec::new());
    for (site, of_loop) in innermost {
        copies.extend(of_loop.iter().map(|copy| loop_copy(copy)));
        regions.push((*site, &of_loop[..]));
    }
    regions.extend(regions.is_empty().then_some((line, &[][..])));
    // Where a loop was unrolled, or there is none, its arithmetic must be packed.
    for (region, of_loop) in regions {
        let lines = function.lines.iter().filter(|(other, _)| other.overlaps(region)).flat_map(|(_, copies)| copies);
        let has_loop = |line: &LineCopy| {
            of_loop.iter().any(|copy| {
                Arc::ptr_eq(&copy.host, &line.host) || (copy.is_by_vectorizer && copy.host.symbol.is_empty())
            })
        };
        let is_header = |other: &LineCopy| other.site != *region && only_counts_steps(&other.site);
        copies.extend(
            lines.filter(|line| line.has_arithmetic && !has_loop(line) && !is_header(line)).map(|copy| line_copy(copy)),
        );
    }
    if copies.is_empty() {
        let has_code = function.lines.keys().any(|known| known.overlaps(line));
        return Err(if has_code { "no loop or arithmetic is left of this line" } else { why_no_code(line) }.into());
    }
    let (records, descriptions): (Vec<_>, Vec<_>) = copies.into_iter().unzip();
    let scalar = records.iter().zip(&descriptions).filter(|(record, _)| record.kind == Some(Kind::Missed));
    let scalar: Vec<_> = scalar.map(|(_, description)| description.clone()).collect();
    if !scalar.is_empty() {
        return Ok(scalar);
    }
    let unmet = meet(terms, &records)?.into_iter().zip(descriptions).filter(|(is_met, _)| !is_met);
    Ok(unmet.map(|(_, description)| format!("{description}, which is not {terms}")).collect())
}

/// Rust works out the header of a `for` once, unless it has a closure.
fn only_counts_steps(line: &Region) -> bool {
    let words: Vec<_> = line.tokens().iter().map(|token| &*token.text).collect();
    matches!(words[..], ["for", .., "{"]) && words.contains(&"in") && !words.contains(&"|")
}

/// What a copy became, as a remark and in words.
fn loop_copy(copy: &LoopCopy) -> (Record, String) {
    let stated = copy.remark.iter().flat_map(|remark| remark.arguments()).map(|(key, value)| (key, value.to_owned()));
    let arguments: Vec<_> = copy
        .width
        .map(|width| ("VectorizationFactor", width.to_string()))
        .into_iter()
        .chain(stated.filter(|(key, _)| *key != "VectorizationFactor"))
        .collect();
    let kind = if copy.width.is_some() { Kind::Passed } else { Kind::Missed };
    let outcome = match (copy.width, &copy.reason) {
        (Some(width), _) => format!("has width {width}"),
        (None, Some(reason)) => format!("is not vectorized: {reason}"),
        (None, None) => "is not vectorized".into(),
    };
    let record = Record::stated(kind, VECTORIZE, "Vectorized", &copy.host.symbol, copy.site.location(), &arguments);
    (record, format!("the copy in {} {outcome}", copy.description()))
}

fn line_copy(copy: &LineCopy) -> (Record, String) {
    let arguments = copy.width.map(|width| ("VectorizationFactor", width.to_string()));
    let kind = if copy.width.is_some() { Kind::Passed } else { Kind::Missed };
    let outcome = copy.width.map_or("is scalar".into(), |width| format!("has width {width}"));
    let record =
        Record::stated(kind, SLP, "VectorizedList", &copy.host.symbol, copy.site.location(), arguments.as_slice());
    (record, format!("line {} in {} {outcome}", copy.site.start().line, copy.host.description()))
}

fn call_record(call: &CallCopy, callee: &str) -> Record {
    let named = [("Callee", callee.into()), ("Caller", call.host.symbol.clone())];
    Record::stated(Kind::Passed, INLINE, "Inlined", &call.host.symbol, call.site.location(), &named)
}

/// A callee is named in full, or without its scopes, as the guarded line may spell it. To leave one out takes its
/// full name, since the other spelling always differs.
fn chosen(terms: &str, calls: &[&CallCopy]) -> Result<Vec<bool>, String> {
    if terms.contains("Callee!") {
        return meet(terms, &calls.iter().map(|call| call_record(call, &call.callee)).collect::<Vec<_>>());
    }
    let spellings = |call: &&CallCopy| [call_record(call, &call.callee), call_record(call, &callee_word(&call.callee))];
    let is_met = meet(terms, &calls.iter().flat_map(spellings).collect::<Vec<_>>())?;
    Ok(is_met.chunks(2).map(|either| either.contains(&true)).collect())
}

fn inlined(line: &Region, function: &FunctionSites, terms: &str) -> Result<Vec<String>, String> {
    let sites = function.calls.iter().filter(|((place, _), _)| place.overlaps(line));
    let mut calls: Vec<&CallCopy> = Vec::new();
    for (_, site) in sites {
        // The code and the remarks can each tell of one inlined call, and the remark says more.
        let has_remark = site.copies.iter().any(|copy| copy.is_inlined && copy.remark.is_some());
        calls.extend(
            site.copies
                .iter()
                .filter(|copy| !copy.is_implicit && (!copy.is_inlined || copy.remark.is_some() || !has_remark)),
        );
    }
    if calls.is_empty() {
        let has_code = function.lines.keys().any(|known| known.overlaps(line));
        return Err(if has_code { "this line makes no call" } else { why_no_code(line) }.into());
    }
    let record = |call: &&CallCopy| {
        call.remark.clone().filter(|_| call.is_inlined).unwrap_or_else(|| call_record(call, &call.callee))
    };
    // A term on the callee chooses among the line's calls. An indirect call may be to any.
    let choice: Vec<_> = CALLEE_TERM.find_iter(terms).map(|term| term.as_str()).collect();
    let mut is_chosen = chosen(&choice.join(" "), &calls)?.into_iter();
    calls.retain(|call| is_chosen.next() == Some(true) || call.callee == INDIRECT);
    let terms = CALLEE_TERM.replace_all(terms, "");
    let terms = terms.trim();
    let describe = |call: &CallCopy, outcome: String| match &*call.callee {
        INDIRECT => format!("the copy in {} makes an indirect call", call.host.description()),
        callee => format!(
            "'{}' {outcome}, in {}{}",
            readable(callee),
            call.host.description(),
            call.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
        ),
    };
    if calls.is_empty() {
        return Err(format!("no call on this line has {}", choice.join(" ")));
    }
    if calls.iter().any(|call| !call.is_inlined) {
        return Ok(calls
            .iter()
            .filter(|call| !call.is_inlined)
            .map(|call| describe(call, "is not inlined".into()))
            .collect());
    }
    let unmet = meet(terms, &calls.iter().map(record).collect::<Vec<_>>())?
        .into_iter()
        .zip(calls)
        .filter(|(is_met, _)| !is_met);
    Ok(unmet.map(|(_, call)| describe(call, format!("is inlined, but not with {terms}"))).collect())
}
