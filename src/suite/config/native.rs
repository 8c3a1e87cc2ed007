//! `remarklit.toml`, and the defaults for a folder with no configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use serde::Deserialize;
use toml::Spanned;

use super::features::Detector;
use super::model::{Config, Flavour, Listing, LoadError, Request, Suite};
use super::toolchain::Toolchain;
use crate::files::Canonical;
use crate::shell::mask::{Masked, masked_byte};
use crate::suite::script::condition::Condition;
use crate::suite::script::substitution::Substitution;
use crate::{limits, os};

pub const FILE_NAME: &str = "remarklit.toml";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Tests see only these of the caller's variables, so that a result does not depend on who runs it.
const PASSED_VARIABLES: &str = "HOME TERM TMPDIR TMP TEMP SOURCE_DATE_EPOCH FILECHECK_OPTS LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH \
    DYLD_LIBRARY_PATH SDKROOT LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH ASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    name: Option<String>,
    output: Option<Spanned<PathBuf>>,
    parallelism_groups: BTreeMap<String, std::num::NonZero<usize>>,
    suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    substitutions: BTreeMap<Spanned<String>, String>,
    environment: BTreeMap<String, String>,
    pass_environment: Vec<String>,
    path: Vec<PathBuf>,
    features: Vec<String>,
    tools: Vec<String>,
    requires: Vec<Spanned<String>>,
    unsupported: Option<bool>,
    timeout: Option<Spanned<f64>>,
    retries: Option<usize>,
    pipefail: Option<bool>,
    shell: Option<ShellKind>,
    parallelism_group: Option<String>,
    warm_tools: Vec<String>,
    lint: Option<bool>,
    llvm: Option<Llvm>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum ShellKind {
    Internal,
    Bash,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Llvm {
    version: Option<u32>,
    min_version: Option<u32>,
    bindir: Option<Spanned<PathBuf>>,
}

/// One folder's `remarklit.toml`, or the lack of one.
#[derive(Default)]
pub struct File {
    folder: PathBuf,
    text: Option<String>,
    keys: Keys,
}

impl File {
    pub fn absent(folder: &Path) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    pub fn read(folder: &Path) -> Result<Option<Self>, LoadError> {
        let path = folder.join(FILE_NAME);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let bytes = std::fs::read(&path).map_err(|error| LoadError(format!("{}: {error}", path.display())))?;
        if crate::suite::script::keywords::is_utf16(&bytes) {
            return Err(LoadError(format!("{}:1: this file is UTF-16; save it as UTF-8", path.display())));
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let parsed = toml::from_str(&text);
        let mut file = Self { text: Some(text), ..Self::absent(folder) };
        file.keys = parsed
            .map_err(|error: toml::de::Error| file.error(error.span().map_or(0, |span| span.start), error.message()))?;
        Ok(Some(file))
    }

    fn error(&self, offset: usize, cause: &str) -> LoadError {
        let line =
            self.text.iter().flat_map(|text| text.bytes().take(offset)).filter(|&byte| byte == b'\n').count() + 1;
        LoadError(format!("{}:{line}: {cause}", self.folder.join(FILE_NAME).display()))
    }

    /// A file with a name starts a suite of its own; one without adjusts the suite around it.
    pub fn names_a_suite(&self) -> bool {
        self.keys.name.is_some()
    }

    pub fn parallelism_groups(&self) -> impl Iterator<Item = (String, usize)> {
        self.keys.parallelism_groups.iter().map(|(name, size)| (name.clone(), size.get()))
    }

    pub fn suite(&self, request: &Request) -> Result<Suite, LoadError> {
        let flavour = if self.text.is_some() { Flavour::Toml } else { Flavour::Unconfigured };
        let mut config = Config {
            environment: [("LLVM_DISABLE_CRASH_REPORT".into(), "1".into())].into(),
            recursion_limit: Some(limits::SUBSTITUTION_ROUNDS),
            timeout: Some(DEFAULT_TIMEOUT),
            pipefail: true,
            fails_on_lint: flavour == Flavour::Toml,
            ..Config::default()
        };
        pass_variables(
            &mut config,
            PASSED_VARIABLES.split_whitespace().chain(["PATH"]).chain(os::NEEDED_VARIABLES.iter().copied()),
        );
        self.apply(&mut config, request, true)?;
        Ok(Suite {
            name: self
                .keys
                .name
                .clone()
                .unwrap_or_else(|| self.folder.file_name().unwrap_or_default().to_string_lossy().into()),
            home: self.folder.clone(),
            source_root: self.folder.clone(),
            exec_root: self
                .keys
                .output
                .as_ref()
                .map_or(self.folder.clone(), |output| crate::files::normalized(&self.folder.join(output.get_ref()))),
            flavour,
            python: None,
            config: Arc::new(config),
        })
    }

    pub fn adjust(&self, parent: &Config, request: &Request) -> Result<Config, LoadError> {
        if let Some(output) = &self.keys.output {
            return Err(self.error(
                output.span().start,
                "`output` belongs to a whole suite; give this folder a `name` to make it one",
            ));
        }
        let mut config = parent.clone();
        self.apply(&mut config, request, false).map(|()| config)
    }

    fn apply(&self, config: &mut Config, request: &Request, is_root: bool) -> Result<(), LoadError> {
        let keys = &self.keys;
        if let Some(suffixes) = &keys.suffixes {
            config.listing = Listing::Suffixes(suffixes.clone());
        }
        if let Some(seconds) = &keys.timeout {
            let timeout = Duration::try_from_secs_f64(*seconds.get_ref())
                .map_err(|_| self.error(seconds.span().start, "`timeout` must be 0 or more seconds"))?;
            config.timeout = Some(timeout).filter(|timeout| !timeout.is_zero());
        }
        for condition in &keys.requires {
            Condition::parse(condition.get_ref()).map_err(|cause| self.error(condition.span().start, &cause))?;
            config.requires.push(condition.get_ref().clone());
        }
        config.excludes.extend(keys.excludes.iter().cloned());
        config.features.listed.extend(keys.features.iter().cloned());
        config.warm_tools.extend(keys.warm_tools.iter().cloned());
        config.unsupported = keys.unsupported.unwrap_or(config.unsupported);
        config.retries = keys.retries.or(config.retries);
        config.pipefail = keys.pipefail.unwrap_or(config.pipefail);
        config.real_shell = keys.shell.as_ref().map_or(config.real_shell, |shell| *shell == ShellKind::Bash);
        config.parallelism_group = keys.parallelism_group.clone().or(config.parallelism_group.take());
        config.fails_on_lint = keys.lint.unwrap_or(config.fails_on_lint);
        pass_variables(config, keys.pass_environment.iter().map(String::as_str));
        let here = self.folder.as_os_str().as_encoded_bytes();
        for (name, value) in &keys.environment {
            let name = os::variable_key(&config.environment, name.as_bytes());
            config.environment.insert(name, value.as_bytes().replace("%{here}", here).into());
        }
        self.find_tools(config, request, is_root)?;
        self.add_substitutions(config, request)
    }

    /// Chooses LLVM, puts it and the `path` folders on PATH, and sets up the features that follow from them.
    fn find_tools(&self, config: &mut Config, request: &Request, is_root: bool) -> Result<(), LoadError> {
        let inherited = config.features.detector.take();
        let chooses_llvm = is_root || self.keys.llvm.is_some();
        let toolchain = if chooses_llvm {
            self.toolchain(request)?.map(Arc::new)
        } else {
            inherited.as_ref().and_then(|d| d.toolchain.clone())
        };
        let own = self.keys.path.iter().map(|folder| self.folder.join(folder));
        let llvm = toolchain
            .iter()
            .filter(|llvm| chooses_llvm && llvm.bindir != Path::new("/usr/bin"))
            .map(|llvm| llvm.bindir.clone());
        let folders = request
            .extra_path
            .iter()
            .cloned()
            .chain(own)
            .chain(llvm)
            .map(|folder| BString::from(folder.into_os_string().into_encoded_bytes()));
        let path = bstr::join(os::PATH_SEPARATOR, folders.chain(config.environment.remove(b"PATH".as_slice())));
        config.environment.insert("PATH".into(), path.clone().into());
        if let Some(llvm) = toolchain.as_ref().filter(|_| chooses_llvm) {
            set(config, Substitution::text("%{llvm-bindir}", Masked::path(&llvm.bindir).into_syntax()));
            set(config, Substitution::text("%{llvm-libdir}", Masked::path(&llvm.libdir()).into_syntax()));
        }
        let tools = inherited.iter().flat_map(|detector| &detector.tools).chain(&self.keys.tools).cloned().collect();
        config.features.detector = Some(Arc::new(Detector::new(toolchain, path.into(), tools)));
        Ok(())
    }

    fn toolchain(&self, request: &Request) -> Result<Option<Toolchain>, LoadError> {
        let Llvm { version, min_version, bindir } =
            self.keys.llvm.as_ref().unwrap_or(&Llvm { version: None, min_version: None, bindir: None });
        match (&request.llvm_bindir, bindir) {
            (Some(given), _) => Ok(Some(Toolchain::at(given.clone()))),
            (_, Some(named)) => match self.folder.join(named.get_ref()).canonical() {
                Ok(folder) => Ok(Some(Toolchain::at(folder))),
                Err(error) => Err(self.error(named.span().start, &format!("{}: {error}", named.get_ref().display()))),
            },
            _ => Ok(Toolchain::find(|llvm| {
                version.is_none_or(|wanted| llvm.version() == Some(wanted))
                    && min_version.is_none_or(|least| llvm.version() >= Some(least))
            })),
        }
    }

    fn add_substitutions(&self, config: &mut Config, request: &Request) -> Result<(), LoadError> {
        for (key, value) in &self.keys.substitutions {
            let (pattern, value) = (key.get_ref(), value.replace("%{here}", &Masked::path(&self.folder).into_syntax()));
            set(
                config,
                match pattern.as_bytes() {
                    [] | b"%" => return Err(self.error(key.span().start, "a substitution needs a name")),
                    [b'%', ..] => Substitution::text(pattern, value),
                    // Masking the word in its own value lets `opt = "opt -O2"` settle.
                    word => Substitution::word(
                        pattern,
                        value.replace(pattern, &word.iter().copied().map(masked_byte).collect::<String>()),
                    ),
                },
            );
        }
        for (name, value) in &request.parameters {
            set(config, Substitution::text(&format!("%{{{name}}}"), with_path_masked(value)));
        }
        Ok(())
    }
}

/// A value that starts as an absolute path is one path, unless it is a program or a file with further words after it.
fn with_path_masked(value: &str) -> String {
    if !Path::new(value).has_root() {
        return value.into();
    }
    let blanks = value.rmatch_indices(' ').map(|(at, _)| at);
    let mut ends = [value.len()].into_iter().chain(blanks);
    let existing = ends.find(|&end| Path::new(&value[..end]).is_file() || Path::new(value).exists());
    let (path, rest) = value.split_at(existing.or_else(|| value.find(" -")).unwrap_or(value.len()));
    Masked::literal(path.as_bytes()).into_syntax() + rest
}

/// Adds or replaces a substitution. Longer names go first, so that `%clang` does not take the start of `%clangxx`.
fn set(config: &mut Config, substitution: Substitution) {
    config.substitutions.retain(|other| other.pattern != substitution.pattern);
    let at = config.substitutions.partition_point(|other| other.pattern.len() >= substitution.pattern.len());
    config.substitutions.insert(at, Arc::new(substitution));
}

fn pass_variables<'a>(config: &mut Config, names: impl Iterator<Item = &'a str>) {
    config
        .environment
        .extend(names.filter_map(|name| Some((name.into(), std::env::var_os(name)?.into_encoded_bytes().into()))));
}
