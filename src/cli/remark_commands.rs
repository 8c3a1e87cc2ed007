//! `show`, `diff`, `baseline` and `report`: the commands that read remarks.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};

use super::outputs::{refuse_input, refuse_like_input, save};
use crate::check::remark::with_filter;
use crate::gate::compare::compare;
use crate::gate::decisions::Decisions;
use crate::gate::{baseline, output};
use crate::remarks::{self, Record, RemarkFiles};
use crate::terminal;
use crate::view::annotated::Annotated;
use crate::view::listing::{self, Counts, Grouping};
use crate::view::{page, source_view};

#[derive(Args)]
struct Inputs {
    /// Remark files in any format, folders of them, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    paths: Vec<PathBuf>,
    /// Keep only remarks that match, such as 'missed pass=inline Callee=foo'. Give it again to keep more
    #[arg(long = "where", value_name = "TERMS")]
    queries: Vec<String>,
}

impl Inputs {
    fn read(&self, visit: &mut dyn FnMut(&Record)) -> Result<()> {
        self.read_by_file(&mut |_, record| record.into_iter().for_each(&mut *visit))
    }

    /// Calls `visit` with no record as each file starts.
    fn read_by_file(&self, visit: &mut dyn FnMut(&Path, Option<&Record>)) -> Result<()> {
        if self.queries.is_empty() {
            return self.read_all(visit);
        }
        let filtered = with_filter(&self.queries, |matches| {
            self.read_all(&mut |file, record| {
                if record.is_none_or(&mut *matches) {
                    visit(file, record);
                }
            })
        });
        filtered.map_err(|cause| anyhow!("--where: {cause}"))?
    }

    /// Each file, with the path that was named for it.
    fn files(&self) -> Result<Vec<(&Path, PathBuf)>> {
        let (mut finder, mut files) = (RemarkFiles::default(), Vec::new());
        for path in &self.paths {
            files.extend(finder.at(path)?.into_iter().map(|file| (path.as_path(), file)));
        }
        Ok(files)
    }

    /// One file of a build may have no remarks, but all of them having none is a mistake.
    fn read_all(&self, visit: &mut dyn FnMut(&Path, Option<&Record>)) -> Result<()> {
        let mut found_any = false;
        for (path, file) in self.files()? {
            let below = file.strip_prefix(path).unwrap_or(&file);
            visit(below, None);
            remarks::read_file(&file, &mut |record| {
                found_any = true;
                visit(below, Some(record));
            })?;
        }
        let names: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        ensure!(
            found_any,
            "{}: no remarks; ask the compiler for them, as with -fsave-optimization-record",
            names.join(", ")
        );
        Ok(())
    }

    fn refuse_as_output(&self, output: &Path) -> Result<()> {
        refuse_input(output, &self.paths)?;
        refuse_like_input(output, |head| remarks::has_remarks(head).then_some("remarks"))
    }
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    inputs: Inputs,
    /// Print counts in place of remarks
    #[arg(long, visible_alias = "count", value_name = "FIELD", num_args = 0..=1, default_missing_value = "pass")]
    count_by: Option<Grouping>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(&self) -> Result<u8> {
        if let Some(grouping) = self.count_by {
            let mut counts = Counts::new(grouping);
            self.inputs.read(&mut |record| counts.add(record))?;
            terminal::print_with(|out| counts.write(self.json, out));
            return Ok(0);
        }
        let mut read = Ok(());
        terminal::print_with(|out| {
            let mut written = Ok(());
            read = self.inputs.read(&mut |record| {
                if written.is_ok() {
                    written = if self.json {
                        listing::write_json(record, out)
                    } else {
                        out.write_all(format!("{record}\n").as_bytes())
                    };
                }
            });
            written
        });
        read.map(|()| 0)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Args)]
#[command(after_help = "Exit status: 0 if nothing was lost, 1 if something was, 2 if an input is empty or unreadable.")]
pub struct Diff {
    /// The earlier build's remarks, or a baseline file
    old: PathBuf,
    /// The later build's remarks
    new: PathBuf,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,
    /// The same as --format=json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Diff {
    pub fn run(&self) -> Result<u8> {
        ensure!(self.old != Path::new("-") || self.new != Path::new("-"), "only one side can be standard input");
        super::process::start_threads()?;
        let (old, new) = rayon::join(|| baseline_or_build(&self.old), || build(&self.new));
        let (old, new) = (old?, new?);
        ensure!(
            !old.tallies.is_empty(),
            "{}: no passed or missed remarks, so there is nothing to guard",
            self.old.display()
        );
        let changes = compare(&old, &new).map_err(anyhow::Error::msg)?;
        let text = match if self.json { DiffFormat::Json } else { self.format } {
            DiffFormat::Text => output::text(&changes),
            DiffFormat::Json => output::json(&changes)?,
            DiffFormat::Markdown => output::markdown(&changes),
        };
        terminal::print(&text);
        if let Some(example) = changes.gone.first() {
            let gone = changes.gone.len();
            crate::terminal::warn(&format!(
                "guarded functions that the new build has no remark on: {gone}, such as '{example}'"
            ));
        }
        Ok(u8::from(!changes.lost.is_empty()))
    }
}

fn baseline_or_build(path: &Path) -> Result<Decisions> {
    let mut start = Vec::new();
    if path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && remarks::is_baseline(&start)
    {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        return Ok(baseline::read(&path.display().to_string(), &String::from_utf8_lossy(&bytes))?);
    }
    build(path)
}

fn build(path: &Path) -> Result<Decisions> {
    decisions_of(&Inputs { paths: vec![path.into()], queries: Vec::new() })
}

fn decisions_of(inputs: &Inputs) -> Result<Decisions> {
    let mut decisions = Decisions::default();
    inputs.read_by_file(&mut |file, record| match record {
        Some(record) => decisions.add(record),
        None => decisions.start_unit(file.into()),
    })?;
    Ok(decisions.finish())
}

#[derive(Args)]
pub struct Baseline {
    #[command(flatten)]
    inputs: Inputs,
    /// Write to FILE in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Guard every pass, not just inlining and loop vectorization
    #[arg(long)]
    all_passes: bool,
}

impl Baseline {
    pub fn run(&self) -> Result<u8> {
        self.output.iter().try_for_each(|output| self.inputs.refuse_as_output(output))?;
        let text = baseline::write(&decisions_of(&self.inputs)?, self.all_passes);
        ensure!(
            text.lines().any(|line| !line.starts_with('#')),
            "no call was inlined and no loop vectorized; for other passes, add --all-passes"
        );
        match &self.output {
            Some(path) => save(path, &text)?,
            None => terminal::print(&text),
        }
        Ok(0)
    }
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    inputs: Inputs,
    /// Write one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The folder that the compiler ran in, if sources are not found
    #[arg(long, value_name = "DIR")]
    source_dir: Vec<PathBuf>,
    /// Include inlined library calls, instruction counts and the like
    #[arg(long)]
    all: bool,
}

impl Report {
    pub fn run(&self) -> Result<u8> {
        if let Some(page) = &self.html {
            self.inputs.refuse_as_output(page)?;
            refuse_like_input(page, |head| remarks::is_baseline(head).then_some("a baseline"))?;
        }
        // clang writes a path relative to its own folder, or to the nearest folder that holds both.
        let starts: Vec<_> = self
            .inputs
            .paths
            .iter()
            .map(PathBuf::as_path)
            .chain([Path::new(".")])
            .flat_map(std::path::absolute)
            .collect();
        let above = starts.iter().flat_map(|start| start.ancestors().map(Path::to_owned));
        let source_folders = self.source_dir.iter().cloned().chain(above).collect();
        let mut annotated = Annotated::new(source_folders, self.all || !self.inputs.queries.is_empty());
        self.inputs.read(&mut |record| annotated.add(record))?;
        match &self.html {
            Some(path) => {
                refuse_input(path, annotated.files().into_iter().filter_map(|file| annotated.source_path(file)))?;
                save(path, &page::render(&annotated)?)?
            }
            None => terminal::print_with(|out| source_view::write(&annotated, out)),
        }
        Ok(0)
    }
}
