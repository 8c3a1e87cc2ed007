//! How a test's RUN lines call FileCheck, read without running them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use crate::check::Options;
use crate::shell::mask::unmask;
use crate::shell::syntax;
use crate::suite::{self, Script, Test};
use crate::tools::filecheck::Arguments;
use crate::tools::is_filecheck;

#[derive(Clone, Debug)]
pub struct Call {
    pub line: usize,
    pub check_file: PathBuf,
    pub options: Options,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The calls that read the test itself.
    pub calls: Vec<Call>,
    /// The calls that read another file, which may be a piece or a copy of the test.
    pub elsewhere: Vec<Call>,
    /// Whether FileCheck may be called in a way that could not be read, so that any prefix might be in use.
    pub is_partial: bool,
    /// The RUN lines, whose words other tools may take for prefixes.
    pub commands: String,
}

impl Usage {
    pub fn of(test: &Test, script: &Script) -> Self {
        let mut usage = Self::default();
        let lines = suite::expand(test, script, &test.exec_folder().join("Output"), true);
        usage.is_partial = lines.is_err();
        for line in lines.unwrap_or_default() {
            usage.read(&line.command, line.number.unwrap_or(1), test, 0);
            usage.commands.extend([&line.command, "\n"]);
        }
        usage
    }

    fn read(&mut self, command: &str, line: usize, test: &Test, depth: usize) {
        let Ok(pipelines) = syntax::parse(command) else {
            self.is_partial |= command.contains("FileCheck");
            return;
        };
        for command in pipelines.iter().flat_map(|pipeline| &pipeline.commands) {
            let words: Vec<BString> = command.words.iter().map(|word| unmask(&word.text)).collect();
            let first = words.iter().find(|word| !matches!(&word[..], b"not" | b"!") && !word.ends_with(b"/not"));
            // A substitution that is not defined here, or a script of the suite's, may hide a call.
            self.is_partial |= first.is_some_and(|word| {
                word.starts_with(b"%") || word.starts_with(b"$") || word.contains_str("check") && !is_filecheck(word)
            });
            let Some(at) = words.iter().position(|word| is_filecheck(word)) else {
                let nested = command.words.iter().filter(|word| depth == 0 && word.text.contains("FileCheck "));
                nested.for_each(|word| self.read(&word.text, line, test, depth + 1));
                continue;
            };
            let parsed = Arguments::parse(&words[at..], b"", Path::new("/nonexistent")).ok();
            let Some(Arguments { check_file: Some(file), options, .. }) =
                parsed.filter(|parsed| parsed.options.validate_prefixes().is_ok())
            else {
                self.is_partial = true;
                continue;
            };
            let call = Call { line, check_file: test.exec_folder().join(file.to_path_lossy()), options };
            if call.check_file == test.source() { &mut self.calls } else { &mut self.elsewhere }.push(call);
        }
    }

    pub fn prefixes(&self) -> BTreeSet<&str> {
        self.calls.iter().chain(&self.elsewhere).flat_map(|call| call.options.check_prefixes()).collect()
    }

    pub fn is_comment_prefix(&self, word: &str) -> bool {
        word == "COM" || self.calls.iter().any(|call| call.options.comment_prefixes().contains(&word))
    }
}
