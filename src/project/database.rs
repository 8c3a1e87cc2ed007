//! `compile_commands.json`: how a build compiles each of its C and C++ files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::arguments::CompileCommand;
use super::model::Tree;
use crate::files::{self, Canonical, normalized, without_bom};
use crate::git;
use crate::outline::Language;

pub const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct DatabaseEntry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The commands that make code from C or C++, each once.
pub fn read(path: &Path) -> Result<Vec<CompileCommand>> {
    let text = files::read(path).with_context(|| path.display().to_string())?;
    let entries: Vec<DatabaseEntry> = serde_json::from_str(&String::from_utf8_lossy(without_bom(&text)))
        .map_err(|error| anyhow::anyhow!("{}:{}: {error}", path.display(), error.line()))?;
    let home = std::path::absolute(path)?.with_file_name("");
    let (mut commands, mut seen) = (Vec::new(), foldhash::HashSet::default());
    for DatabaseEntry { directory, file, arguments, command } in entries {
        let (folder, named) =
            (normalized(&home.join(directory)), || format!("{}: the entry for {}", path.display(), file.display()));
        let Some(words) = arguments.or_else(|| crate::os::split_command(command.as_ref()?)) else {
            bail!("{} has no arguments, and no command that can be split", named());
        };
        if Language::of(&file) == Some(Language::C) {
            let command = CompileCommand::new(folder, &file, words).with_context(named)?;
            commands
                .extend(command.map(CompileCommand::with_real_folders).filter(|command| seen.insert(command.clone())));
        }
    }
    ensure!(!commands.is_empty(), "{} compiles no C or C++ file", path.display());
    Ok(commands)
}

/// The root is that of the sources' repository, or else the folder that holds them and their headers.
pub fn tree(database: &Path, commands: &[CompileCommand]) -> Tree {
    let build = database.canonical().unwrap_or_default().with_file_name("");
    let real = |path: &Path| path.canonical().unwrap_or_else(|_| path.into());
    let mut sources: Vec<PathBuf> = commands.iter().map(|command| real(&command.file).with_file_name("")).collect();
    // What the build generates or fetches says nothing of where the project is.
    if sources.iter().any(|source| !source.starts_with(&build)) {
        sources.retain(|source| !source.starts_with(&build));
    }
    let holds = |folders: &[PathBuf]| {
        let mut above = folders[0].ancestors();
        above.find(|above| folders.iter().all(|folder| folder.starts_with(above))).unwrap_or(&folders[0]).to_owned()
    };
    let common = holds(&sources);
    let root = git::root(&common).unwrap_or_else(|| {
        let is_beside = |folder: &PathBuf| {
            common.parent().is_some_and(|parent| parent.components().count() > 2 && folder.starts_with(parent))
        };
        let headers = commands.iter().flat_map(|command| command.folders_after("-I")).map(|folder| real(&folder));
        holds(&headers.chain([build]).filter(is_beside).chain([common.clone()]).collect::<Vec<_>>())
    });
    let mut foreign: Vec<_> =
        commands.iter().flat_map(|command| command.folders_after("-isystem")).map(|folder| real(&folder)).collect();
    foreign.retain(|folder| !sources.iter().any(|source| source.starts_with(folder)));
    foreign.sort();
    foreign.dedup();
    Tree { root, foreign }
}
