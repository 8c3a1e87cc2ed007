//! A project, of either kind.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::arguments::CompileCommand;
use super::cargo::{self, Workspace};
use super::cmake::CmakeBuild;
use super::compile::{compile_all, dependencies};
use super::database;
use super::model::{CargoOptions, Depth, Digest, Tree, Unused};
use crate::files::Canonical;
use crate::outline::Language;

pub enum BuildSystem {
    Database(Vec<CompileCommand>),
    Cargo(Box<Workspace>),
}

pub struct Project {
    /// The file that describes it.
    pub path: PathBuf,
    pub tree: Tree,
    pub(super) system: BuildSystem,
}

pub fn is_project(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == cargo::FILE_NAME || name.ends_with(database::FILE_NAME)
}

impl Project {
    pub fn open(path: &Path, options: &CargoOptions) -> Result<Self> {
        if path.ends_with(cargo::FILE_NAME) {
            let workspace = Workspace::open(path, options)?;
            return Ok(Self {
                path: path.into(),
                tree: workspace.tree(),
                system: BuildSystem::Cargo(workspace.into()),
            });
        }
        let commands = database::read(path)?;
        CmakeBuild::around(path).map_or(Ok(()), |build| build.refuse_stale())?;
        Ok(Self { path: path.into(), tree: database::tree(path, &commands), system: BuildSystem::Database(commands) })
    }

    pub fn compile<T: Send>(&self, depth: Depth, scratch: &Path, digest: Digest<T>) -> Result<Vec<T>> {
        match &self.system {
            BuildSystem::Database(commands) => compile_all(commands, &self.tree, depth, scratch, digest),
            BuildSystem::Cargo(workspace) => workspace.compile(depth, scratch, digest),
        }
    }

    /// Gives code to Rust functions that the build does not use.
    pub fn compile_unused<T: Send>(&self, unused: &Unused, scratch: &Path, digest: Digest<T>) -> Result<Vec<T>> {
        match &self.system {
            BuildSystem::Database(_) => Ok(Vec::new()),
            BuildSystem::Cargo(workspace) => workspace.compile_unused(unused, scratch, digest),
        }
    }

    pub fn language(&self) -> Language {
        if matches!(self.system, BuildSystem::Cargo(_)) { Language::Rust } else { Language::C }
    }

    /// The folders whose sources it may compile.
    pub fn source_folders(&self) -> Vec<PathBuf> {
        match &self.system {
            BuildSystem::Database(_) => vec![self.tree.root.clone()],
            BuildSystem::Cargo(workspace) => workspace.package_folders(),
        }
    }

    /// Where CMake's project is. A repository may hold others beside it.
    pub fn cmake_home(&self) -> Option<PathBuf> {
        let is_database = matches!(self.system, BuildSystem::Database(_));
        CmakeBuild::around(&self.path).filter(|_| is_database).map(|build| build.home())
    }

    /// Leaves out the C and C++ units that read none of `files`, which are real paths.
    pub fn keep_readers_of(&mut self, files: &[PathBuf]) -> Result<()> {
        let BuildSystem::Database(commands) = &mut self.system else { return Ok(()) };
        let real = |command: &CompileCommand| command.file.canonical().unwrap_or_default();
        let units: Vec<_> = commands.iter().map(real).collect();
        let has_headers = files.iter().any(|file| !units.contains(file));
        let reads = |command: &CompileCommand| {
            Ok(files.contains(&real(command))
                || (has_headers && dependencies(command)?.iter().any(|read| files.contains(read))))
        };
        let mut wanted = commands.par_iter().map(reads).collect::<Result<Vec<_>>>()?.into_iter();
        commands.retain(|_| wanted.next() == Some(true));
        Ok(())
    }
}
