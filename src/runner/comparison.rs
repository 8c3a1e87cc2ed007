//! Decides whether a test could compare the output of one call with that of another.
//!
//! It lists what cannot compare. Any other command, such as `diff`, `cmp`, `sort` or a script, may.

use std::path::{Component, Path};

use bstr::{BString, ByteSlice};

use crate::shell::Invocation;
use crate::shell::syntax::{Command, Pipeline, RedirectOperator};
use crate::tools::filecheck::Arguments;

/// These turn an input into an output. Given two inputs, a linker or a compiler can tell whether they are equal.
const PRODUCERS: &str = "opt llc clang clang++ clang-cl lld ld.lld ld64.lld lld-link wasm-ld ld.gold mlir-opt \
    mlir-translate yaml2obj obj2yaml llvm-ar llvm-as llvm-bcanalyzer llvm-dis llvm-dwarfdump llvm-link llvm-lto llvm-lto2 \
    llvm-mc llvm-mca llvm-nm llvm-objcopy llvm-objdump llvm-opt-report llvm-profdata llvm-readelf llvm-readobj \
    llvm-strip cat";
const BYSTANDERS: &str = "cd chmod count echo export false mkdir rm split-file test touch true";
/// The word after one of these is no file whose content goes into the output.
const OPTIONS_WITH_VALUES: &str = "-o -x -triple -mtriple -aux-triple -target -target-abi -target-cpu -target-feature \
    -internal-isystem -ferror-limit -filetype -run-pass -fopenmp-host-ir-file-path";

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split_whitespace().any(|listed| listed.as_bytes() == word)
}

/// `source` is the test's path.
pub fn may_compare<'p>(lines: impl Iterator<Item = &'p [Pipeline]>, source: &Path) -> bool {
    let is_harmless = |command: &Command| {
        let words = command.plain_words();
        let invocation = Invocation::of(&words);
        match invocation.tool() {
            _ if command.reads_file_into_word() => false,
            _ if invocation.is_filecheck() => Arguments::parse(invocation.words, b"", Path::new(""))
                .is_ok_and(|parsed| parsed.check_file.is_some_and(|file| file.to_path_lossy() == source)),
            tool if is_listed(PRODUCERS, tool) => !joins(command, &invocation, source),
            tool => is_listed(BYSTANDERS, tool),
        }
    };
    !lines.flatten().flat_map(|pipeline| &pipeline.commands).all(is_harmless)
}

/// Whether a command may put the output of several calls into one stream.
fn joins(command: &Command, invocation: &Invocation, source: &Path) -> bool {
    let folder = source.with_file_name("");
    let is_checked_in = |path: &Path| {
        (path == source || path == folder || path.starts_with(folder.join("Inputs")))
            && !path.components().any(|part| part == Component::ParentDir)
    };
    let is_input = |pair: &&[BString]| {
        let (previous, word) = (&pair[0], &pair[1]);
        let is_operand = !is_listed(OPTIONS_WITH_VALUES, previous) && (word == "-" || !word.starts_with(b"-"));
        is_operand && !is_checked_in(&word.to_path_lossy())
    };
    command.redirects.iter().any(|redirect| redirect.operator == RedirectOperator::Append)
        || command.has_glob()
        || invocation.words.windows(2).filter(is_input).count() > 1
}

#[cfg(test)]
#[test]
fn only_listed_commands_cannot_compare() {
    for (script, expected) in [
        ("opt /a.ll -pass-remarks-output=t && cat t | FileCheck /a.ll", false),
        ("opt /a.ll -o 1 && opt /a.ll -o 2 && llvm-link 1 2", true),
        ("opt /a.ll -o 1 && lli 1", true),
        ("opt /a.ll -o 1 && opt /a.ll -o 2 && llvm-nm 1 2 | FileCheck /a.ll", true),
        ("llvm-opt-report -r / /Inputs/a.yaml /Inputs/b.yaml | FileCheck /a.ll", false),
        ("clang -triple x86_64 -x c -include-pch 1 /a.ll | FileCheck /a.ll", false),
        ("clang -triple x86_64 -x ir 1 2 | FileCheck /a.ll", true),
        ("opt /a.ll -o 1 && test -s 1", false),
        ("llvm-nm /Inputs/../Output/1 /Inputs/../Output/2 | FileCheck /a.ll", true),
        ("opt /a.ll >> t && opt /a.ll >> t && FileCheck /a.ll < t", true),
        ("opt /a.ll -o 1 && opt /a.ll | FileCheck 1", true),
        ("opt /a.ll -o 1 && opt /a.ll | not diff - 1", true),
        ("opt /a.ll -o 1 && opt /a.ll | FileCheck /a.ll -DX=%{readfile:1}", true),
    ] {
        let line =
            crate::shell::syntax::parse(&crate::shell::mask::Masked::from_syntax(script), Default::default()).unwrap();
        assert_eq!(may_compare([&line[..]].into_iter(), Path::new("/a.ll")), expected, "{script}");
    }
}
