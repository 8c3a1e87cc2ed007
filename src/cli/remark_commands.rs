//! `show` and `report`: the commands that show remarks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::inputs::Inputs;
use super::outputs::{refuse_input, refuse_like_input, save};
use crate::view::annotated::Annotated;
use crate::view::listing::{self, Counts, Grouping};
use crate::view::{page, source_view};
use crate::{limits, remarks, terminal};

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
        let most = limits::PAGE_REMARKS;
        let mut annotated = Annotated::new(source_folders, self.all, self.html.is_some().then_some(most));
        self.inputs.read_with_own_loops(&mut |record| annotated.add(record))?;
        ensure!(
            !annotated.is_too_large(),
            "a page holds up to {most} distinct remarks; narrow it, as with --where missed or --where file=NAME"
        );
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
