//! Decides whether a RUN line plainly cannot affect another, or be affected by one. In doubt, it says no.

use std::path::Path;

use bstr::ByteSlice;

use crate::shell::mask::unmask;
use crate::shell::syntax::{Command, Pipeline};
use crate::suite::Test;

/// Tools that write only to standard output unless an option says otherwise.
const FILTERS: [&str; 12] = [
    "FileCheck",
    "filecheck",
    "count",
    "echo",
    "cat",
    "opt",
    "llvm-mc",
    "llvm-mca",
    "mlir-opt",
    "mlir-translate",
    "yaml2obj",
    "llvm-opt-report",
];
/// Tools that, given a file and no `-o`, write one beside it.
const COMPILERS: [&str; 3] = ["llc", "llvm-as", "llvm-dis"];
const CLANGS: [&str; 2] = ["clang", "clang++"];
/// What keeps clang from writing a file.
const CLANG_CHECKS_ONLY: [&str; 4] = ["-fsyntax-only", "-emit-llvm-only", "-E", "-###"];

/// An option with one of these in it may name, write or load a file. The exceptions follow.
const FILE_WORDS: [&str; 27] = [
    "out",
    "file",
    "dir",
    "path",
    "dump",
    "save",
    "dot",
    "view",
    "temps",
    "record",
    "prof",
    "cache",
    "json",
    "trace",
    "load",
    "plugin",
    "module",
    "coverage",
    "report",
    "repro",
    "stats",
    "split-dwarf",
    "usage",
    "export",
    "-log",
    "-M",
    "serialize",
];
const HARMLESS: [&str; 9] = [
    "disable-output",
    "split-input-file",
    "filetype",
    "dump-input",
    "profile-summary",
    "module(",
    "layout",
    "outlin",
    "without",
];

pub fn is_independent(line: &[Pipeline], test: &Test) -> bool {
    line.iter().flat_map(|pipeline| &pipeline.commands).all(|command| is_contained(command, test))
}

fn is_contained(command: &Command, test: &Test) -> bool {
    let is_source = |word: &str| {
        let path = unmask(word).to_path_lossy().into_owned();
        path.starts_with(&test.suite.source_root)
            && path.is_file()
            && !path.iter().any(|part| part == "Output" || part == "..")
    };
    let redirects_are_contained =
        command.redirects.iter().all(|redirect| match (redirect.operator, redirect.target.text.as_str()) {
            (_, "/dev/null") => true,
            ("<", target) => is_source(target),
            (operator, target) => operator == ">&" && target == "1" && redirect.descriptor.is_some(),
        });
    let name = |word: &str| Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or_default().to_owned();
    let mut words = command.words.iter().map(|word| word.text.as_str()).skip_while(|word| name(word) == "not");
    let tool = words.next().map(name).unwrap_or_default();
    let arguments: Vec<&str> = words.collect();
    let is_checker = matches!(&*tool, "FileCheck" | "filecheck");

    let (mut previous, mut names_output, mut names_source) = ("", false, false);
    for &argument in &arguments {
        let value = argument.split_once('=').map_or(argument, |(_, value)| value);
        let is_discarded = matches!(argument.trim_start_matches("-o").trim_start_matches('='), "-" | "/dev/null");
        let is_fine = match argument {
            _ if previous == "-o" || (argument.len() > 2 && argument.starts_with("-o") && is_discarded) => is_discarded,
            _ if tool == "echo" || tool == "count" || previous == "-internal-isystem" => true,
            "-" | "-o" | "/dev/null" => true,
            _ if !argument.starts_with('-') && is_source(argument) => !may_name_file(previous) || is_checker,
            _ if is_checker && argument.contains("input-file") => is_source(value),
            _ if is_checker => {
                !argument.starts_with('@')
                    && (argument.starts_with('-') || (previous.starts_with('-') && !argument.contains(['/', '.'])))
            }
            _ if argument.starts_with('-') => {
                !may_name_file(argument) && !argument.contains('/') && !argument.starts_with("-o=")
            }
            _ => previous.starts_with('-') && !argument.contains(['/', '.', '@']) && !may_name_file(argument),
        };
        if !is_fine {
            return false;
        }
        names_output |= is_discarded && (previous == "-o" || argument.starts_with("-o"));
        names_source |= is_source(argument);
        previous = argument;
    }
    let writes_nothing = FILTERS.contains(&&*tool)
        || (COMPILERS.contains(&&*tool) && (names_output || !names_source))
        || (CLANGS.contains(&&*tool)
            && (names_output || CLANG_CHECKS_ONLY.iter().any(|option| arguments.contains(option))));
    writes_nothing
        && redirects_are_contained
        && !command.words.iter().any(|word| word.is_glob || word.text.contains("%{readfile"))
}

fn may_name_file(option: &str) -> bool {
    let rest = HARMLESS.iter().fold(option.to_owned(), |rest, harmless| rest.replace(harmless, ""));
    FILE_WORDS.iter().any(|word| rest.contains(word))
}
