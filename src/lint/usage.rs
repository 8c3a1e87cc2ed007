//! How a test's RUN lines call FileCheck, read without running them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use crate::check::Options;
use crate::shell::mask::Masked;
use crate::shell::{Invocation, is_filecheck, syntax};
use crate::suite::{self, Script, Test};
use crate::tools::filecheck::Arguments;

/// Every combination of this many `%if` conditions is tried.
const CONDITIONS: usize = 6;

#[derive(Clone, Debug)]
pub struct FileCheckCall {
    pub line: usize,
    pub check_file: PathBuf,
    pub options: Options,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The calls that read the test itself.
    pub calls: Vec<FileCheckCall>,
    /// The calls that read another file, which may be a piece or a copy of the test.
    pub elsewhere: Vec<FileCheckCall>,
    /// Whether FileCheck may be called in a way that could not be read, so that any prefix might be in use.
    pub is_partial: bool,
    /// Whether a prefix comes from a substitution or a parameter, so that another set-up may use another.
    pub depends_on_configuration: bool,
    /// The RUN lines, whose words other tools may take for prefixes.
    pub commands: String,
    /// The lines on which a tool that reads a program is given none, and its output is checked.
    pub starved: BTreeSet<(usize, String)>,
}

impl Usage {
    pub fn of(test: &Test, script: &Script) -> Self {
        let mut usage = Self::default();
        let (output, conditions) = (test.exec_folder().join("Output"), RefCell::new(Vec::<String>::new()));
        // Each `%if` condition is a bit of `choices`, in the order in which they turn up.
        let mut choices = 0;
        while choices < 1 << conditions.borrow().len().min(CONDITIONS) {
            let holds = |text: &str, _: &_| {
                let mut known = conditions.borrow_mut();
                let bit = known.iter().position(|other| other == text).unwrap_or_else(|| {
                    known.push(text.into());
                    known.len() - 1
                });
                bit < CONDITIONS && choices >> bit & 1 == 1
            };
            let lines = suite::expand_as_if(test, script, &output, &holds);
            usage.is_partial |= lines.is_err();
            for line in lines.unwrap_or_default() {
                usage.read(&line.command, line.number.unwrap_or(1), test, 0);
                usage.commands.extend([line.command.syntax(), "\n"]);
            }
            choices += 1;
        }
        let sets_options = usage.commands.contains("FILECHECK_OPTS")
            || test
                .config
                .environment
                .get(b"FILECHECK_OPTS".as_slice())
                .is_some_and(|options| options.contains_str("prefix"));
        usage.is_partial |= conditions.borrow().len() > CONDITIONS || sets_options;
        let is_written = |prefix: &&str| script.steps.iter().any(|step| step.text.contains(prefix));
        usage.depends_on_configuration =
            usage.prefixes().iter().any(|prefix| *prefix != "CHECK" && !is_written(prefix));
        usage
    }

    fn read(&mut self, command: &Masked, line: usize, test: &Test, depth: usize) {
        let Ok(pipelines) = syntax::parse(command, test.config.dialect) else {
            self.is_partial |= command.syntax().contains("FileCheck");
            return;
        };
        self.starved.extend(pipelines.iter().filter_map(starved_tool).map(|tool| (line, tool)));
        for command in pipelines.iter().flat_map(|pipeline| &pipeline.commands) {
            let words = command.plain_words();
            let invocation = Invocation::of(&words);
            // A substitution that is not defined here, or a script, may hide a call.
            let (tool, is_script) =
                (invocation.tool(), |word: &BString| word.ends_with(b".sh") || word.ends_with(b".py"));
            self.is_partial |= tool.starts_with(b"%")
                || tool.starts_with(b"$")
                || (tool.contains_str("check") && !invocation.is_filecheck())
                || words.iter().any(|word| is_script(word) || word.starts_with(b"@"))
                    && words.iter().any(|word| *word == test.source().as_os_str().as_encoded_bytes());
            // A program that is no known wrapper, such as `timeout` or `xargs`, may run FileCheck too.
            let Some(at) = words.iter().position(|word| is_filecheck(word)) else {
                let nested =
                    command.words.iter().filter(|word| depth == 0 && word.text.syntax().contains("FileCheck "));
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
            let call = FileCheckCall { line, check_file: test.exec_folder().join(file.to_path_lossy()), options };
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

/// The first tool of a pipeline into FileCheck, if it reads standard input when it has no file, and has neither.
fn starved_tool(pipeline: &syntax::Pipeline) -> Option<String> {
    const READERS: [&str; 9] =
        ["llc", "opt", "lli", "llvm-as", "llvm-dis", "llvm-mc", "llvm-mca", "mlir-translate", "yaml2obj"];
    let (first, rest) = pipeline.commands.split_first()?;
    let words = first.plain_words();
    let invocation = Invocation::of(&words);
    let tool = invocation.tool().to_str_lossy();
    let is_input =
        |pair: &[BString]| pair[0] != "-o" && !pair[1].starts_with(b"-") && pair[1].find_byteset("/.%$").is_some();
    let only_informs = |word: &BString| {
        ["help", "version", "print-", "list", "show-dialects"].iter().any(|asks| word.contains_str(asks))
    };
    let is_starved = (READERS.contains(&&*tool) || tool.ends_with("-opt"))
        && invocation.wrappers.is_empty()
        && !invocation.words.windows(2).any(is_input)
        && !invocation.words[1..].iter().any(only_informs)
        && !first.redirects.iter().any(|redirect| redirect.operator == syntax::RedirectOperator::Read)
        && rest.iter().any(|command| Invocation::of(&command.plain_words()).is_filecheck());
    is_starved.then(|| tool.into())
}
