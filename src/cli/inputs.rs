//! What the remark commands read: remark files, or a project that is compiled for them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use rayon::prelude::*;

use super::outputs::{refuse_input, refuse_like_input};
use crate::check::remark::with_filter;
use crate::gate::by_count::{Decisions, UnitReader};
use crate::project::{CargoOptions, Compiled, Depth, Project, is_project};
use crate::remarks::{self, Record, RemarkFiles};
use crate::sites::{LoopCopy, Sources, find_sites};

#[derive(Args)]
pub struct Inputs {
    /// A compile_commands.json or a Cargo.toml; or remark files, folders of them, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// Keep only what matches, such as 'missed pass=inline Callee=foo'. Give it again to keep more
    #[arg(long = "where", value_name = "TERMS")]
    pub queries: Vec<String>,
    #[command(flatten)]
    pub cargo: CargoOptions,
}

/// A remark file, with its path below the folder that was named.
type NamedFile = (String, PathBuf);

pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("remarklit-").tempdir().context("cannot make a folder to compile into")
}

impl Inputs {
    pub fn project(&self) -> Result<Option<Project>> {
        let Some(path) = self.paths.iter().find(|path| is_project(path)) else { return Ok(None) };
        ensure!(self.paths.len() == 1, "{} is a project, so it must be the only input", path.display());
        Project::open(path, &self.cargo).map(Some)
    }

    /// Runs `read` with the test that `--where` makes, if it was given.
    pub fn filtered<R>(&self, read: impl FnOnce(Option<&mut dyn FnMut(&Record) -> bool>) -> R) -> Result<R> {
        if self.queries.is_empty() {
            return Ok(read(None));
        }
        with_filter(&self.queries, |matches| read(Some(matches))).map_err(|cause| anyhow!("--where: {cause}"))
    }

    pub fn read(&self, visit: &mut dyn FnMut(&Record)) -> Result<()> {
        self.with_files(Depth::AllPasses, false, |files, _| self.read_files(files, &[], &mut |_, record| visit(record)))
    }

    /// For a project, also gives each of its loops the remark that the compiler put in a library, as rustc does.
    pub fn read_with_own_loops(&self, visit: &mut dyn FnMut(&Record)) -> Result<()> {
        self.with_files(Depth::AllPasses, true, |files, loops| {
            self.read_files(files, loops, &mut |_, record| visit(record))
        })
    }

    /// Reads the files side by side, unless `--where` must see them all.
    pub fn decisions(&self, has_all_passes: bool) -> Result<Decisions> {
        self.with_files(if has_all_passes { Depth::AllPasses } else { Depth::Gate }, false, |files, _| {
            let mut readers: Vec<_> =
                files.iter().map(|(name, path)| UnitReader::new(name.clone(), path.clone(), has_all_passes)).collect();
            if self.queries.is_empty() {
                let read = |(reader, (_, path)): (&mut UnitReader, &NamedFile)| {
                    remarks::read_file(path, &mut |record| reader.add(record))
                };
                readers
                    .par_iter_mut()
                    .zip(files)
                    .map(read)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .collect::<Result<(), _>>()?;
            } else {
                self.read_files(files, &[], &mut |number, record| readers[number].add(record))?;
            }
            let decisions = Decisions::new(readers);
            self.require_remarks(!self.queries.is_empty() || decisions.units.iter().any(|unit| !unit.is_empty))?;
            Ok(decisions)
        })
    }

    fn read_files(&self, files: &[NamedFile], more: &[Record], visit: &mut dyn FnMut(usize, &Record)) -> Result<()> {
        self.filtered(|mut matches| {
            let mut found_any = false;
            for (number, (_, file)) in files.iter().enumerate() {
                remarks::read_file(file, &mut |record| {
                    found_any = true;
                    if matches.as_mut().is_none_or(|matches| matches(record)) {
                        visit(number, record);
                    }
                })?;
            }
            more.iter()
                .filter(|record| matches.as_mut().is_none_or(|matches| matches(record)))
                .for_each(|record| visit(0, record));
            self.require_remarks(found_any)
        })?
    }

    /// One file of a build may have no remarks, but all of them having none is a mistake.
    fn require_remarks(&self, found_any: bool) -> Result<()> {
        let names: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        ensure!(
            found_any,
            "{}: no remarks; ask the compiler for them, as with -fsave-optimization-record. \
             A project's file must be named compile_commands.json or Cargo.toml",
            names.join(", ")
        );
        Ok(())
    }

    fn with_files<R>(
        &self,
        depth: Depth,
        with_own_loops: bool,
        read: impl FnOnce(&[NamedFile], &[Record]) -> Result<R>,
    ) -> Result<R> {
        if let Some(project) = self.project()? {
            let (scratch, sources) = (scratch_folder()?, Sources::new(&project.tree));
            let keep = |unit: &Compiled| {
                let loops = if with_own_loops { find_sites(unit, &sources)?.loops } else { Vec::new() };
                let (folder, mut files) = (tempfile::tempdir_in(&scratch)?.keep(), Vec::new());
                for (number, file) in unit.remarks.iter().enumerate() {
                    files.push((unit.name.clone(), folder.join(number.to_string())));
                    std::fs::rename(file, &files[number].1)?;
                }
                Ok((files, Vec::from_iter(loops.iter().filter_map(LoopCopy::remark_from_library))))
            };
            let (files, loops): (Vec<_>, Vec<_>) = project.compile(depth, scratch.path(), &keep)?.into_iter().unzip();
            return read(&files.concat(), &loops.concat());
        }
        let (mut finder, mut files) = (RemarkFiles::default(), Vec::new());
        for path in &self.paths {
            let named = |file: PathBuf| (file.strip_prefix(path).unwrap_or(&file).display().to_string(), file);
            files.extend(finder.at(path)?.into_iter().map(named));
        }
        read(&files, &[])
    }

    pub fn refuse_as_output(&self, output: &Path) -> Result<()> {
        refuse_input(output, &self.paths)?;
        refuse_like_input(output, |head| remarks::has_remarks(head).then_some("remarks"))
    }
}
