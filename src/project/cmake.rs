//! A CMake build folder: what it was configured from, and how to configure another revision as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use crate::files::{Canonical, normalized};
use crate::programs::output_of;
use crate::terminal::shown_path;

const CACHE: &str = "CMakeCache.txt";
/// Settings that decide other settings' defaults, and so must be there from the start.
const FIRST_SETTINGS: [&str; 5] =
    ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_TOOLCHAIN_FILE", "CMAKE_MAKE_PROGRAM", "CMAKE_PREFIX_PATH"];
/// A setting can reveal further ones, and each takes another try to find.
const TRIES: usize = 4;

/// By name, each setting's type and value.
type CacheEntries = BTreeMap<String, (String, String)>;

pub struct CmakeBuild {
    pub folder: PathBuf,
    cache: CacheEntries,
}

fn read_cache(folder: &Path) -> Option<CacheEntries> {
    let text = fs::read(folder.join(CACHE)).ok()?;
    let entry = |line: &str| {
        let (key, value) = line.split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
        key.rsplit_once(':').map(|(name, kind)| (name.into(), (kind.into(), value.into())))
    };
    Some(String::from_utf8_lossy(&text).lines().filter_map(entry).collect())
}

impl CmakeBuild {
    pub fn around(database: &Path) -> Option<Self> {
        let folder = database.canonical().ok()?.with_file_name("");
        read_cache(&folder).map(|cache| Self { folder, cache })
    }

    fn value(&self, name: &str) -> &str {
        self.cache.get(name).map_or("", |(_, value)| value)
    }

    /// The real path of the folder with its top `CMakeLists.txt`.
    pub fn home(&self) -> PathBuf {
        Path::new(self.value("CMAKE_HOME_DIRECTORY")).canonical().unwrap_or_default()
    }

    /// The files that CMake read, as its generator lists them for running it again. They are real paths.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let text =
            |name: &str| String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap_or_default()).into_owned();
        let (make, ninja) =
            (text("CMakeFiles/Makefile.cmake"), text("build.ninja").replace("$ ", "\0").replace("$:", ":"));
        let list = make.split_once("set(CMAKE_MAKEFILE_DEPENDS").map_or("", |(_, rest)| rest).lines().skip(1);
        let for_make = list.map_while(|line| line.trim().strip_prefix('"')?.strip_suffix('"')).map(String::from);
        let rule = ninja.lines().find_map(|line| line.split_once(": RERUN_CMAKE ")).map_or("", |(_, inputs)| inputs);
        let names = for_make.chain(rule.split(' ').filter(|name| *name != "|").map(|name| name.replace('\0', " ")));
        let paths = names.filter(|name| !name.is_empty()).map(|name| self.folder.join(name));
        paths.map(|path| path.canonical().unwrap_or_else(|_| normalized(&path))).collect()
    }

    pub fn refuse_stale(&self) -> Result<()> {
        let changed = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let Some(configured) = changed(&self.folder.join("CMakeFiles/cmake.check_cache")) else { return Ok(()) };
        let is_newer = |input: &PathBuf| {
            !input.starts_with(self.folder.join("CMakeFiles"))
                && !input.ends_with(CACHE)
                && changed(input) > Some(configured)
        };
        let home = self.home();
        let is_generated = |input: &PathBuf| input.starts_with(&self.folder) && self.folder != home;
        match self.inputs().iter().find(|input| is_newer(input) && !is_generated(input)) {
            Some(input) => bail!(
                "{} has changed since the build was configured; run `cmake {}`",
                shown_path(input),
                shown_path(&self.folder)
            ),
            None => Ok(()),
        }
    }

    /// Configures a copy of the sources into `into`. `moved` gives each path's place in the copy.
    ///
    /// The copy gets what the user chose, and its own defaults. A cache holds both alike, so today's sources are first
    /// configured afresh: what differs then was chosen.
    pub fn configure_copy(&self, moved: &dyn Fn(&Path) -> PathBuf, into: &Path, scratch: &Path) -> Result<()> {
        let home = Path::new(self.value("CMAKE_HOME_DIRECTORY"));
        let mut chosen = self.cache.clone();
        chosen.retain(|name, (kind, _)| FIRST_SETTINGS.contains(&&**name) || kind == "UNINITIALIZED");
        for _ in 0..TRIES {
            let fresh = tempfile::tempdir_in(scratch)?;
            let is_complete = self.run(home, fresh.path(), &chosen).is_ok();
            let defaults = read_cache(fresh.path()).unwrap_or_default();
            let own_folder = self.value("CMAKE_CACHEFILE_DIR");
            let differs = |(name, (kind, value)): &(&String, &(String, String))| {
                let default = defaults
                    .get(*name)
                    .map(|(_, default)| default.replace(&*fresh.path().to_string_lossy(), own_folder));
                !matches!(&**kind, "INTERNAL" | "STATIC") && default.map_or(is_complete, |default| default != *value)
            };
            let known = chosen.len();
            chosen.extend(self.cache.iter().filter(differs).map(|(name, entry)| (name.clone(), entry.clone())));
            if is_complete || chosen.len() == known {
                break;
            }
        }
        for (_, value) in chosen.values_mut().filter(|(_, value)| value.starts_with('/')) {
            let in_copy = Path::new(value).canonical().ok().map(|real| (moved(&real), real));
            in_copy
                .filter(|(copy, real)| copy != real && copy.exists())
                .into_iter()
                .for_each(|(copy, _)| *value = copy.display().to_string());
        }
        self.run(&moved(&home.canonical()?), into, &chosen)
    }

    fn run(&self, sources: &Path, into: &Path, settings: &CacheEntries) -> Result<()> {
        let mut cmake = Command::new("cmake");
        cmake.args(["-G", self.value("CMAKE_GENERATOR"), "-S"]).arg(sources).arg("-B").arg(into);
        cmake.args(settings.iter().map(|(name, (kind, value))| format!("-D{name}:{kind}={value}")));
        output_of(cmake.arg("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")).map(drop)
    }
}
