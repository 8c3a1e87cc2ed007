//! An earlier git revision of a project, checked out into a folder of our own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::arguments::CompileCommand;
use super::cmake::CmakeBuild;
use super::database;
use super::model::Tree;
use super::open::{BuildSystem, Project};
use crate::files::Canonical;
use crate::git;
use crate::os;
use crate::outline::Language;
use crate::programs::output_of;
use crate::terminal::shown_path;

pub struct Revision {
    name: String,
    /// The work tree's root, and the copy's.
    repository: PathBuf,
    copy: PathBuf,
    /// Below the root: the files that differ between the revision and the work tree.
    changed: BTreeSet<PathBuf>,
}

fn is_cmake_file(path: &Path) -> bool {
    path.ends_with("CMakeLists.txt") || path.extension().is_some_and(|ending| ending == "cmake")
}

/// Whether no build system takes flags from a file.
fn is_source_or_document(path: &Path) -> bool {
    const DOCUMENTS: [&str; 8] = ["md", "rst", "adoc", "html", "pdf", "png", "jpg", "svg"];
    const NOTICES: [&str; 8] = ["README", "LICENSE", "COPYING", "NOTICE", "AUTHORS", "CHANGE", "NEWS", ".gitignore"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Language::of(path) == Some(Language::C)
        || path.extension().is_some_and(|ending| DOCUMENTS.iter().any(|known| ending == *known))
        || NOTICES.iter().any(|lead| name.starts_with(lead))
}

impl Revision {
    /// Uses an index of its own, so the repository's index and work tree are left alone.
    pub fn check_out(project: &Project, name: &str, scratch: &Path) -> Result<Self> {
        let repository = git::root(&project.tree.root)
            .with_context(|| format!("{} is not in a git repository", project.tree.root.display()))?;
        let copy = scratch.canonical()?.join("revision");
        let git = || git::command(&repository);
        let commit = git::commit(&repository, name)?;
        let index = scratch.join("index");
        output_of(git().env("GIT_INDEX_FILE", &index).args(["read-tree", &commit]))?;
        output_of(git().env("GIT_INDEX_FILE", &index).args([
            "checkout-index",
            "--all",
            &format!("--prefix={}/", copy.display()),
        ]))?;
        let changed = git::changed_files(&repository, &commit)?;
        let revision = Self { name: name.into(), repository, copy, changed };
        revision.link_submodules(&revision.copy)?;
        Ok(revision)
    }

    /// git checks a submodule out as an empty folder, and has no other empty ones.
    fn link_submodules(&self, folder: &Path) -> Result<()> {
        let folders =
            walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
        for empty in folders
            .filter(|entry| fs::read_dir(entry.path()).is_ok_and(|mut inside| inside.next().is_none()))
            .collect::<Vec<_>>()
        {
            let below = empty.path().strip_prefix(&self.copy)?;
            ensure!(
                !self.changed.contains(below),
                "the submodule {} differs from {}; compare with a baseline instead",
                below.display(),
                self.name
            );
            fs::remove_dir(empty.path())?;
            os::link(&self.repository.join(below), empty.path())?;
        }
        Ok(())
    }

    /// The project as it was, with only the units that must be compiled again. `read_by` has the files that each of
    /// today's units read. Also says which of today's units were the same then.
    pub fn project(&self, now: &Project, read_by: &[&[PathBuf]]) -> Result<(Project, Vec<bool>)> {
        let moved = |path: &PathBuf| self.moved(path);
        let tree = Tree { root: moved(&now.tree.root), foreign: now.tree.foreign.iter().map(moved).collect() };
        let (system, is_same) = match &now.system {
            BuildSystem::Cargo(workspace) => {
                (BuildSystem::Cargo(workspace.moved(&self.repository, &self.copy)?.into()), vec![false; read_by.len()])
            }
            BuildSystem::Database(commands) => {
                let mut earlier = self.earlier_commands(now, commands, read_by)?;
                // A header that CMake generates is not in git, and may differ all the same.
                let read: BTreeSet<_> =
                    read_by.iter().copied().flatten().filter(|read| read.starts_with(&self.repository)).collect();
                let differing: BTreeSet<_> =
                    read.into_iter().filter(|read| fs::read(read).ok() != fs::read(self.moved(read)).ok()).collect();
                let is_unchanged = |read: &PathBuf| !differing.contains(read);
                let is_same = commands.iter().zip(read_by).map(|(command, read)| {
                    let then = command.moved(&self.repository, &self.copy);
                    let same = earlier.iter().position(|old| *old == then).filter(|_| read.iter().all(is_unchanged));
                    same.map(|index| earlier.remove(index)).is_some()
                });
                let is_same = is_same.collect();
                (BuildSystem::Database(earlier), is_same)
            }
        };
        Ok((Project { path: now.path.clone(), tree, system }, is_same))
    }

    fn moved(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.repository).map_or(path.into(), |below| self.copy.join(below))
    }

    /// An absolute path, as in a generated header, can lead the revision's build to today's source.
    pub fn refuse_mixed(&self, read: &[PathBuf]) -> Result<()> {
        let is_edited = |below: &&Path| {
            self.changed.contains(*below) && self.copy.join(below).symlink_metadata().is_ok_and(|file| file.is_file())
        };
        let generated = |below: &&Path| below.components().any(|part| part.as_os_str() == "CMakeFiles");
        match read
            .iter()
            .filter_map(|file| file.strip_prefix(&self.repository).ok())
            .find(|below| is_edited(below) && !generated(below))
        {
            Some(file) => {
                bail!("the build of {} reads today's {}; compare with a baseline instead", self.name, file.display())
            }
            None => Ok(()),
        }
    }

    fn earlier_commands(
        &self,
        now: &Project,
        commands: &[CompileCommand],
        read_by: &[&[PathBuf]],
    ) -> Result<Vec<CompileCommand>> {
        let edited: Vec<_> = self.changed.iter().filter(|path| self.copy.join(path).exists()).collect();
        let response_files: BTreeSet<_> = commands.iter().flat_map(|command| &command.response_files).collect();
        let cmake = CmakeBuild::around(&now.path);
        let read: BTreeSet<&PathBuf> = read_by.iter().copied().flatten().collect();
        let sets_flags = |path: &&&PathBuf| {
            let file = self.repository.join(path);
            response_files.contains(&file) || (cmake.is_none() && !is_source_or_document(path) && !read.contains(&file))
        };
        if let Some(file) = edited.iter().find(sets_flags) {
            bail!(
                "{} differs from {}, so the flags may too; compare with a baseline instead",
                file.display(),
                self.name
            );
        }
        if let Some(build) = cmake {
            let inputs = build.inputs();
            // CMake's precompiled header names the user's by its absolute path.
            let precompiles =
                commands.iter().flat_map(|command| &command.arguments).any(|word| word.contains("cmake_pch"));
            let is_input = |path: &&PathBuf| is_cmake_file(path) || inputs.contains(&self.repository.join(path));
            if precompiles || edited.iter().any(is_input) || self.generated(now, &read).next().is_some() {
                let scratch = self.copy.with_file_name("");
                let into = Some(self.moved(&build.folder))
                    .filter(|into| *into != build.folder)
                    .unwrap_or_else(|| scratch.join("build"));
                build
                    .configure_copy(&|path| self.moved(path), &into, &scratch)
                    .with_context(|| format!("CMake cannot configure {}", self.name))?;
                self.link_libraries(now, &read)?;
                let in_copy =
                    |file: &Path| file.strip_prefix(&build.folder).map_or(self.moved(file), |below| into.join(below));
                self.refuse_generated(self.generated(now, &read).find(|file| !in_copy(file).exists()))?;
                return database::read(&into.join(database::FILE_NAME));
            }
        }
        self.refuse_generated(self.generated(now, &read).next())?;
        self.link_libraries(now, &read)?;
        let moved: Vec<_> = commands.iter().map(|command| command.moved(&self.repository, &self.copy)).collect();
        moved.iter().try_for_each(|command| fs::create_dir_all(&command.folder))?;
        // A source that has since been renamed or deleted gets the options of the one nearest to it.
        let gone =
            self.changed.iter().filter(|path| !self.repository.join(path).exists()).map(|path| self.copy.join(path));
        let like_neighbour = |file: PathBuf| {
            let is_neighbour = |command: &&CompileCommand| command.file.extension() == file.extension();
            let shared = |command: &&CompileCommand| command.file.iter().zip(&file).take_while(|(a, b)| a == b).count();
            let nearest =
                moved.iter().filter(is_neighbour).max_by_key(|command| (!command.file.exists(), shared(command)))?;
            (!nearest.file.exists() || nearest.file.parent() == file.parent()).then(|| nearest.with_file(&file))
        };
        let gone: Vec<_> = gone.filter_map(like_neighbour).collect();
        Ok(moved.into_iter().filter(|command| command.file.exists()).chain(gone).collect())
    }

    /// The files, of those that today's units read, that the build made. git does not have them.
    fn generated<'p>(&self, now: &Project, read: &BTreeSet<&'p PathBuf>) -> impl Iterator<Item = &'p PathBuf> {
        let build = now.path.canonical().unwrap_or_default().with_file_name("");
        let is_in_build = move |file: &Path| file.starts_with(&build) && !self.repository.starts_with(&build);
        read.iter().copied().filter(move |file| match file.strip_prefix(&self.repository) {
            _ if Tree::is_fetched(file.strip_prefix(&self.repository).unwrap_or(file)) => false,
            Ok(below) => (!self.changed.contains(below) || is_in_build(file)) && !self.copy.join(below).exists(),
            Err(_) => is_in_build(file),
        })
    }

    /// Today's copy must not stand in, since a change to its generator would go unseen.
    fn refuse_generated(&self, file: Option<&PathBuf>) -> Result<()> {
        let Some(file) = file.map(shown_path) else { return Ok(()) };
        bail!("the build generates {file}, so its text at {} is not known; compare with a baseline instead", self.name)
    }

    /// Fetched dependencies are not in git either, and are chosen by the build files.
    fn link_libraries(&self, now: &Project, read: &BTreeSet<&PathBuf>) -> Result<()> {
        for file in read.iter().filter(|file| file.strip_prefix(&now.tree.root).is_ok_and(Tree::is_fetched)) {
            let link = self.moved(file);
            if link.symlink_metadata().is_err() {
                fs::create_dir_all(link.with_file_name(""))?;
                os::link(file, &link)?;
            }
        }
        Ok(())
    }
}
