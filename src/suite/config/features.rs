//! The features that conditions test: those that a configuration lists, and those detected for native suites.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bstr::BString;

use super::toolchain::Toolchain;
use crate::os::{find_program, program_file, program_name};

/// Tools outside LLVM that remark tests often need, each with its Debian package.
const OTHER_TOOLS: [(&str, &str); 7] = [
    ("rustc", "rustc"),
    ("cargo", "cargo"),
    ("gcc", "gcc"),
    ("g++", "g++"),
    ("ld.gold", "binutils"),
    ("bash", "bash"),
    ("python3", "python3"),
];

/// How the names of LLVM's tools start, each with its Debian package; `N` is the version.
const LLVM_TOOLS: [(&str, &str); 13] = [
    ("gold-plugin", "llvm-N-linker-tools"),
    ("FileCheck", "llvm-N-tools"),
    ("clang", "clang-N"),
    ("flang", "flang-N"),
    ("mlir-", "mlir-N-tools"),
    ("ld.lld", "lld-N"),
    ("lld", "lld-N"),
    ("wasm-ld", "lld-N"),
    ("llvm", "llvm-N"),
    ("opt", "llvm-N"),
    ("llc", "llvm-N"),
    ("lli", "llvm-N"),
    ("yaml2obj", "llvm-N"),
];

const TARGETS: [&str; 21] = [
    "aarch64",
    "amdgpu",
    "arm",
    "avr",
    "bpf",
    "hexagon",
    "lanai",
    "loongarch",
    "m68k",
    "mips",
    "msp430",
    "nvptx",
    "powerpc",
    "riscv",
    "sparc",
    "spirv",
    "systemz",
    "ve",
    "webassembly",
    "x86",
    "xcore",
];
const SYSTEMS: [&str; 5] = ["system-linux", "system-darwin", "system-windows", "system-freebsd", "system-netbsd"];

#[derive(Clone, Debug, Default)]
pub struct Features {
    pub listed: BTreeSet<String>,
    pub detector: Option<Arc<Detector>>,
}

/// Answers from the file system where it can, and runs a tool only when a test asks about targets.
#[derive(Debug)]
pub struct Detector {
    pub toolchain: Option<Arc<Toolchain>>,
    search_path: BString,
    /// Programs on PATH that the configuration asks about.
    pub tools: Vec<String>,
    all: OnceLock<BTreeSet<String>>,
}

impl Features {
    pub fn has(&self, name: &str) -> bool {
        self.listed.contains(name)
            || self.detector.as_ref().is_some_and(|detector| detector.noting_shortage(detector.has(name)))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.listed
            .iter()
            .chain(self.detector.iter().flat_map(|detector| detector.noting_shortage(detector.all())))
            .map(String::as_str)
    }

    pub fn without(&self, names: &[String]) -> Self {
        Self { listed: self.listed.iter().filter(|name| !names.contains(name)).cloned().collect(), ..self.clone() }
    }

    /// The names that hold here or could on another machine, for suggesting a spelling.
    pub fn vocabulary(&self) -> Vec<String> {
        let mut names: Vec<String> = self.names().map(String::from).collect();
        if let Some(detector) = &self.detector {
            let tools = OTHER_TOOLS.iter().chain(&LLVM_TOOLS).map(|(name, _)| *name).chain(["mlir-opt"]);
            names.extend(tools.chain(SYSTEMS).map(String::from).chain(detector.tools.iter().cloned()));
            names.extend(TARGETS.map(|target| format!("{target}-registered-target")));
        }
        names
    }

    /// Whether a native suite has this feature on some machine.
    pub fn could_have(&self, name: &str) -> bool {
        let (tool, _) = split_version(name);
        let is_llvm_tool = ["llvm-", "clang-", "mlir-"].iter().any(|family| tool.starts_with(family))
            && crate::spelling::nearest(tool, self.names()).is_none();
        name == "true"
            || name.starts_with("target=")
            || self.has(name)
            || is_llvm_tool
            || self.vocabulary().iter().any(|known| known == tool || known == name)
    }
}

/// Splits `clang-19+` into the tool, the version and whether newer ones count.
fn split_version(name: &str) -> (&str, Option<(u32, bool)>) {
    let versioned = name.rsplit_once('-').and_then(|(tool, version)| {
        Some((tool, Some((version.trim_end_matches('+').parse().ok()?, version.ends_with('+')))))
    });
    versioned.unwrap_or((name, None))
}

impl Detector {
    pub fn new(toolchain: Option<Arc<Toolchain>>, search_path: BString, tools: Vec<String>) -> Self {
        Self { toolchain, search_path, tools, all: OnceLock::new() }
    }

    fn noting_shortage<T>(&self, answer: T) -> T {
        self.toolchain.iter().for_each(|toolchain| toolchain.note_shortage());
        answer
    }

    fn other_tools(&self) -> impl Iterator<Item = &str> {
        OTHER_TOOLS.iter().map(|(name, _)| *name).chain(self.tools.iter().map(String::as_str))
    }

    fn has(&self, name: &str) -> bool {
        if self.other_tools().any(|tool| tool == name) {
            return find_program(name.as_bytes(), &self.search_path, Path::new("/")).is_some();
        }
        let (tool, version) = split_version(name);
        match &self.toolchain {
            // conda and /usr/bin hold other programs beside LLVM's.
            Some(llvm)
                if tool == "llvm"
                    || (LLVM_TOOLS.iter().any(|(lead, _)| tool.starts_with(lead))
                        && program_file(&llvm.bindir, tool).is_file()) =>
            {
                version.is_none_or(|(wanted, or_newer)| {
                    llvm.version().is_some_and(|found| found == wanted || (or_newer && found > wanted))
                })
            }
            _ => self.all().contains(name),
        }
    }

    fn all(&self) -> &BTreeSet<String> {
        self.all.get_or_init(|| {
            let mut all: BTreeSet<String> =
                self.other_tools().filter(|tool| self.has(tool)).map(String::from).collect();
            all.insert(format!("system-{}", std::env::consts::OS.replace("macos", "darwin")));
            let Some(llvm) = &self.toolchain else { return all };
            let tools = llvm.bindir.read_dir().into_iter().flatten().filter_map(|entry| {
                String::from_utf8(program_name(entry.ok()?.file_name().as_encoded_bytes()).into()).ok()
            });
            let tools = tools
                .chain(["llvm".into()])
                .flat_map(|tool| [llvm.version().map(|version| format!("{tool}-{version}")), Some(tool)]);
            all.extend(tools.flatten());
            all.extend(llvm.libdir().join("LLVMgold.so").exists().then(|| "gold-plugin".into()));
            let (targets, triple) = llvm.targets();
            all.extend(targets.iter().map(|target| format!("{target}-registered-target")));
            all.extend(triple.map(|triple| format!("target={triple}")));
            all
        })
    }
}

/// The Debian package that would provide a missing feature.
pub fn install_hint(feature: &str) -> Option<String> {
    const NEWEST_KNOWN: u32 = 22;
    let (tool, version) = split_version(feature);
    let version =
        version.map_or(NEWEST_KNOWN, |(version, or_newer)| if or_newer { version.max(NEWEST_KNOWN) } else { version });
    let tool = if feature.ends_with("-registered-target") { "llvm" } else { tool };
    let is_named = |lead: &str| {
        tool.strip_prefix(lead)
            .is_some_and(|rest| rest.is_empty() || lead.ends_with('-') || rest.starts_with(['-', '+']))
    };
    OTHER_TOOLS
        .iter()
        .chain(&LLVM_TOOLS)
        .find(|(lead, _)| is_named(lead))
        .map(|(_, package)| package.replace('N', &version.to_string()))
}
