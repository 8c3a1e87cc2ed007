//! Decides whether a test could compare the output of one call with that of another.
//!
//! It lists what cannot compare. Any other command, such as `diff`, `cmp`, `sort` or a script, may.

use std::hash::{BuildHasher, Hash};
use std::path::{Component, Path};

use bstr::{BString, ByteSlice};

use crate::shell::Invocation;
use crate::shell::syntax::{Command, Pipeline, RedirectOperator};
use crate::tools::filecheck::Arguments;
use crate::tools::split_file;

/// These turn their inputs into an output. Given two versions of one thing, they may tell whether those are equal.
const PRODUCERS: &str = "opt llc clang clang++ clang-cl lld ld.lld ld64.lld lld-link wasm-ld ld.gold mlir-opt \
    mlir-translate yaml2obj obj2yaml llvm-ar llvm-as llvm-bcanalyzer llvm-dis llvm-dwarfdump llvm-link llvm-lto llvm-lto2 \
    llvm-mc llvm-mca llvm-nm llvm-objcopy llvm-objdump llvm-opt-report llvm-profdata llvm-readelf llvm-readobj \
    llvm-remarkutil llvm-strip cat";
const BYSTANDERS: &str = "cd chmod count echo export false mkdir rm split-file test touch true";
/// The word after one of these is no file whose content goes into the output.
const OPTIONS_WITH_VALUES: &str = "-o -x -arch -triple -mtriple -aux-triple -target -target-abi -target-cpu -target-feature \
    -internal-isystem -ferror-limit -filetype -run-pass -fopenmp-host-ir-file-path -main-file-name -m -plugin \
    -exported-symbol --opt-remarks-filename --opt-remarks-format --opt-remarks-passes";

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split_whitespace().any(|listed| listed.as_bytes() == word)
}

/// `source` is the test's path, and `text` its content.
pub fn may_compare<'p>(lines: impl Iterator<Item = &'p [Pipeline]>, source: &Path, text: &[u8]) -> bool {
    let (mut joins_outputs, mut origins) =
        (false, Origins { source, parts: split_file::parts(text), outputs: Vec::new() });
    for pipeline in lines.flatten() {
        let mut piped = None;
        for command in &pipeline.commands {
            let words = command.plain_words();
            let invocation = Invocation::of(&words);
            let is_harmless = match invocation.tool() {
                _ if command.reads_file_into_word() => false,
                _ if invocation.is_filecheck() => {
                    Arguments::parse(invocation.words, b"", Path::new("")).is_ok_and(|parsed| {
                        parsed.check_file.is_some_and(|file| file.to_path_lossy() == source || *file == *b"/dev/null")
                    })
                }
                tool if is_listed(PRODUCERS, tool) => {
                    let inputs = origins.of_inputs(command, &invocation, piped);
                    let made = Vec::from_iter(inputs.iter().filter(|input| !matches!(input, Origin::CheckedIn(_))));
                    let appends =
                        command.redirects.iter().any(|redirect| redirect.operator == RedirectOperator::Append);
                    let has_twins = made.iter().enumerate().any(|(index, one)| made[..index].contains(one));
                    joins_outputs |= made.len() > 1;
                    piped = Some(origins.add_outputs(command, &invocation, &inputs));
                    !(has_twins || appends || command.has_glob_operand())
                }
                tool => is_listed(BYSTANDERS, tool),
            };
            if !is_harmless {
                return true;
            }
        }
    }
    // FileCheck compares two parts of one input only through a variable or a back-reference.
    joins_outputs && (defines_variable(text) || text.contains_str(r"\1"))
}

/// Where a file's content came from. Two files with the same origin may be versions of one thing.
#[derive(Clone, Copy, Hash, PartialEq)]
enum Origin {
    /// Holds a hash of its path.
    CheckedIn(u64),
    /// Holds a hash of the tool and of its inputs' origins, whatever its options were.
    Made(u64),
    Unknown,
}

struct Origins<'t> {
    source: &'t Path,
    /// The files that `split-file` makes from the test.
    parts: Vec<split_file::Part<'t>>,
    /// Those that the test's commands have named so far.
    outputs: Vec<(BString, Origin)>,
}

impl Origins<'_> {
    fn of_inputs(&self, command: &Command, invocation: &Invocation, piped: Option<Origin>) -> Vec<Origin> {
        let operands = invocation.words.array_windows().filter(|[previous, word]| is_operand(previous, word));
        let files = operands.map(|[_, word]| word.clone()).chain(redirected(command, RedirectOperator::Read));
        files.map(|file| self.of_file(&file)).chain(piped).collect()
    }

    fn of_file(&self, file: &BString) -> Origin {
        let (path, folder) = (file.to_path_lossy(), self.source.with_file_name(""));
        let is_checked_in = (path == self.source || path == folder || path.starts_with(folder.join("Inputs")))
            && !path.components().any(|part| part == Component::ParentDir);
        if is_checked_in {
            return Origin::CheckedIn(hash(file));
        }
        // An output may have taken a part's name, under another spelling of its folder.
        let name = base_name(file);
        match self.outputs.iter().rfind(|(output, _)| base_name(output) == name) {
            Some((output, origin)) if output == file => *origin,
            None if self.parts.iter().any(|part| part.name == name) => Origin::CheckedIn(hash(name)),
            _ => Origin::Unknown,
        }
    }

    fn add_outputs(&mut self, command: &Command, invocation: &Invocation, inputs: &[Origin]) -> Origin {
        let origin = Origin::Made(hash((invocation.tool(), inputs)));
        let named = invocation.words.array_windows().filter(|[option, _]| option == "-o").map(|[_, file]| file.clone());
        self.outputs.extend(named.chain(redirected(command, RedirectOperator::Write)).map(|file| (file, origin)));
        origin
    }
}

fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

fn is_operand(previous: &[u8], word: &[u8]) -> bool {
    // To a linker `-r` is a flag, and to llvm-lto2 it comes before `file,symbol,flags`.
    let is_resolution = previous == b"-r" && base_name(word).contains(&b',');
    !(word.starts_with(b"-") || is_listed(OPTIONS_WITH_VALUES, previous) || is_resolution)
}

fn redirected(command: &Command, operator: RedirectOperator) -> impl Iterator<Item = BString> {
    let redirects = command.redirects.iter().filter(move |redirect| redirect.operator == operator);
    redirects.map(|redirect| redirect.target.text.unmasked())
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

fn defines_variable(text: &[u8]) -> bool {
    text.split_str("[[").skip(1).any(|block| block.split_str("]]").next().is_some_and(|inside| inside.contains(&b':')))
}

#[cfg(test)]
#[test]
fn only_listed_commands_cannot_compare() {
    for (script, checks, expected) in [
        ("opt /a.ll -pass-remarks-output=t && cat t | FileCheck /a.ll", "[[X:.*]]", false),
        ("opt /a.ll -o 1 && opt /Inputs/b.ll > 2 && llvm-link 1 2 | FileCheck /a.ll", "text", false),
        ("opt /a.ll -o 1 && opt -O2 < /a.ll > 2 && llvm-link 1 2", "", true),
        ("opt /a.ll | llc -o 1 && opt /a.ll | llc | ld.lld 1 -", "", true),
        ("opt /a.ll --o=1 && opt /a.ll --o=2 && llvm-link 1 2", "", true),
        ("opt /a.ll -o 1 && lli 1", "", true),
        ("opt /a.ll -o 1 && llvm-lto2 run -r 1,f,p -r 1,g,p 1", "", false),
        ("llc /a.ll -o 1 && llc /a.ll -o 2 && ld.lld -r 1 2", "", true),
        ("opt /a.ll -o 1 && opt /Inputs/b.ll -o 2 && llvm-nm 1 2 | FileCheck /a.ll", "[[X:.*]]", true),
        ("llvm-opt-report -r / /Inputs/a.yaml /Inputs/b.yaml | FileCheck /a.ll", "[[X:.*]]", false),
        ("clang -triple x86_64 -x c -include-pch 1 /a.ll | FileCheck /a.ll", "[[X:.*]]", false),
        ("clang -triple x86_64 -x ir 1 2 | FileCheck /a.ll", "[[X:.*]]", true),
        ("opt /a.ll -pass-remarks=.* | FileCheck /dev/null --implicit-check-not x", "", false),
        ("opt /a.ll -o 1.bc && llvm-link *.bc", "", true),
        ("llvm-mc t/a.s -o 1 && llvm-mc t/b.s -o 2 && ld.lld 1 2", "#--- a.s\n#--- b.s\n", false),
        ("llvm-mc t/a.s -o 1 && llvm-mc t/b.s -o 2 && ld.lld 1 2", "CHECK: --- a.s\nCHECK: --- b.s\n", true),
        ("llvm-mc t/a.s -o 1 && llvm-mc ./a.s -o 2 && ld.lld 1 2", "#--- a.s\n#--- b.s\n", true),
        ("opt /a.ll -o t/a.s && opt /a.ll -o t/b.s && cat a.s b.s", "#--- a.s\n#--- b.s\n", true),
        ("opt /a.ll -o 1 && test -s 1", "", false),
        ("llvm-nm /Inputs/../Output/1 /Inputs/../Output/2 | FileCheck /a.ll", "[[X:.*]]", true),
        ("opt /a.ll >> t && opt /a.ll >> t && FileCheck /a.ll < t", "[[X:.*]]", true),
        ("opt /a.ll -o 1 && opt /a.ll | FileCheck 1", "", true),
        ("opt /a.ll -o 1 && opt /a.ll | not diff - 1", "", true),
        ("opt /a.ll -o 1 && opt /a.ll | FileCheck /a.ll -DX=%{readfile:1}", "", true),
    ] {
        let line =
            crate::shell::syntax::parse(&crate::shell::mask::Masked::from_syntax(script), Default::default()).unwrap();
        assert_eq!(may_compare([&line[..]].into_iter(), Path::new("/a.ll"), checks.as_bytes()), expected, "{script}");
    }
}
