//! Finds an LLVM installation, wherever Debian, Homebrew, conda or LLVM's Windows installer put it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::files::Canonical;
use crate::os::program_file;
use crate::shortage;

/// Any one of these marks a folder as LLVM's.
const LANDMARKS: [&str; 3] = ["llvm-config", "opt", "clang"];
const HOMEBREW_PREFIXES: [&str; 3] = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"];
/// The versions to look for under names such as `opt-22`, newest first.
fn versions() -> impl Iterator<Item = u32> {
    (11..=40).rev()
}

#[derive(Debug)]
pub struct Toolchain {
    pub bindir: PathBuf,
    version: OnceLock<Option<u32>>,
    /// Why a tool could not be asked. Answers are remembered, so from then on a missing feature may be a wrong one.
    shortage: OnceLock<String>,
}

impl Toolchain {
    pub fn at(bindir: PathBuf) -> Self {
        let from_name = bindir.parent().and_then(|prefix| {
            let name = prefix.file_name()?.to_str()?;
            name.strip_prefix("llvm-").or_else(|| name.strip_prefix("llvm@"))?.parse().ok()
        });
        Self {
            bindir,
            version: from_name.map_or_else(OnceLock::new, |version| Some(version).into()),
            shortage: OnceLock::new(),
        }
    }

    /// The first installation whose major version `accepts` takes: one that the user put on PATH, then an active conda
    /// environment, then the newest that a package manager installed.
    pub fn find(accepts: impl Fn(&Self) -> bool) -> Option<Self> {
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let path: Vec<PathBuf> =
            variable("PATH").iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute()).collect();
        let (system, chosen): (Vec<_>, Vec<_>) = path
            .iter()
            .cloned()
            .partition(|folder| ["/usr/bin", "/bin"].iter().any(|known| folder == Path::new(known)));
        let brew: Vec<_> = variable("HOMEBREW_PREFIX")
            .into_iter()
            .chain(HOMEBREW_PREFIXES.map(PathBuf::from))
            .filter(|prefix| prefix.join("opt").is_dir())
            .collect();

        let preferred = chosen.into_iter().chain(variable("CONDA_PREFIX").map(|prefix| prefix.join("bin")));
        let unversioned_brew = brew.iter().map(|prefix| prefix.join("opt/llvm/bin"));
        let versioned = versions().flat_map(|version| {
            let packaged = [PathBuf::from(format!("/usr/lib/llvm-{version}/bin"))];
            packaged.into_iter().chain(brew.iter().map(move |prefix| prefix.join(format!("opt/llvm@{version}/bin"))))
        });
        // `opt-22` and its like are links into the installation.
        let linked = versions().flat_map(|version| {
            path.iter().flat_map(move |folder| LANDMARKS.map(|tool| folder.join(format!("{tool}-{version}"))))
        });
        let linked = linked.filter_map(|link| Some(link.canonical().ok()?.parent()?.to_owned()));
        let installer = variable("ProgramFiles").map(|programs| programs.join("LLVM").join("bin"));
        let candidates =
            preferred.chain(unversioned_brew).chain(versioned).chain(linked).chain(system).chain(installer);
        candidates
            .filter(|folder| {
                !is_compiler_cache(folder) && LANDMARKS.iter().any(|tool| program_file(folder, tool).is_file())
            })
            .map(Self::at)
            .find(accepts)
    }

    /// The major version.
    pub fn version(&self) -> Option<u32> {
        *self.version.get_or_init(|| {
            let text = LANDMARKS.iter().find_map(|tool| self.ask(tool, &["--version"]))?;
            let number = text.split_once("version ").map_or(&*text, |(_, after)| after);
            number.split('.').next()?.trim().parse().ok()
        })
    }

    pub fn libdir(&self) -> PathBuf {
        self.bindir.with_file_name("lib")
    }

    /// The targets in lower case, such as `x86` and `aarch64`, and the default triple.
    pub fn targets(&self) -> (Vec<String>, Option<String>) {
        if let Some((triple, targets)) = self
            .ask("llvm-config", &["--host-target", "--targets-built"])
            .as_ref()
            .and_then(|text| text.split_once('\n'))
        {
            return (targets.to_lowercase().split_whitespace().map(String::from).collect(), Some(triple.into()));
        }
        let listed =
            self.ask("llc", &["--version"]).or_else(|| self.ask("clang", &["-print-targets"])).unwrap_or_default();
        let names = listed.lines().filter_map(|line| {
            Some(line.split_once(" - ")?.0.trim().trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
        });
        let family = |name: &str| {
            [("x", "x86"), ("aarch", "aarch64"), ("ppc", "powerpc"), ("wasm", "webassembly"), ("amdgcn", "amdgpu")]
                .iter()
                .find(|(short, _)| *short == name)
                .map_or(name, |(_, full)| full)
                .to_owned()
        };
        (names.map(family).collect(), self.ask("clang", &["-dumpmachine"]).map(|triple| triple.trim().into()))
    }

    pub fn note_shortage(&self) {
        self.shortage.get().into_iter().for_each(shortage::note);
    }

    fn ask(&self, tool: &str, arguments: &[&str]) -> Option<String> {
        let output = Command::new(program_file(&self.bindir, tool)).args(arguments).stdin(Stdio::null()).output();
        let output =
            output.inspect_err(|error| _ = shortage::is_shortage(error).then(|| self.shortage.set(error.to_string())));
        self.note_shortage();
        let output = output.ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// ccache's folder has a `clang` that is only a wrapper.
fn is_compiler_cache(folder: &Path) -> bool {
    folder.components().any(|part| part.as_os_str() == "ccache")
}
