//! The one Python process that evaluates a run's `lit.cfg.py` files. `bridge.py` is its side of the conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::features::Features;
use super::model::{Config, Flavour, Foreign, Listing, LoadError, Request, Suite, Test};
use super::python_search::{HOW_TO_INSTALL, Interpreter, candidates};
use crate::os;
use crate::shell::mask::Masked;
use crate::shell::{Dialect, Executed};
use crate::suite::script::expand::RunLine;
use crate::suite::script::substitution::Substitution;

const BRIDGE: &str = include_str!("bridge.py");

/// A pattern, its replacement, and whether that may refer to groups.
type Rule = (String, String, bool);

#[derive(Deserialize)]
struct Evaluated {
    id: usize,
    name: String,
    source_root: PathBuf,
    exec_root: PathBuf,
    /// `None` when the test format must list the tests itself.
    suffixes: Option<Vec<String>>,
    standalone: bool,
    excludes: BTreeSet<String>,
    substitutions: Vec<Rule>,
    recursion_limit: Option<usize>,
    environment: BTreeMap<String, String>,
    features: BTreeSet<String>,
    limit_to_features: Vec<String>,
    unsupported: bool,
    timeout: f64,
    retries: Option<usize>,
    pipefail: bool,
    real_shell: bool,
    lit_version: u32,
    lit_package: PathBuf,
    per_test_coverage: bool,
    preamble: Vec<String>,
    parallelism_group: Option<String>,
    parallelism_groups: BTreeMap<String, usize>,
    warm_tools: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    path: PathBuf,
    parallelism_group: Option<String>,
    foreign: Option<Foreign>,
}

pub struct Bridge {
    python: PathBuf,
    /// Closing it tells the process to leave, so it is dropped first.
    channel: BufReader<File>,
    _process: Awaited,
    /// Folders mostly share their substitutions, and so can share the compiled regexes.
    rules: HashMap<Rule, Arc<Substitution>>,
    pub parallelism_groups: BTreeMap<String, usize>,
}

impl Bridge {
    pub fn start(config: &Path, llvm_lit: Option<&Path>, request: &Request) -> Result<Self, LoadError> {
        for Interpreter { program: python, lit_script, lit_folder } in candidates(config, llvm_lit) {
            let (ours, theirs) = os::channel().map_err(|error| LoadError(error.to_string()))?;
            let Ok(process) = Command::new(&python).args(["-c", BRIDGE]).stdin(theirs).spawn() else {
                continue;
            };
            let mut bridge = Self {
                python,
                _process: Awaited(process),
                channel: BufReader::new(ours),
                rules: HashMap::default(),
                parallelism_groups: BTreeMap::new(),
            };
            let hello = json!({ "call": "start", "settings": request, "lit_script": lit_script, "lit_folder": lit_folder, "scratch": request.scratch.to_string_lossy(), "source": BRIDGE });
            if bridge.ask(config, &hello).unwrap_or(false) {
                return Ok(bridge);
            }
        }
        Err(LoadError(format!("{}: {HOW_TO_INSTALL}", config.display())))
    }

    /// Python reports the cause of a failure itself, on standard error.
    fn ask<T: DeserializeOwned>(&mut self, subject: &Path, question: &serde_json::Value) -> Result<T, LoadError> {
        let mut answer = String::new();
        let exchange = self
            .channel
            .get_mut()
            .write_all(format!("{question}\n").as_bytes())
            .and_then(|()| self.channel.read_line(&mut answer));
        match exchange {
            Ok(1..) => serde_json::from_str(&answer)
                .map_err(|error| LoadError(format!("{}: a setting has the wrong type: {error}", subject.display()))),
            _ => Err(LoadError(format!("{}: the configuration failed to load", subject.display()))),
        }
    }

    /// Whether the build's `llvm-lit` has a configuration of its own for this one.
    pub fn maps(&mut self, file: &Path) -> bool {
        self.ask(file, &json!({ "call": "maps", "file": file.to_string_lossy() })).unwrap_or(false)
    }

    pub fn suite(&mut self, file: &Path, home: PathBuf) -> Result<Suite, LoadError> {
        let found: Option<Evaluated> = self.ask(file, &json!({ "call": "suite", "file": file.to_string_lossy() }))?;
        let advice = "this suite is configured by a build, and none that has it was found. Name one with --build-dir, or name the test by its path in the build";
        let found = found.ok_or_else(|| LoadError(format!("{}: {advice}", file.display())))?;
        let (name, source_root, exec_root) = (found.name.clone(), found.source_root.clone(), found.exec_root.clone());
        Ok(Suite {
            home,
            name,
            source_root,
            exec_root,
            flavour: Flavour::Python,
            python: Some(self.python.clone()),
            config: Arc::new(self.config(found)),
        })
    }

    pub fn local(&mut self, parent: &Config, file: &Path) -> Result<Config, LoadError> {
        let found =
            self.ask(file, &json!({ "call": "local", "parent": parent.python_id, "file": file.to_string_lossy() }))?;
        Ok(self.config(found))
    }

    /// The tests that the suite's own format finds at a file or in a folder.
    pub fn list(&mut self, suite: &Arc<Suite>, config: &Arc<Config>, path: &Path) -> Result<Vec<Test>, LoadError> {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let listed: Vec<Listed> = self.ask(
            &suite.source_root.join(path),
            &json!({ "call": "tests", "config": config.python_id, "path": parts }),
        )?;
        let test = |Listed { path, parallelism_group, foreign }| Test {
            parallelism_group,
            foreign,
            ..Test::new(suite, path.components().collect(), config)
        };
        Ok(listed.into_iter().map(test).collect())
    }

    /// Gives each failed command to the configuration's `test_updaters`. Returns whether it has any.
    pub fn call_updaters(&mut self, test: &Test, executed: &[Executed], lines: &[&RunLine]) -> Result<bool, LoadError> {
        let failed = executed.iter().filter(|command| !command.status.succeeded()).map(|command| {
            let words: Vec<_> = command.words.iter().map(ToString::to_string).collect();
            json!([words, command.stdout.to_str_lossy(), command.stderr.to_str_lossy(), command.status.code()])
        });
        let question = json!({
            "call": "update",
            "config": test.config.python_id,
            "path": Vec::from_iter(test.path_in_suite.iter().map(|part| part.to_string_lossy())),
            "failed": Vec::from_iter(failed),
            "commands": Vec::from_iter(lines.iter().map(|line| line.command.for_real_shell().to_string())),
        });
        self.ask(&test.source(), &question)
    }

    fn config(&mut self, found: Evaluated) -> Config {
        let search_path = found.environment.get("PATH").into_iter().flat_map(std::env::split_paths);
        let awkward = awkward_folders(search_path.chain([found.source_root, found.exec_root]));
        let substitution = |rule: Rule| {
            let build = |(pattern, replacement, with_groups): &Rule| {
                let replacement = awkward
                    .iter()
                    .rev()
                    .fold(replacement.clone(), |text, (folder, masked)| text.replace(folder, masked));
                Arc::new(Substitution::python(pattern.clone(), replacement, *with_groups))
            };
            Arc::clone(self.rules.entry(rule).or_insert_with_key(build))
        };
        let substitutions = found.substitutions.into_iter().map(substitution).collect();
        self.parallelism_groups.extend(found.parallelism_groups);
        Config {
            listing: if found.standalone {
                Listing::Standalone
            } else {
                found.suffixes.map_or(Listing::Python, Listing::Suffixes)
            },
            excludes: found.excludes,
            substitutions,
            recursion_limit: found.recursion_limit,
            environment: found.environment.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            features: Features { listed: found.features, detector: None },
            limit_to_features: found.limit_to_features,
            unsupported: found.unsupported,
            timeout: Duration::try_from_secs_f64(found.timeout).ok().filter(|timeout| !timeout.is_zero()),
            retries: found.retries,
            pipefail: found.pipefail,
            real_shell: found.real_shell,
            dialect: Dialect::Lit(found.lit_version),
            lit_package: Some(found.lit_package),
            per_test_coverage: found.per_test_coverage,
            preamble: found.preamble,
            parallelism_group: found.parallelism_group,
            warm_tools: found.warm_tools,
            python_id: Some(found.id),
            ..Config::default()
        }
    }
}

/// It is waited for, since it runs the configuration's exit handlers as it goes.
struct Awaited(Child);

impl Drop for Awaited {
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

/// The folders, among these and their parents, whose names a shell would split, each with its masked form. A
/// substitution built from one of them then stays one word.
fn awkward_folders(folders: impl Iterator<Item = PathBuf>) -> BTreeMap<String, String> {
    let forms = |folder: &Path| {
        Some((folder.to_str()?.to_owned(), Masked::path(folder).into_syntax()))
            .filter(|(plain, masked)| plain != masked && folder.is_absolute())
    };
    folders.flat_map(|folder| folder.ancestors().filter_map(forms).collect::<Vec<_>>()).collect()
}
