//! Finds the suite that each path belongs to, and the tests below it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use super::config::build_tree::start_bridge;
use super::config::model::{Config, Flavour, Listing, LoadError, Request, Suite, Test, TestId};
use super::config::native;
use super::config::python::Bridge;
use super::recognize::{has_run_line, is_saved_output};
use super::script::expand::RunLine;
use crate::files::{Canonical, normalized, walk_failure};
use crate::shell::Executed;

pub struct Discovered {
    /// In order of name.
    pub tests: Vec<Test>,
    pub parallelism_groups: BTreeMap<String, usize>,
    /// Kept until the run ends, since a configuration may clean up when Python exits.
    python: Option<Mutex<Bridge>>,
}

impl Discovered {
    /// Returns whether the test's configuration has any `test_updaters`.
    pub fn call_updaters(&self, test: &Test, executed: &[Executed], lines: &[&RunLine]) -> Result<bool, LoadError> {
        let Some(python) = self.python.as_ref().filter(|_| !test.suite.is_native()) else { return Ok(false) };
        python.lock().unwrap_or_else(PoisonError::into_inner).call_updaters(test, executed, lines)
    }
}

pub fn discover(paths: &[PathBuf], request: &Request) -> Result<Discovered, LoadError> {
    let mut search = Discovery {
        request,
        python: None,
        suites: HashMap::default(),
        configs: HashMap::default(),
        open_suites: HashSet::default(),
        tests: Vec::new(),
        parallelism_groups: BTreeMap::new(),
    };
    for path in paths {
        let before = search.tests.len();
        let (found, shortage) = crate::shortage::during(|| search.input(path));
        shortage.map_or(found, |cause| Err(LoadError(format!("'{}': {cause}", path.display()))))?;
        if search.tests.len() == before {
            let cause = if path.exists() {
                "contains no tests; check the suite's suffixes and excludes"
            } else {
                "does not exist"
            };
            return Err(LoadError(format!("'{}' {cause}", path.display())));
        }
    }
    let Discovery { mut tests, mut parallelism_groups, python, .. } = search;
    tests.sort_by(|a, b| {
        (&a.name, &a.suite.exec_root, &a.path_in_suite).cmp(&(&b.name, &b.suite.exec_root, &b.path_in_suite))
    });
    tests.dedup_by(|a, b| a.path_in_suite == b.path_in_suite && a.suite.home == b.suite.home);
    tests.iter_mut().enumerate().for_each(|(index, test)| test.id = TestId(index));
    parallelism_groups.extend(python.iter().flat_map(|bridge| bridge.parallelism_groups.clone()));
    Ok(Discovered { tests, parallelism_groups, python: python.map(Mutex::new) })
}

struct Discovery<'a> {
    request: &'a Request,
    python: Option<Bridge>,
    /// By the real path of the folder that holds the configuration.
    suites: HashMap<PathBuf, Arc<Suite>>,
    configs: HashMap<(PathBuf, PathBuf), Arc<Config>>,
    /// The suites being walked, so that one that leads back to itself is entered once.
    open_suites: HashSet<PathBuf>,
    tests: Vec<Test>,
    parallelism_groups: BTreeMap<String, usize>,
}

impl Discovery<'_> {
    fn input(&mut self, given: &Path) -> Result<(), LoadError> {
        let path = normalized(
            &std::path::absolute(given).map_err(|error| LoadError(format!("'{}': {error}", given.display())))?,
        );
        // Where names have no case, a test has the name that its file has.
        let is_respelt = |real: &PathBuf| cfg!(windows) && real.as_os_str().eq_ignore_ascii_case(&path);
        let path = path.canonical().ok().filter(is_respelt).unwrap_or(path);
        // A path in a build tree may exist only in the source tree.
        let start = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path);
        let mut root = None;
        for folder in start.ancestors() {
            let toml = native::File::read(folder)?;
            let is_python = self.python_file(folder, &["site.cfg", "cfg"]).is_some();
            if toml.is_some() || (is_python && root.is_none()) {
                root = Some(folder);
            }
            if is_python || toml.is_some_and(|toml| toml.names_a_suite()) {
                break;
            }
        }
        let root = root.unwrap_or(start);
        let suite = self.suite_at(root)?;
        self.collect(&suite, path.strip_prefix(root).unwrap_or(&path))
    }

    fn python_file(&self, folder: &Path, kinds: &[&str]) -> Option<PathBuf> {
        python_file(folder, &self.request.config_prefix, kinds)
    }

    fn bridge(&mut self, file: &Path) -> Result<&mut Bridge, LoadError> {
        let bridge = self.python.take().map_or_else(|| start_bridge(file, self.request), Ok)?;
        Ok(self.python.insert(bridge))
    }

    fn suite_at(&mut self, folder: &Path) -> Result<Arc<Suite>, LoadError> {
        let real = folder.canonical().map_err(|error| LoadError(format!("{}: {error}", folder.display())))?;
        if let Some(known) = self.suites.get(&real) {
            return Ok(Arc::clone(known));
        }
        let suite = match (native::File::read(&real)?, self.python_file(folder, &["site.cfg", "cfg"])) {
            (None, Some(file)) => self.bridge(&file)?.suite(&file, real.clone())?,
            (toml, _) => {
                let toml = toml.unwrap_or_else(|| native::File::absent(&real));
                self.parallelism_groups.extend(toml.parallelism_groups());
                toml.suite(self.request)?
            }
        };
        Ok(Arc::clone(self.suites.entry(real).or_insert(Arc::new(suite))))
    }

    fn config(&mut self, suite: &Arc<Suite>, folder: &Path) -> Result<Arc<Config>, LoadError> {
        let key = (suite.home.clone(), folder.to_owned());
        if let Some(known) = self.configs.get(&key) {
            return Ok(Arc::clone(known));
        }
        let mut config = folder.parent().map_or(Ok(Arc::clone(&suite.config)), |parent| self.config(suite, parent))?;
        let source = suite.source_root.join(folder);
        if suite.flavour == Flavour::Python {
            if let Some(file) = self.python_file(&source, &["local.cfg"]) {
                config = Arc::new(self.bridge(&file)?.local(&config, &file)?);
            }
        } else if let Some(toml) = folder.parent().map(|_| native::File::read(&source)).transpose()?.flatten() {
            self.parallelism_groups.extend(toml.parallelism_groups());
            config = Arc::new(toml.adjust(&config, self.request)?);
        }
        self.configs.insert(key, Arc::clone(&config));
        Ok(config)
    }

    fn collect(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<(), LoadError> {
        let source = suite.source_root.join(path);
        if source.is_dir() {
            if self.open_suites.insert(suite.home.clone()) {
                self.walk(suite, path)?;
                self.open_suites.remove(&suite.home);
            }
        } else if source.exists() {
            let config = self.config(suite, path.parent().unwrap_or(path))?;
            if config.listing == Listing::Python {
                self.list_in_python(suite, &config, path)?;
            } else if config.listing == Listing::Standalone || is_test(&source, &config) {
                self.tests.push(Test::new(suite, path.into(), &config));
            }
        }
        Ok(())
    }

    fn walk(&mut self, suite: &Arc<Suite>, top: &Path) -> Result<(), LoadError> {
        // The configuration of each folder from `top` down to the entry in hand.
        let mut configs: Vec<Arc<Config>> = Vec::new();
        let mut entries = WalkDir::new(suite.source_root.join(top)).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let (source, depth, is_folder) = match entry {
                Ok(entry) => (entry.path().to_owned(), entry.depth(), entry.file_type().is_dir()),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A dangling link is a test that cannot be read, not one to leave out.
                Err(error) => match error.path().filter(|path| path.is_symlink()) {
                    Some(link) => (link.to_owned(), error.depth(), false),
                    None => return Err(LoadError(walk_failure(&error))),
                },
            };
            configs.truncate(depth);
            let path = source.strip_prefix(&suite.source_root).unwrap_or(&source);
            match configs.last() {
                Some(config) if !is_folder => {
                    self.tests.extend(is_test(&source, config).then(|| Test::new(suite, path.into(), config)))
                }
                Some(config) if is_skipped(&source, suite, config) || self.nested(suite, path)? => {
                    entries.skip_current_dir()
                }
                _ => {
                    let config = self.config(suite, path)?;
                    match config.listing {
                        Listing::Standalone => entries.skip_current_dir(),
                        Listing::Python => self.list_in_python(suite, &config, path)?,
                        _ => {}
                    }
                    configs.push(config);
                }
            }
        }
        Ok(())
    }

    fn list_in_python(&mut self, suite: &Arc<Suite>, config: &Arc<Config>, path: &Path) -> Result<(), LoadError> {
        let listed = self.bridge(&suite.source_root)?.list(suite, config, path)?;
        self.tests.extend(listed);
        Ok(())
    }

    /// Collects the suite that starts at this folder, if one does. A build tree's configuration comes first.
    fn nested(&mut self, outer: &Suite, path: &Path) -> Result<bool, LoadError> {
        let source = outer.source_root.join(path);
        let built = Some(outer.exec_root.join(path)).filter(|built| *built != source);
        let has_python = |folder: &PathBuf| self.python_file(folder, &["site.cfg", "cfg"]).is_some();
        let root = match native::File::read(&source)? {
            Some(toml) if toml.names_a_suite() || outer.flavour != Flavour::Toml => Some(source),
            _ => built.into_iter().chain([source]).find(has_python),
        };
        let Some(root) = root else { return Ok(false) };
        let suite = self.suite_at(&root)?;
        self.collect(&suite, Path::new("")).map(|()| true)
    }
}

fn python_file(folder: &Path, prefix: &str, kinds: &[&str]) -> Option<PathBuf> {
    let names = kinds.iter().flat_map(|kind| [".py", ""].map(|end| format!("{prefix}.{kind}{end}")));
    names.map(|name| folder.join(name)).find(|file| file.exists())
}

pub fn is_configuration(file_name: &OsStr) -> bool {
    file_name == native::FILE_NAME || file_name.to_string_lossy().contains(".cfg")
}

/// The configuration file, in `folder` or above it, that now decides how the tests there run.
pub fn enclosing_configuration(folder: &Path) -> Option<PathBuf> {
    let file_in = |folder: &Path| {
        let toml = Some(folder.join(native::FILE_NAME)).filter(|file| file.exists());
        toml.or_else(|| python_file(folder, "lit", &["site.cfg", "cfg", "local.cfg", "site.cfg.py.in", "site.cfg.in"]))
    };
    normalized(&std::path::absolute(folder).ok()?).ancestors().find_map(file_in)
}

fn is_skipped(folder: &Path, suite: &Suite, config: &Config) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let holds_no_sources =
        || name.starts_with('.') || folder == suite.exec_root || folder.join("CACHEDIR.TAG").exists();
    matches!(&*name, "Output" | ".git" | ".svn")
        || config.excludes.contains(&*name)
        || (suite.is_native() && holds_no_sources())
}

fn is_test(file: &Path, config: &Config) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_listed = || match &config.listing {
        Listing::Suffixes(suffixes) => suffixes.iter().any(|suffix| name.ends_with(suffix)) && !is_saved_output(file),
        Listing::HasRunLine => name != native::FILE_NAME && has_run_line(file),
        Listing::Python | Listing::Standalone => false,
    };
    !name.starts_with('.') && !config.excludes.contains(&*name) && is_listed()
}
