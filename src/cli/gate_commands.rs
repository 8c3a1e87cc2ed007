//! `diff`, `baseline` and `guard`: the commands that fail a build that lost an optimization.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use foldhash::HashSet;

use super::inputs::{Inputs, scratch_folder};
use super::outputs::{refuse_input, save};
use crate::gate::baseline::Baseline;
use crate::gate::by_count::{self, Counts, Decisions, UnitReader};
use crate::gate::by_site::{self, Guarded, GuardedFunction};
use crate::gate::{Changes, guards, output};
use crate::project::{CargoOptions, Project, Revision, is_project};
use crate::report::{self, github};
use crate::sites::{Build, ProjectSites, Region, Rules, Sources};
use crate::{files, remarks, terminal};

fn warn_of_unjudged_loops(build: &Build) {
    // Of two versions that `cfg` chooses between, one has no code.
    let compiled: HashSet<_> =
        build.functions.keys().map(|function| (&function.file.path, function.function_name())).collect();
    let is_unjudged = |function: &&Region| {
        function.is_generic()
            && !function.loops().is_empty()
            && !compiled.contains(&(&function.file.path, function.function_name()))
    };
    let unjudged: Vec<_> = build.uncompiled.iter().filter(is_unjudged).collect();
    if let Some(largest) = unjudged.iter().max_by_key(|function| function.range.len()) {
        eprintln!(
            "not guarded: the build has no code for {} of the functions with loops, such as '{}' in {}. \
             Generic code needs a user, such as an example that --examples builds",
            unjudged.len(),
            largest.function_name(),
            largest.file.path
        );
    }
}

/// Says what was compared, since a pass prints nothing else.
fn compare_sites(old: &Guarded, mut new: ProjectSites, sources: &Sources) -> Result<Changes> {
    let total = |count: fn(&GuardedFunction) -> usize| old.functions.iter().map(count).sum();
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    eprintln!(
        "guarded: {}, {}, and the calls and work in the loops of {}",
        counted(total(|function| function.loops.len()), "vectorized loop"),
        counted(total(|function| function.packed_lines.len()), "packed line"),
        counted(old.functions.len(), "function")
    );
    new.rules = old.rules;
    new.judge(|build| by_site::compare(old, build, sources), |changes| !changes.lost.is_empty())
}

/// Other passes have no sites to follow, so with them a project is compared by its remarks.
fn baseline_of(inputs: &Inputs, has_all_passes: bool) -> Result<Baseline> {
    let Some(project) = inputs.project()?.filter(|_| !has_all_passes) else {
        return Ok(Baseline::Counts(Counts::Build { decisions: inputs.decisions(has_all_passes)?, has_all_passes }));
    };
    let sources = Sources::new(&project.tree);
    let sites = ProjectSites::compile(&project, &sources, scratch_folder()?, &|_| !inputs.queries.is_empty())?;
    let build = sites.build();
    warn_of_unjudged_loops(&build);
    inputs.filtered(|select| Baseline::Sites(Guarded::of(&build, select)))
}

#[derive(Args)]
pub struct BaselineOptions {
    #[command(flatten)]
    inputs: Inputs,
    /// Write to FILE in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Guard the remarks of every pass, not just inlining and vectorization
    #[arg(long)]
    all_passes: bool,
}

impl BaselineOptions {
    pub fn run(&self) -> Result<u8> {
        self.output.iter().try_for_each(|output| self.inputs.refuse_as_output(output))?;
        let baseline = baseline_of(&self.inputs, self.all_passes)?;
        ensure!(!baseline.is_empty(), "no call was inlined and no loop vectorized; for other passes, add --all-passes");
        match &self.output {
            Some(path) => save(path, &baseline.write())?,
            None => terminal::print(&baseline.write()),
        }
        Ok(0)
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(Args)]
#[command(allow_missing_positional = true)]
#[command(after_help = "Exit status: 0 if nothing was lost, 1 if something was, 2 if the two cannot be compared.")]
pub struct DiffOptions {
    /// A baseline file, or the earlier project or its remarks
    #[arg(required_unless_present = "against")]
    old: Option<PathBuf>,
    /// The later project, as a compile_commands.json or a Cargo.toml, or its remarks
    #[arg(required = true)]
    new: PathBuf,
    /// Compare the project with this git revision of itself, in place of OLD
    #[arg(long, value_name = "REV", conflicts_with_all = ["old", "all_passes"])]
    against: Option<String>,
    /// Guard only what matches in the earlier build, such as 'function=kernel'. Give it again to guard more
    #[arg(long = "where", value_name = "TERMS")]
    queries: Vec<String>,
    /// Compare the remarks of every pass, not just inlining and vectorization
    #[arg(long)]
    all_passes: bool,
    /// List the gains too
    #[arg(long)]
    gains: bool,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,
    /// The same as --format=json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl DiffOptions {
    pub fn run(&self) -> Result<u8> {
        let new = self.inputs(&self.new, &[]);
        let project = new.project()?;
        let mut changes = match (&self.old, &self.against) {
            (Some(old), _) => self.compare(old, &new, project.as_ref())?,
            (_, revision) => {
                let project = project.as_ref().context("--against takes a compile_commands.json or a Cargo.toml")?;
                self.compare_with_revision(revision.as_deref().unwrap_or_default(), project)?
            }
        };
        project.iter().for_each(|project| changes.locate_in(&project.tree.root));
        let format = if self.json { DiffFormat::Json } else { self.format };
        terminal::print(&match format {
            DiffFormat::Text => output::text(&changes, self.gains),
            DiffFormat::Markdown => output::markdown(&changes, self.gains),
            DiffFormat::Json => output::json(&changes)?,
            DiffFormat::Sarif => output::sarif(&changes)?,
        });
        // GitHub reads both streams, and the other may be going to a file.
        if github::is_active() {
            eprint!("{}", github::losses(&changes));
        }
        Ok(u8::from(!changes.lost.is_empty()))
    }

    fn inputs(&self, path: &Path, queries: &[String]) -> Inputs {
        Inputs { paths: vec![path.into()], queries: queries.into(), cargo: self.cargo.clone() }
    }

    fn compare(&self, path: &Path, new: &Inputs, project: Option<&Project>) -> Result<Changes> {
        ensure!(path != "-" || self.new != Path::new("-"), "only one side can be standard input");
        // With remarks on both sides, the new ones are read meanwhile.
        let is_build = path.is_dir() || (path.is_file() && !is_project(path) && !starts_as_baseline(path));
        let read_ahead = || (is_build && project.is_none()).then(|| new.decisions(self.all_passes));
        let (old, ahead) = rayon::join(|| self.old_side(path, project.is_some()), read_ahead);
        let old = old?;
        let is_blank = old.is_empty() && !matches!(&old, Baseline::Counts(counts) if counts.has_decisions());
        ensure!(!is_blank, "{}: no decision on a loop or a call, so there is nothing to guard", path.display());
        match (old, project) {
            (Baseline::Sites(old), Some(project)) => {
                let sources = Sources::new(&project.tree);
                compare_sites(
                    &old,
                    ProjectSites::compile(project, &sources, scratch_folder()?, &|_| old.has_all_calls)?,
                    &sources,
                )
            }
            (Baseline::Sites(_), None) => bail!(
                "{} was made from a project; compare it with a compile_commands.json or a Cargo.toml",
                path.display()
            ),
            (Baseline::Counts(old), _) => {
                let decisions = ahead.unwrap_or_else(|| new.decisions(old.has_all_passes()))?;
                if project.is_none() {
                    by_count::refuse_stale(&old, &decisions, &self.new)?;
                }
                by_count::compare(&old, &decisions)
            }
        }
    }

    fn old_side(&self, path: &Path, is_new_a_project: bool) -> Result<Baseline> {
        let (inputs, name, has_all_passes) =
            (self.inputs(path, &self.queries), path.display().to_string(), self.all_passes);
        let counts = |decisions| Baseline::Counts(Counts::Build { decisions, has_all_passes });
        let is_stream = path == "-" || (path.exists() && !path.is_file() && !path.is_dir());
        if !is_stream && !starts_as_baseline(path) {
            return if is_new_a_project {
                baseline_of(&inputs, has_all_passes)
            } else {
                inputs.decisions(has_all_passes).map(counts)
            };
        }
        ensure!(self.queries.is_empty(), "--where cannot narrow {name}; give it to `remarklit baseline`");
        let mut input: Box<dyn Read> = if path == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(std::fs::File::open(path).context(name.clone())?)
        };
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).context(name.clone())?;
        let mut whole = head.as_slice().chain(input);
        if remarks::is_baseline(&head) {
            let bytes = files::read_all(&mut whole).context(name.clone())?;
            return Ok(Baseline::read(&name, &String::from_utf8_lossy(&bytes))?);
        }
        let mut reader = UnitReader::new(String::new(), path.into(), has_all_passes);
        remarks::read_stream(&name, None, &mut whole, &mut |record| reader.add(record))?;
        Ok(counts(Decisions::new(vec![reader])))
    }

    fn compare_with_revision(&self, name: &str, project: &Project) -> Result<Changes> {
        let scratch = scratch_folder()?;
        let revision = Revision::check_out(project, name, scratch.path())?;
        let sources = Sources::new(&project.tree);
        let is_wanted = |_: &Region| !self.queries.is_empty();
        let new = ProjectSites::compile(project, &sources, scratch_folder()?, &is_wanted)?;
        let read_by: Vec<_> = new.units.iter().map(|sites| &sites.unit.dependencies[..]).collect();
        let (earlier, is_same) = revision.project(project, &read_by)?;
        let earlier_sources = Sources::new(&earlier.tree);
        let differing = ProjectSites::compile(&earlier, &earlier_sources, scratch_folder()?, &is_wanted);
        let differing = differing.with_context(|| format!("at {name}"))?.units;
        differing.iter().try_for_each(|sites| revision.refuse_mixed(&sites.unit.dependencies))?;
        let same = new.units.iter().zip(is_same).filter(|(_, is_same)| *is_same).map(|(unit, _)| unit);
        let old = Build::new(&same.chain(&differing).collect::<Vec<_>>(), Rules::Current);
        warn_of_unjudged_loops(&old);
        let old = self.inputs(&self.new, &self.queries).filtered(|select| Guarded::of(&old, select))?;
        ensure!(!old.is_empty(), "at {name}, no call was inlined and no loop vectorized, so there is nothing to guard");
        compare_sites(&old, new, &sources)
    }
}

const HEAD_BYTES: u64 = 64;

fn starts_as_baseline(path: &Path) -> bool {
    let mut head = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && remarks::is_baseline(&head)
}

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if every guard holds, 1 if one fails, 2 if there is none or the project does not compile."
)]
pub struct GuardOptions {
    /// A compile_commands.json or a Cargo.toml
    project: PathBuf,
    /// Show only the guards that fail
    #[arg(short, long)]
    succinct: bool,
    /// Write JUnit XML to FILE
    #[arg(long, value_name = "FILE")]
    xunit_xml_output: Option<PathBuf>,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl GuardOptions {
    pub fn run(&self) -> Result<u8> {
        ensure!(is_project(&self.project), "{} is not a compile_commands.json or a Cargo.toml", self.project.display());
        let mut project = Project::open(&self.project, &self.cargo)?;
        let sources = Sources::new(&project.tree);
        let mut guards = guards::find(&project.source_folders(), project.language(), &sources)?;
        let guarded_files: Vec<_> = guards.iter().map(|guard| guard.path.clone()).collect();
        self.xunit_xml_output
            .iter()
            .try_for_each(|output| refuse_input(output, guarded_files.iter().chain([&self.project])))?;
        project.keep_readers_of(&guarded_files)?;
        let home = project.cmake_home();
        let none_below = |folder: &Path| {
            format!("no guards below {}; write `// remarklit: vectorized` above a loop", folder.display())
        };
        ensure!(!guards.is_empty(), none_below(home.as_ref().unwrap_or(&project.tree.root)));
        let is_guarded = |function: &Region| guards.iter().any(|guard| guard.is_in(function));
        let sites = ProjectSites::compile(&project, &sources, scratch_folder()?, &is_guarded)?;
        if let Some(home) = &home {
            let read: HashSet<_> = sites.units.iter().flat_map(|sites| &sites.unit.dependencies).collect();
            guards.retain(|guard| guard.path.starts_with(home) || read.contains(&guard.path));
            ensure!(!guards.is_empty(), none_below(home));
        }
        let check = |build: &Build| Vec::from_iter(guards.iter().map(|guard| (guard, guard.check(build))));
        let has_failure = |verdicts: &Vec<(_, Result<_, _>)>| verdicts.iter().any(|(_, verdict)| verdict.is_err());
        let verdicts = sites.judge(check, has_failure)?;
        terminal::print(&report::guards::text(&verdicts, !self.succinct));
        if let Some(path) = &self.xunit_xml_output {
            save(path, &report::guards::junit(&verdicts)?)?;
        }
        Ok(u8::from(has_failure(&verdicts)))
    }
}
