//! The FileCheck command. The `filecheck` binary and the runner's in-process calls both enter here.

mod arguments;
mod flags;

use std::io::{self, BufWriter};
use std::path::PathBuf;

use bstr::{BString, ByteSlice};

pub use self::arguments::Arguments;
use self::arguments::DumpWhen;
use self::flags::Id;
pub use self::flags::command;
use crate::cancel::Cancel;
use crate::check::dump::{self, Filter};
use crate::check::{Checked, Detail, Finding, Options, Printer, RawInput, Session};
use crate::shell::Call;

/// How many failures of one call the runner's report shows.
const FINDINGS: usize = 5;

/// What the runner wants to know of a call beyond its exit status.
#[derive(Debug, Default)]
pub struct Observation {
    pub status: u8,
    pub check_file: PathBuf,
    pub findings: Vec<Finding>,
    /// Whether to fill in `recording`.
    pub record: bool,
    pub recording: Option<Recording>,
}

/// Enough of a call to repeat it on an edited check file.
#[derive(Clone, Debug)]
pub struct Recording {
    pub check_file: PathBuf,
    pub options: Options,
    pub input: RawInput,
}

impl Recording {
    /// Checks the same input against `check_text`. Returns `None` if the check cannot be carried out.
    pub fn replay<R>(&self, check_text: &[u8], detail: Detail, inspect: impl FnOnce(&Checked) -> R) -> Option<R> {
        let options = Options { detail, ..self.options.clone() };
        let session = Session::new(self.check_file.as_os_str().as_encoded_bytes(), check_text.into(), &options);
        let printer = &mut Printer { out: &mut io::sink(), coloured: false };
        session.run(|_| Ok(self.input.clone()), &Cancel::default(), printer, |checked, _| inspect(checked)).ok()
    }
}

pub fn run(call: &mut Call, colour_by_default: bool, observation: Option<&mut Observation>) -> u8 {
    let Call { words, folder, environment, cancel, .. } = *call;
    let parsed = Arguments::parse(words, call.variable("FILECHECK_OPTS").unwrap_or_default(), folder);
    let coloured = parsed.as_ref().ok().and_then(|arguments| arguments.colour).unwrap_or(colour_by_default);
    let mut stderr = BufWriter::with_capacity(32 << 10, &mut *call.stderr);
    let printer = &mut Printer { out: &mut stderr, coloured };
    let arguments = match parsed {
        Ok(arguments) => arguments,
        Err(errors) => {
            printer.put(errors);
            return 1;
        }
    };
    let information = match arguments.information {
        Some(Id::Version) => {
            format!("filecheck (remarklit) {}, compatible with LLVM version 22\n", env!("CARGO_PKG_VERSION"))
        }
        Some(_) => command().render_help().to_string(),
        None if arguments.dump == Some(DumpWhen::Help) => flags::DUMP_HELP.to_owned(),
        None => {
            // From here on, all output goes through the printer.
            let mut reader = Call {
                words,
                folder,
                environment,
                cancel,
                stdin: call.stdin,
                stdout: &mut io::sink(),
                stderr: &mut io::sink(),
            };
            return check(&arguments, &mut reader, printer, observation).unwrap_or_else(|message| {
                printer.line(message);
                2
            });
        }
    };
    _ = call.stdout.write_all(information.as_bytes());
    0
}

fn check(
    arguments: &Arguments,
    call: &mut Call,
    printer: &mut Printer,
    mut observation: Option<&mut Observation>,
) -> Result<u8, BString> {
    let check_name = arguments.check_file.as_ref().ok_or("<check-file> not specified")?;
    validate_defines(&arguments.options)?;
    arguments.options.validate_prefixes().map_err(|message| format!("error: {message}"))?;
    let file = read(call, check_name, "check", false)?;
    let session = Session::new(file.name, file.bytes, &arguments.options);
    let (cancel, wants_findings) = (call.cancel, observation.is_some());
    let input_name = arguments.input_file.as_deref().map_or(&b"-"[..], |name| name);
    // A recording is wanted even of a call that stops before it reads its input, as one with no checks does.
    let mut recorded = None;
    if let (Some(observation), Some(check_file)) = (observation.as_mut(), file.path) {
        if observation.record {
            let input = recorded.insert(read(call, input_name, "input", true)?).clone();
            let (check_file, options) = (check_file.clone(), arguments.options.clone());
            observation.recording = Some(Recording { check_file, options, input });
        }
        observation.check_file = check_file;
    }
    let read_input = |folder_will_do| {
        let input = recorded.map_or_else(|| read(call, input_name, "input", folder_will_do), Ok)?;
        let has_more = || folder_will_do && input.several_files.is_some();
        if input.bytes.is_empty() && !arguments.options.allow_empty && !has_more() {
            let command_line = bstr::join(" ", call.words);
            return Err([
                b"FileCheck error: '",
                &input.name[..],
                b"' is empty.\nFileCheck command line:  ",
                &command_line,
            ]
            .concat()
            .into());
        }
        Ok(input)
    };
    let result = session.run(read_input, cancel, printer, |checked, printer| {
        report(checked, arguments, printer);
        (u8::from(!checked.passed()), Finding::all(checked).take(if wants_findings { FINDINGS } else { 0 }).collect())
    });
    let (status, findings) = result.unwrap_or_else(|refusal| (refusal.exit_status, Vec::from_iter(refusal.finding)));
    if let Some(observation) = observation {
        observation.findings = findings;
    }
    Ok(status)
}

fn read(call: &mut Call, name: &[u8], role: &str, folder_will_do: bool) -> Result<RawInput, BString> {
    let path = (name != b"-").then(|| call.path(name));
    let bytes = if folder_will_do && path.as_ref().is_some_and(|path| path.is_dir()) {
        Ok(Vec::new())
    } else {
        call.read(name)
    };
    let unopened =
        |error| [b"Could not open ", role.as_bytes(), b" file '", name, b"': ", os_message(&error).as_bytes()].concat();
    let shown = if path.is_some() { name } else { b"<stdin>" };
    let mut input = RawInput { bytes: bytes.map_err(unopened)?, name: shown.into(), path, several_files: None };
    if folder_will_do {
        input.find_remark_files().map_err(|error| format!("error: {error}"))?;
    }
    Ok(input)
}

/// The C library's wording, without Rust's "(os error 2)".
fn os_message(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

fn validate_defines(options: &Options) -> Result<(), BString> {
    let complaints = options.defines.iter().filter_map(|define| {
        let missing = match define.find_byte(b'=') {
            None => "equal sign",
            Some(0) => "variable name",
            Some(_) => return None,
        };
        Some(format!("Missing {missing} in command-line definition '-D{}'", define.as_bstr()))
    });
    let all = complaints.collect::<Vec<_>>().join("\n");
    if all.is_empty() { Ok(()) } else { Err(all.into()) }
}

pub fn report(checked: &Checked, arguments: &Arguments, printer: &mut Printer) {
    let when = arguments.dump.unwrap_or(DumpWhen::Fail);
    printer.trace(checked, when == DumpWhen::Never);
    if when == DumpWhen::Always || (when == DumpWhen::Fail && !checked.passed()) {
        printer.put("\nInput file: ");
        printer.put(&checked.input.source.name);
        printer.put("\nCheck file: ");
        printer.put(arguments.check_file.as_deref().map_or(&[][..], Vec::as_slice));
        printer.put("\n\n-dump-input=help explains the following input dump.\n\n");
        let filter =
            arguments.dump_filter.unwrap_or(if when == DumpWhen::Always { Filter::All } else { Filter::Error });
        dump::print(printer, checked, filter, arguments.dump_context.unwrap_or(5));
    }
}
