//! A build's compile command, less all that would write to the build or reuse what it has cached.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::clang_cl;
use crate::files::{self, Canonical, normalized, without_bom};
use crate::{limits, os};

const LAUNCHERS: [&str; 8] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "gomacc", "time", "env"];
/// Options that name an output in the next word.
const WITH_OUTPUTS: [&str; 10] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "--serialize-diagnostics",
    "-dependency-file",
    "-dumpdir",
    "-dumpbase",
    "-aux-info",
];
/// Options that choose an output, or how paths and remarks are written. Each is dropped with whatever follows it.
const DROPPED_LEADS: &str = "-M -Wp,-M -save-temps --save-temps -save-stats -fsave-optimization-record -foptimization-record \
    -fopt-info -fdump- -Rpass -ftime-trace -fstack-usage -fcallgraph-info -ftest-coverage -gsplit-dwarf -fmodule-output \
    -ffile-prefix-map -fdebug-prefix-map -fdebug-compilation-dir -ffile-compilation-dir -fdiagnostics-format -Werror \
    -flto -ffat-lto-objects -fwhole-program-vtables -fvirtual-function-elimination -fsanitize=cfi -Winvalid-pch \
    -fpch- -gno-column-info --output=";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompileCommand {
    pub folder: PathBuf,
    /// Absolute.
    pub file: PathBuf,
    pub compiler: String,
    pub arguments: Vec<String>,
    /// Whether the arguments are in the style of cl.exe.
    pub is_cl: bool,
    pub uses_lto: bool,
    pub response_files: Vec<PathBuf>,
}

impl CompileCommand {
    /// `None` for a command that only precompiles a header.
    pub fn new(folder: PathBuf, file: &Path, words: Vec<String>) -> Result<Option<Self>> {
        let is_launcher = |word: &String| {
            let name = Path::new(word).file_stem().and_then(|name| name.to_str()).unwrap_or_default();
            LAUNCHERS.contains(&name) || (word.contains('=') && !word.starts_with(['-', '/']))
        };
        let (words, response_files) = expand_response_files(words, &folder)?;
        let mut words = words.into_iter().skip_while(is_launcher);
        let compiler = words.next().context("its command is empty")?;
        let mut words: Vec<_> = words.collect();
        let is_cl = clang_cl::is_its_command(&compiler, &words)?;
        if is_cl {
            let Some(kept) = clang_cl::without_outputs(words, &folder) else { return Ok(None) };
            words = kept;
        }
        let mut words = words.into_iter();
        let mut command = Self {
            file: normalized(&folder.join(file)),
            folder,
            compiler,
            arguments: Vec::new(),
            is_cl,
            uses_lto: false,
            response_files,
        };
        while let Some(word) = words.next() {
            let mut value = || words.next().with_context(|| format!("its option {word} has no value"));
            match &*word {
                "-c" | "-S" | "--" => {}
                // To cl.exe these choose a runtime library.
                "-MD" | "-MDd" | "-MT" | "-MTd" | "-openmp" if is_cl => command.arguments.push(word),
                option if WITH_OUTPUTS.contains(&option) => _ = value()?,
                "-x" | "-Xclang" | "-mllvm" | "-include-pch" => {
                    let value = value()?;
                    match (&*word, &*value) {
                        (_, "-emit-pch" | "c-header" | "c++-header") => return Ok(None),
                        // CMake names the header too.
                        ("-Xclang", "-include-pch") => _ = words.nth(1),
                        ("-include-pch", precompiled) => command.include_header_of(precompiled),
                        _ => command.arguments.extend([word, value]),
                    }
                }
                option if option.starts_with("-o") && !option.starts_with("-obj") => {}
                option if DROPPED_LEADS.split_whitespace().any(|lead| option.starts_with(lead)) => {
                    command.uses_lto |= option.starts_with("-flto")
                }
                _ => command.arguments.push(word),
            }
        }
        let is_header = command.file.extension().is_some_and(|ending| ending.to_string_lossy().starts_with('h'));
        Ok((!is_header || command.arguments.iter().any(|word| word.starts_with("-x"))).then_some(command))
    }

    /// A precompiled header may be stale, or not built yet. Only without its source is it used all the same.
    fn include_header_of(&mut self, precompiled: &str) {
        let header = Path::new(precompiled).with_extension("");
        let (option, file) = if self.folder.join(&header).is_file() {
            ("-include", &*header)
        } else {
            ("-include-pch", Path::new(precompiled))
        };
        self.arguments.extend([option.into(), file.display().to_string()]);
    }

    /// The folders given to an option such as `-I`.
    pub fn folders_after(&self, option: &str) -> impl Iterator<Item = PathBuf> {
        let value = move |(index, word): (usize, &String)| match word.strip_prefix(option)? {
            "" => self.arguments.get(index + 1).map(|next| self.folder.join(next)),
            attached => Some(self.folder.join(attached)),
        };
        self.arguments.iter().enumerate().filter_map(value)
    }

    pub fn handicap(&self) -> Option<String> {
        let last = |lead: &str| self.arguments.iter().rfind(|word| word.starts_with(lead)).map(String::as_str);
        let is_switched_off = |word: &&String| {
            matches!(word.as_str(), "-fno-inline" | "-fno-inline-functions" | "-fno-vectorize" | "-fno-tree-vectorize")
        };
        if self.is_cl {
            return clang_cl::handicap(&self.arguments);
        }
        match last("-O").unwrap_or("-O0") {
            level @ ("-O0" | "-O1" | "-O" | "-Og" | "-Os" | "-Oz") => Some(level.into()),
            _ => self.arguments.iter().find(is_switched_off).cloned(),
        }
    }

    pub fn target_options(&self) -> String {
        let chooses_processor = |word: &&str| {
            word.starts_with("--target") || word.starts_with("-arch:") || (word.starts_with("-m") && *word != "-mllvm")
        };
        self.arguments.iter().map(String::as_str).filter(chooses_processor).collect::<Vec<_>>().join(" ")
    }

    /// The same command on another copy of the sources.
    pub fn moved(&self, from: &Path, to: &Path) -> Self {
        let moved = |path: &Path| path.strip_prefix(from).map_or(path.into(), |below| to.join(below));
        let [from_text, to_text] = [from, to].map(os::with_slashes);
        let word = |word: &String| match os::with_slashes(word).split_once(&from_text) {
            Some((before, after)) if (after.is_empty() || after.starts_with('/')) && !before.contains('/') => {
                format!("{before}{to_text}{after}")
            }
            _ => word.clone(),
        };
        Self {
            folder: moved(&self.folder),
            file: moved(&self.file),
            arguments: self.arguments.iter().map(word).collect(),
            response_files: self.response_files.iter().map(|file| moved(file)).collect(),
            ..self.clone()
        }
    }

    /// A build that was configured through a linked folder spells its paths so, and git does not.
    pub fn with_real_folders(mut self) -> Self {
        for _ in 0..limits::NESTING {
            let folders = self.file.ancestors().skip(1).chain(self.folder.ancestors());
            let link = folders.filter(|folder| folder.is_symlink()).min_by_key(|folder| folder.components().count());
            let Some((link, real)) = link.and_then(|link| Some((link, link.canonical().ok()?))) else { break };
            self = self.moved(link, &real);
        }
        self
    }

    /// The same options for another file.
    pub fn with_file(&self, file: &Path) -> Self {
        let word = |word: &String| {
            if normalized(&self.folder.join(word)) == self.file { file.display().to_string() } else { word.clone() }
        };
        Self { file: file.into(), arguments: self.arguments.iter().map(word).collect(), ..self.clone() }
    }
}

fn expand_response_files(mut pending: Vec<String>, folder: &Path) -> Result<(Vec<String>, Vec<PathBuf>)> {
    let (mut words, mut read) = (Vec::new(), Vec::new());
    pending.reverse();
    while let Some(word) = pending.pop() {
        let Some(name) = word.strip_prefix('@') else {
            words.push(word);
            continue;
        };
        read.push(folder.join(name).canonical().unwrap_or_default());
        ensure!(read.len() <= limits::RESPONSE_FILES, "its response files include each other");
        let text = files::read(&folder.join(name)).with_context(|| format!("cannot read its response file {name}"))?;
        let inside = os::split_command(&String::from_utf8_lossy(without_bom(&text)).replace('\r', " "));
        pending
            .extend(inside.with_context(|| format!("its response file {name} has an open quote"))?.into_iter().rev());
    }
    Ok((words, read))
}

#[cfg(test)]
#[test]
fn only_what_shapes_the_code_is_kept() {
    for (given, expected) in [
        ("ccache cc -O2 -MD -MF a.d -MT a.o -oa.o -c a.c", Some("-O2 a.c")),
        ("env CCACHE_DIR=/c /bin/sccache cc -flto=thin -Werror=all -save-temps=obj -o a.o a.c", Some("a.c")),
        (
            "cc -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h a.c",
            Some("-Xclang -include -Xclang p.h a.c"),
        ),
        ("cc -mllvm -opt-bisect-limit=1 a.c", Some("-mllvm -opt-bisect-limit=1 a.c")),
        ("cc -x c++-header -o p.pch a.c", None),
    ] {
        let command =
            CompileCommand::new("/b".into(), Path::new("a.c"), given.split(' ').map(String::from).collect()).unwrap();
        assert_eq!(command.as_ref().map(|command| command.arguments.join(" ")).as_deref(), expected);
        assert!(command.is_none_or(|command| command.compiler == "cc"));
    }
}
