//! The tools that run inside the runner: arguments and streams in, an exit status out.

mod diff;
mod diff_text;
pub mod filecheck;
pub mod split_file;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bstr::{BString, ByteSlice};

pub use self::diff::Difference;
use self::filecheck::{Arguments, Observation};
use crate::check::syntax::directives::first_remark_modifier;
use crate::os::{self, program_name};
use crate::shell::{Call, Toolbox, is_filecheck};
use crate::{files, shortage};

/// The tools that LLVM builds for tests, and that remarklit stands in for.
pub const LLVM_UTILITIES: [&str; 3] = ["not", "count", "split-file"];

pub const EXTERNAL_IGNORES_REMARKS: &str =
    "LLVM's FileCheck ignores {REMARK} checks, so they cannot run with --external-filecheck";

/// Any other FileCheck would pass such a call without checking it.
fn reads_remark_checks(words: &[BString], folder: &Path) -> bool {
    let check_file = Arguments::parse(words, b"", folder).ok().and_then(|arguments| arguments.check_file);
    let path = check_file.map(|name| folder.join(name.to_path_lossy())).filter(|path| path.is_file());
    path.and_then(|path| files::read(&path).ok()).is_some_and(|text| first_remark_modifier(&text).is_some())
}

/// Whether a built-in is known to do with a call just what LLVM's tool does. Of the others, it may not know an option.
pub fn is_ordinary(words: &[BString], folder: &Path) -> bool {
    match program_name(&words[0]) {
        b"FileCheck" => Arguments::parse(words, b"", folder).is_ok_and(|arguments| arguments.information.is_none()),
        b"count" => matches!(words, [_, number] if !number.is_empty() && number.iter().all(u8::is_ascii_digit)),
        b"split-file" => split_file::is_ordinary(words, folder),
        _ => true,
    }
}

/// Runs any tool but FileCheck and `not`.
pub fn run_utility(call: &mut Call, differences: &mut Vec<Difference>) -> u8 {
    let result = match program_name(&call.words[0]) {
        b"cat" => text::cat(call),
        b"count" => text::count(call),
        b"diff" => diff::run(call, differences),
        _ => split_file::run(call),
    };
    result.unwrap_or_else(|error| {
        let error = error.downcast().map_or_else(|other| other, |cause| shortage::noted(*cause).into());
        _ = writeln!(call.stderr, "{error}");
        1
    })
}

/// The in-process tools of one RUN line, and what its FileCheck calls found.
#[derive(Default)]
pub struct Tools {
    pub external_filecheck: bool,
    /// In a Python-configured suite, a `filecheck` on PATH is the suite's own.
    pub defer_to_installed: bool,
    /// The tool that this test is about, which must be the suite's own.
    pub under_test: Option<&'static str>,
    pub record: bool,
    pub observations: Mutex<Vec<Observation>>,
    /// Kept only for a recording.
    pub differences: Mutex<Vec<Difference>>,
}

impl Toolbox for Tools {
    fn provides(&self, words: &[BString], folder: &Path, installed: &dyn Fn() -> Option<PathBuf>) -> bool {
        let is_bare = !os::is_path(&words[0]);
        let name = program_name(&words[0]);
        let is_under_test = self.under_test.is_some_and(|tool| tool.as_bytes() == name);
        if self.defer_to_installed && (is_under_test || !is_ordinary(words, folder)) && installed().is_some() {
            return is_filecheck(name) && reads_remark_checks(words, folder);
        }
        match name {
            b"cat" | b"diff" => is_bare,
            b"FileCheck" => !self.external_filecheck || reads_remark_checks(words, folder),
            b"filecheck" if is_bare => {
                let is_replaced = self.external_filecheck || (self.defer_to_installed && installed().is_some());
                !is_replaced || reads_remark_checks(words, folder)
            }
            // A program of the same name that does not sit beside a FileCheck is something else.
            base if LLVM_UTILITIES.iter().any(|tool| tool.as_bytes() == base) => {
                (is_bare && !self.defer_to_installed)
                    || installed()
                        .map_or(is_bare, |path| os::program_file(&path.with_file_name(""), "FileCheck").exists())
            }
            _ => false,
        }
    }

    fn run(&self, call: &mut Call) -> u8 {
        if !is_filecheck(&call.words[0]) {
            let mut found = Vec::new();
            let status = run_utility(call, &mut found);
            self.differences
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(found.into_iter().filter(|_| self.record));
            return status;
        }
        if self.external_filecheck {
            _ = writeln!(call.stderr, "error: {EXTERNAL_IGNORES_REMARKS}");
            return 2;
        }
        let mut observation = Observation { record: self.record, ..Observation::default() };
        let status = filecheck::run(call, false, Some(&mut observation));
        observation.status = status;
        self.observations.lock().unwrap_or_else(PoisonError::into_inner).push(observation);
        status
    }
}
