//! One check from start to end: parse the file, read the input, match. Every user of the engine comes through here.

use bstr::BString;

use super::file::CheckFile;
use super::finding::Finding;
use super::input::{Input, RawInput};
use super::matcher::Matcher;
use super::options::Options;
use super::problem::Problem;
use super::remark;
use super::source::Sources;
use super::style::Printer;
use super::trace::Attempt;
use crate::cancel::Cancel;

/// A finished match.
pub struct Checked<'a> {
    pub options: &'a Options,
    pub sources: &'a Sources,
    pub input: &'a Input,
    pub trace: &'a [Attempt<'a>],
}

impl Checked<'_> {
    pub fn passed(&self) -> bool {
        !self.trace.iter().any(Attempt::failed)
    }
}

/// A check that could not be carried out. Its messages have been printed.
pub struct Refusal {
    pub exit_status: u8,
    pub finding: Option<Finding>,
}

pub struct Session<'o> {
    options: &'o Options,
    sources: Sources,
}

impl<'o> Session<'o> {
    pub fn new(name: impl Into<BString>, text: Vec<u8>, options: &'o Options) -> Self {
        Self { options, sources: Sources::new(name, text, options) }
    }

    /// The input is read only once the check file has parsed. `read_input` is told whether a folder will do, and
    /// its error is printed as it is.
    pub fn run<R>(
        &self,
        read_input: impl FnOnce(bool) -> Result<RawInput, BString>,
        cancel: &Cancel,
        printer: &mut Printer,
        inspect: impl FnOnce(&Checked, &mut Printer) -> R,
    ) -> Result<R, Refusal> {
        let Self { options, sources } = self;
        let file = self.parse(printer)?;
        let mut refuse = |problem: Problem| self.refuse(&[problem], printer);
        let wants_records = file.has_remark_checks();
        let raw = read_input(wants_records).map_err(|message| refuse(Problem::unplaced(message)))?;
        let input = Input::new(raw, wants_records, options)
            .map_err(|error| refuse(Problem::unplaced(format!("error: {error}"))))?;
        if wants_records {
            remark::validate(&file, &sources.file.text, &input, options).map_err(&mut refuse)?;
        }
        let mut matcher = Matcher::new(&file, &input, options, &sources.file.text, cancel);
        matcher.run().map_err(|halt| {
            crate::shortage::note(halt);
            refuse(Problem { at: matcher.current.map(|d| d.text), ..Problem::unplaced(halt.to_string()) })
        })?;
        Ok(inspect(&Checked { options, sources, input: &input, trace: &matcher.trace }, printer))
    }

    fn parse(&self, printer: &mut Printer) -> Result<CheckFile<'_>, Refusal> {
        let mut problems = Vec::new();
        let file = CheckFile::parse(&self.sources, self.options, &mut problems);
        let refusal = self.refuse(&problems, printer);
        file.ok_or(refusal)
    }

    fn refuse(&self, problems: &[Problem], printer: &mut Printer) -> Refusal {
        problems.iter().for_each(|problem| printer.problem(&self.sources, problem));
        let last = problems.last();
        Refusal {
            exit_status: last.map_or(2, |problem| problem.exit_status),
            finding: last.map(|problem| Finding::of_problem(&self.sources, problem)),
        }
    }
}
