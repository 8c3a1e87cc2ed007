//! Configuration as data. `remarklit.toml` and `lit.cfg.py` both become these types.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::features::Features;
use crate::os::{self, Environment};
use crate::shell::Dialect;
use crate::suite::script::substitution::Substitution;

/// What the command line tells configuration.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Request {
    pub parameters: BTreeMap<String, String>,
    pub extra_path: Vec<PathBuf>,
    pub config_prefix: String,
    pub diagnostic_level: String,
    pub order: String,
    pub gtest_sharding: bool,
    /// Whether other runs have the rest of the tests.
    pub is_shard: bool,
    pub no_execute: bool,
    pub update_tests: bool,
    pub per_test_coverage: bool,
    pub retries: Option<usize>,
    /// Whether Python may save compiled modules beside their sources.
    pub writes_bytecode: bool,
    #[serde(skip)]
    pub build_dir: Option<PathBuf>,
    #[serde(skip)]
    pub llvm_bindir: Option<PathBuf>,
    /// A folder that lasts as long as the run.
    #[serde(skip)]
    pub scratch: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(pub String);

/// Where a suite's configuration came from, which sets its defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flavour {
    #[default]
    Unconfigured,
    Toml,
    Python,
}

#[derive(Debug)]
pub struct Suite {
    /// The real path of the folder that holds its configuration, which no other suite has.
    pub home: PathBuf,
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub flavour: Flavour,
    /// The interpreter that read its configuration.
    pub python: Option<PathBuf>,
    pub config: Arc<Config>,
}

impl Suite {
    pub fn is_native(&self) -> bool {
        self.flavour != Flavour::Python
    }
}

/// How the tests in a folder are recognized.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    HasRunLine,
    Suffixes(Vec<String>),
    /// The suite's Python test format lists them.
    Python,
    /// Only files named on the command line.
    Standalone,
}

/// The settings of one folder.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub listing: Listing,
    pub excludes: BTreeSet<String>,
    pub substitutions: Vec<Arc<Substitution>>,
    /// How many further rounds of substitution may follow the first.
    pub recursion_limit: Option<usize>,
    pub environment: Environment,
    pub features: Features,
    pub limit_to_features: Vec<String>,
    pub requires: Vec<String>,
    pub unsupported: bool,
    pub timeout: Option<Duration>,
    pub retries: Option<usize>,
    pub pipefail: bool,
    pub real_shell: bool,
    /// Which lit's rules its RUN lines follow.
    pub dialect: Dialect,
    /// The folder of the `lit` package.
    pub lit_package: Option<PathBuf>,
    pub per_test_coverage: bool,
    pub preamble: Vec<String>,
    pub parallelism_group: Option<String>,
    pub warm_tools: Vec<String>,
    pub fails_on_lint: bool,
    /// The number by which the Python process knows this configuration.
    pub python_id: Option<usize>,
}

/// A test in a format that only lit can run.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Foreign {
    /// Runs the test, and writes its results to `results` as JSON.
    pub command: Vec<String>,
    pub results: PathBuf,
}

/// A test's place among those that were discovered, which are in order of name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(pub usize);

#[derive(Clone, Debug)]
pub struct Test {
    pub id: TestId,
    /// `suite :: path`.
    pub name: String,
    pub suite: Arc<Suite>,
    pub path_in_suite: PathBuf,
    pub config: Arc<Config>,
    pub parallelism_group: Option<String>,
    pub foreign: Option<Foreign>,
}

impl Test {
    pub fn new(suite: &Arc<Suite>, path_in_suite: PathBuf, config: &Arc<Config>) -> Self {
        let name = format!("{} :: {}", suite.name, os::with_slashes(&path_in_suite));
        let parallelism_group = config.parallelism_group.clone();
        Self {
            id: TestId::default(),
            name,
            suite: Arc::clone(suite),
            path_in_suite,
            config: Arc::clone(config),
            parallelism_group,
            foreign: None,
        }
    }

    /// A test in a native suite at `/suite`, which need not exist.
    #[cfg(any(test, fuzzing))]
    pub fn example(path_in_suite: &str) -> Self {
        let (config, root) =
            (Arc::new(Config { recursion_limit: Some(3), ..Config::default() }), PathBuf::from("/suite"));
        let (home, source_root, exec_root) = (root.clone(), root.clone(), root);
        let suite =
            Suite { home, name: "suite".into(), source_root, exec_root, flavour: Flavour::Toml, python: None, config };
        let suite = Arc::new(suite);
        Self::new(&suite, path_in_suite.into(), &suite.config)
    }

    pub fn source(&self) -> PathBuf {
        self.suite.source_root.join(&self.path_in_suite)
    }

    /// The folder that the test's commands start in.
    pub fn exec_folder(&self) -> PathBuf {
        let mut folder = self.suite.exec_root.join(&self.path_in_suite);
        folder.pop();
        folder
    }

    /// Whether a file is one of the test's `%t` files.
    pub fn owns_output(&self, file: &Path) -> bool {
        let own = [self.path_in_suite.file_name().unwrap_or_default().as_encoded_bytes(), b".tmp"].concat();
        let in_tree = file.strip_prefix(&self.suite.source_root).unwrap_or(file);
        in_tree.iter().skip_while(|part| *part != "Output").any(|part| part.as_encoded_bytes().starts_with(&own))
    }

    /// Whether it is one of the tests of a tool, going by its name or that of a folder it is in.
    pub fn is_test_of(&self, tool: &str) -> bool {
        let own = self.path_in_suite.with_extension("");
        !self.suite.is_native() && own.iter().chain(self.suite.source_root.file_name()).any(|part| part == tool)
    }

    /// The path in the suite, as the name shows it.
    pub fn relative_name(&self) -> &str {
        &self.name[self.suite.name.len() + " :: ".len()..]
    }
}
