//! Builds a Cargo workspace as it ships, in a folder of our own where its dependencies stay built.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::codegen_units::{self, Rustc};
use super::model::{CargoOptions, Depth, Digest, Tree, Unused};
use super::rustc_wrapper::{Layout, PLAN_VARIABLE, Plan, WRAPPER_NAME};
use crate::files::Canonical;
use crate::os;
use crate::programs::output_of;

pub const FILE_NAME: &str = "Cargo.toml";
const LOCK_FILE: &str = "Cargo.lock";
/// In the cache: the unused functions that were wanted last.
const WANTED_FILE: &str = "wanted.json";

#[derive(Deserialize)]
struct CargoMetadata {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    manifest_path: PathBuf,
    dependencies: Vec<PackageDependency>,
    targets: Vec<CargoTarget>,
}

#[derive(Deserialize)]
struct PackageDependency {
    name: String,
    path: Option<PathBuf>,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct CargoTarget {
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

pub struct Workspace {
    manifest: PathBuf,
    metadata: CargoMetadata,
    options: CargoOptions,
    /// Where it is built. Every revision of one workspace shares this.
    pub cache: PathBuf,
    has_built: AtomicBool,
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    // The folder decides which `.cargo/config.toml` and which toolchain apply.
    command.current_dir(folder).stdin(Stdio::null());
    command
}

impl Workspace {
    pub fn open(manifest: &Path, options: &CargoOptions) -> Result<Self> {
        let manifest = manifest.canonical().with_context(|| manifest.display().to_string())?;
        let mut query = cargo(&manifest.with_file_name(""));
        query.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(&manifest);
        let metadata: CargoMetadata = serde_json::from_slice(&output_of(&mut query)?)?;
        for name in options.package.iter().chain(&options.exclude) {
            let is_member = metadata.packages.iter().any(|package| package.name == *name);
            ensure!(is_member, "the workspace of {} has no package '{name}'", manifest.display());
        }
        let name = foldhash::quality::FixedState::default().hash_one(&metadata.workspace_root);
        let cache = os::cache_folder().unwrap_or_else(std::env::temp_dir).join(format!("remarklit/cargo/{name:016x}"));
        Ok(Self { manifest, metadata, options: options.clone(), cache, has_built: false.into() })
    }

    /// The same workspace in another copy of its sources.
    pub fn moved(&self, from: &Path, to: &Path) -> Result<Self> {
        let manifest = to.join(self.manifest.strip_prefix(from)?);
        Ok(Self { cache: self.cache.clone(), has_built: true.into(), ..Self::open(&manifest, &self.options)? })
    }

    pub fn tree(&self) -> Tree {
        let root = self.metadata.workspace_root.clone();
        Tree { foreign: vec![self.metadata.target_directory.clone(), root.join("vendor")], root }
    }

    fn is_root(&self) -> bool {
        self.manifest.parent() == Some(&self.metadata.workspace_root)
    }

    fn chosen_packages(&self) -> impl Iterator<Item = &Package> {
        let CargoOptions { package: named, exclude, .. } = &self.options;
        self.metadata.packages.iter().filter(|package| match named.is_empty() {
            true => (self.is_root() || package.manifest_path == self.manifest) && !exclude.contains(&package.name),
            false => named.contains(&package.name),
        })
    }

    /// The folders of the packages that are built.
    pub fn package_folders(&self) -> Vec<PathBuf> {
        self.chosen_packages().map(|package| package.manifest_path.with_file_name("")).collect()
    }

    /// Which unused functions are wanted is known only from the build that ships. It is seldom different from the
    /// last time, so those are built beside it.
    pub fn compile<T: Send>(&self, depth: Depth, scratch: &Path, digest: Digest<T>) -> Result<Vec<T>> {
        let wanted_last = || serde_json::from_slice(&fs::read(self.cache.join(WANTED_FILE)).ok()?).ok();
        let (layout, unused) = match depth {
            Depth::Code => (Layout::Shipped, wanted_last().unwrap_or_default()),
            Depth::Gate | Depth::AllPasses => (Layout::Whole, Unused::new()),
        };
        self.build(depth, Some(layout), unused, scratch, digest)
    }

    pub fn compile_unused<T: Send>(&self, unused: &Unused, scratch: &Path, digest: Digest<T>) -> Result<Vec<T>> {
        fs::write(self.cache.join(WANTED_FILE), serde_json::to_vec(unused)?)?;
        if unused.is_empty() { Ok(Vec::new()) } else { self.build(Depth::Gate, None, unused.clone(), scratch, digest) }
    }

    fn build<T: Send>(
        &self,
        depth: Depth,
        layout: Option<Layout>,
        unused: Unused,
        scratch: &Path,
        digest: Digest<T>,
    ) -> Result<Vec<T>> {
        fs::create_dir_all(&self.cache).with_context(|| format!("cannot make {}", self.cache.display()))?;
        let lock = File::create(self.cache.join("lock"))?;
        lock.lock()?;
        let (output, root) = (tempfile::tempdir_in(scratch)?, &self.metadata.workspace_root);
        let shadow = self.make_shadow().context("cannot link the workspace into the folder that it is built in")?;
        let wrapper = os::link_program(&std::env::current_exe()?, &self.cache, WRAPPER_NAME)?;
        let command = |verb: &str| {
            let mut command = cargo(root);
            command
                .arg(verb)
                .arg("--manifest-path")
                .arg(shadow.join(self.manifest.strip_prefix(root).unwrap_or(Path::new(FILE_NAME))));
            command.arg("--target-dir").arg(self.cache.join("target")).args(["--profile", self.profile()]);
            command.env("CARGO_BUILD_BUILD_DIR", self.cache.join("target"));
            // The second displaces a launcher. Were it empty, Cargo would not keep what it asks rustc about itself.
            command.env("RUSTC_WORKSPACE_WRAPPER", &wrapper).env("RUSTC_WRAPPER", &wrapper);
            command
        };
        // Cargo goes by times, and our own crates must be compiled whatever those say.
        let own = self
            .metadata
            .packages
            .iter()
            .flat_map(|package| ["--package".into(), format!("{}@{}", package.name, package.version)]);
        let (cleaned, rustc) = rayon::join(|| output_of(command("clean").arg("--quiet").args(own)), || Rustc::of(root));
        let rustc = cleaned.and(rustc)?;
        let mut build = command("build");
        self.choose_targets(&mut build);
        let passes: &[_] =
            if depth == Depth::AllPasses { &["all"] } else { &["inline", "loop-vectorize", "slp-vectorizer"] };
        let passes = passes.iter().map(|pass| pass.to_string()).collect();
        let has_parallel_front_end = layout == Some(Layout::Whole) && rustc.minor_version >= 100;
        let plan =
            Plan { output: output.path().into(), passes, uses: self.uses(), layout, unused, has_parallel_front_end };
        let plan_file = self.cache.join("plan.json");
        fs::write(&plan_file, serde_json::to_vec(&plan)?)?;
        build.env(PLAN_VARIABLE, plan_file).env("CARGO_INCREMENTAL", "0");
        // Cargo draws its own progress bar, and prints the compiler's errors. Its warnings are wanted only once.
        let failure = || {
            let advice =
                if self.chosen_packages().count() > 1 { "; --package or --exclude leaves a member out" } else { "" };
            format!("{} does not compile{advice}", self.manifest.display())
        };
        if self.has_built.swap(true, Ordering::Relaxed) {
            output_of(&mut build).with_context(failure)?;
        } else {
            ensure!(build.stdout(Stdio::null()).status().context("cannot run cargo")?.success(), failure());
        }
        let mut units = codegen_units::read_all(output.path(), &rustc, &shadow)?;
        ensure!(
            !units.is_empty(),
            "the profile '{}' of {} optimizes no crate",
            self.profile(),
            self.manifest.display()
        );
        units
            .iter_mut()
            .for_each(|unit| unit.is_example = unit.dependencies.first().is_some_and(|root| self.is_example(root)));
        units.par_iter().map(digest).collect()
    }

    /// `root` is the real path of a crate's first file.
    fn is_example(&self, root: &Path) -> bool {
        let targets = self.metadata.packages.iter().flat_map(|package| &package.targets);
        let mut examples = targets.filter(|target| target.kind == ["example"] || target.kind == ["bench"]);
        examples.any(|target| target.src_path.canonical().is_ok_and(|path| path == root))
    }

    fn profile(&self) -> &str {
        self.options.profile.as_deref().unwrap_or("release")
    }

    fn choose_targets(&self, build: &mut Command) {
        let CargoOptions { features, all_features, no_default_features, package, exclude, examples, benches, .. } =
            &self.options;
        build.args(features.iter().flat_map(|list| ["--features", list]));
        build
            .args(all_features.then_some("--all-features"))
            .args(no_default_features.then_some("--no-default-features"));
        build.args(package.iter().flat_map(|name| ["--package", name]));
        if package.is_empty() && self.is_root() && self.metadata.packages.len() > 1 {
            build.arg("--workspace").args(exclude.iter().flat_map(|name| ["--exclude", name]));
        }
        if *examples || *benches {
            let mut kinds = self.chosen_packages().flat_map(|package| &package.targets).flat_map(|target| &target.kind);
            build.arg("--bins").args(kinds.any(|kind| kind.ends_with("lib")).then_some("--lib"));
            build.args(examples.then_some("--examples")).args(benches.then_some("--benches"));
        }
        build.args((!std::io::IsTerminal::is_terminal(&std::io::stderr())).then_some("--quiet"));
    }

    /// For each use of a package's library by another crate of the build, the features that the use needs.
    fn uses(&self) -> Vec<(String, Vec<String>)> {
        let has_further_targets = self.options.examples || self.options.benches;
        let (mut uses, mut pending) = (Vec::new(), Vec::new());
        for package in self.chosen_packages() {
            let programs = package.targets.iter().filter(|target| target.kind == ["bin"]);
            uses.extend(programs.map(|program| (package.name.clone(), program.required_features.clone())));
            uses.extend(has_further_targets.then(|| (package.name.clone(), Vec::new())));
            pending.push(package);
        }
        while let Some(package) = pending.pop() {
            let built =
                package.dependencies.iter().filter(|used| has_further_targets || used.kind.as_deref() != Some("dev"));
            for used in built.map(|used| (used.name.clone(), Vec::new())) {
                if !uses.contains(&used) {
                    pending.extend(self.metadata.packages.iter().find(|member| member.name == used.0));
                    uses.push(used);
                }
            }
        }
        uses
    }

    /// Links to the workspace's files, around a lock file of our own, so that Cargo never writes the user's.
    fn make_shadow(&self) -> Result<PathBuf> {
        let (top, root) = (self.cache.join("sources"), &self.metadata.workspace_root);
        // Dependencies outside the workspace are named by paths that climb out of it.
        let dependencies = self.metadata.packages.iter().flat_map(|package| &package.dependencies);
        let outside: Vec<_> = dependencies
            .filter_map(|dependency| dependency.path.as_ref())
            .filter(|path| !path.starts_with(root))
            .collect();
        let base = root.ancestors().find(|above| outside.iter().all(|path| path.starts_with(above))).unwrap_or(root);
        let shadow = top.join(root.strip_prefix(base)?);
        let own_lock = fs::read(root.join(LOCK_FILE)).or_else(|_| fs::read(shadow.join(LOCK_FILE)));
        _ = fs::remove_dir_all(&top);
        fs::create_dir_all(&shadow)?;
        own_lock.map_or(Ok(()), |lock| fs::write(shadow.join(LOCK_FILE), lock))?;
        for folder in root.ancestors().take_while(|above| above.starts_with(base)) {
            for entry in fs::read_dir(folder)? {
                let path = entry?.path();
                let link = top.join(path.strip_prefix(base)?);
                if link.symlink_metadata().is_err() {
                    os::link(&path, &link)?;
                }
            }
        }
        Ok(shadow)
    }
}
