//! What compiling a project gives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::files::{Canonical, normalized};

/// Which remarks are wanted. Writing all of them makes a compiler slower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The code as it ships, with as many of `Gate`'s remarks as that build gives.
    Code,
    /// Those of the inliner and the vectorizers.
    Gate,
    AllPasses,
}

/// Is given each unit, on any thread, while its files last.
pub type Digest<'d, T> = &'d (dyn Fn(&Compiled) -> anyhow::Result<T> + Sync);

/// By crate, the names of functions that are to get code though nothing in the build uses them.
pub type Unused = BTreeMap<String, BTreeSet<String>>;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "For a Cargo.toml")]
pub struct CargoOptions {
    /// Features to turn on, separated by commas
    #[arg(long, short = 'F', value_name = "LIST")]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Build only this member of the workspace. Give it again for more
    #[arg(long, short, value_name = "NAME")]
    pub package: Vec<String>,
    /// Leave out this member of the workspace
    #[arg(long, value_name = "NAME", conflicts_with = "package")]
    pub exclude: Vec<String>,
    /// Build the examples too, for the generic code that they instantiate
    #[arg(long)]
    pub examples: bool,
    /// Build the benchmarks too, for the same reason
    #[arg(long)]
    pub benches: bool,
    /// The profile that ships [default: release]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

/// Where a project's own sources are.
#[derive(Clone, Debug)]
pub struct Tree {
    pub root: PathBuf,
    /// Folders below the root that hold other people's code.
    pub foreign: Vec<PathBuf>,
}

impl Tree {
    /// The path below the root, if the file is one of the project's own. `path` is absolute.
    pub fn own_path(&self, path: &Path) -> Option<PathBuf> {
        let below = |path: PathBuf| {
            let is_foreign = self.foreign.iter().any(|folder| path.starts_with(folder));
            Some(path.strip_prefix(&self.root).ok().filter(|_| !is_foreign)?.to_owned())
        };
        let below = path.canonical().ok().and_then(below).or_else(|| below(normalized(path)))?;
        (!Self::is_fetched(&below)).then(|| crate::os::with_slashes(below).into())
    }

    /// Whether a path is in a folder that a build system fetches dependencies into.
    pub fn is_fetched(path: &Path) -> bool {
        path.iter().any(|part| ["_deps", "subprojects", "vcpkg_installed", ".cargo"].iter().any(|name| part == *name))
    }
}

/// One translation unit, or one codegen unit of a crate, compiled.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// Its source file below the root, or its crate's name.
    pub name: String,
    /// The folder that the compiler ran in.
    pub folder: PathBuf,
    /// The compiler's name, its major version and its target.
    pub compiler: String,
    /// The options that choose a processor.
    pub target_options: String,
    /// Optimized LLVM IR, or for gcc a dump of GIMPLE.
    pub code: PathBuf,
    pub is_gimple: bool,
    pub remarks: Vec<PathBuf>,
    /// rustc optimizes a crate's codegen units against each other, and makes no remarks while it does.
    pub lacks_remarks: bool,
    /// Whether it is of a crate whose functions other crates can inline.
    pub is_rust_library: bool,
    /// Whether it is of a crate's example or benchmark.
    pub is_example: bool,
    /// If there are any, it does not ship, and has only these functions and what they call.
    pub unused: BTreeSet<String>,
    /// An option that keeps it from being optimized, such as `-O0`.
    pub handicap: Option<String>,
    /// Whether its real build leaves calls between files to the linker to inline.
    pub uses_lto: bool,
    /// The files that it read.
    pub dependencies: Vec<PathBuf>,
}
