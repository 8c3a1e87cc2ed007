//! The files that a test reads, and the tests that a change to a file affects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::files::Canonical;
use crate::os::find_program;
use crate::shell::Invocation;
use crate::shell::syntax::{self, RedirectOperator};
use crate::suite::{self, Script, Test};

pub type Paths = BTreeSet<PathBuf>;

pub fn is_configuration(path: &Path) -> bool {
    path.file_name().is_some_and(suite::is_configuration)
}

/// The test's file, the files that its commands name, their programs, and LLVM's libraries beside those.
pub fn dependencies(test: &Test) -> Paths {
    let script = std::fs::read(test.source()).ok().and_then(|bytes| Script::parse(&bytes).ok()).unwrap_or_default();
    let lines = suite::expand(test, &script, &test.exec_folder().join("Output")).unwrap_or_default();
    let pipelines = lines.iter().flat_map(|line| syntax::parse(&line.command, test.config.dialect).unwrap_or_default());
    let search_path = test.config.environment.get(b"PATH".as_slice()).cloned().unwrap_or_default();
    let mut files = Paths::from([test.source()]);
    for command in pipelines.flat_map(|pipeline| pipeline.commands) {
        let mut words = command.plain_words();
        let tool =
            Invocation::of(&words).words.first().and_then(|tool| find_program(tool, &search_path, Path::new("/")));
        let inputs = command.redirects.iter().filter(|redirect| redirect.operator == RedirectOperator::Read);
        words.extend(inputs.map(|redirect| redirect.target.text.unmasked()));
        // A path may be the value of an option, as in `-I/folder`.
        let named = words.iter().filter_map(|word| {
            (0..word.len()).map(|at| word[at..].to_path_lossy()).find(|path| path.is_absolute()).map(PathBuf::from)
        });
        for path in named.filter(|path| path.is_file()).chain(tool) {
            files.extend(path.canonical().into_iter().chain([path]));
        }
    }
    let libraries = libraries_beside(&files);
    files.into_iter().chain(libraries).collect()
}

fn libraries_beside(files: &Paths) -> Paths {
    let is_own_bin = |folder: &&Path| folder.ends_with("bin") && *folder != Path::new("/usr/bin");
    let tool_folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).filter(is_own_bin).collect();
    let entries =
        tool_folders.into_iter().flat_map(|folder| folder.with_file_name("lib").read_dir()).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.as_os_str().as_encoded_bytes().contains_str(".so")).collect()
}

/// `needs` has each test's dependencies.
pub fn affected<'t>(tests: &[&'t Test], needs: &[Paths], changed: &Paths) -> Vec<&'t Test> {
    let chosen: BTreeSet<usize> = changed.iter().flat_map(|path| affected_by(path, tests, needs)).collect();
    chosen.into_iter().map(|index| tests[index]).collect()
}

/// A file that no command names, such as a header, affects the tests that mention it, or else the tests nearest it.
fn affected_by(path: &Path, tests: &[&Test], needs: &[Paths]) -> Vec<usize> {
    let those = |is_wanted: &dyn Fn(usize) -> bool| {
        Some((0..tests.len()).filter(|&index| is_wanted(index)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let mentions = |index: usize| {
        !is_configuration(path) && std::fs::read(tests[index].source()).is_ok_and(|text| text.contains_str(name))
    };
    let is_below =
        |folder: &Path, test: &Test| folder.starts_with(&test.suite.source_root) && test.source().starts_with(folder);
    those(&|index| needs[index].contains(path))
        .or_else(|| those(&mentions))
        .or_else(|| path.ancestors().find_map(|folder| those(&|index| is_below(folder, tests[index]))))
        .unwrap_or_default()
}
