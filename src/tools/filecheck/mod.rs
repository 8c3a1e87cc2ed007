//! The FileCheck command. The `filecheck` binary and the runner's in-process calls both enter here.

mod arguments;
mod flags;
pub mod handover;

use std::io::{self, BufWriter};
use std::path::PathBuf;

use bstr::{BString, ByteSlice};

pub use self::arguments::Arguments;
use self::flags::Id;
pub use self::flags::command;
use crate::cancel::Cancel;
use crate::check::render::dump::{DumpWhen, report};
use crate::check::{
    self, CheckError, CheckFile, Checked, Detail, Diagnostic, Input, Options, ParseErrors, Printer, RawInput, Sources,
};
use crate::shell::Call;

/// How many failures of one call the runner's report shows.
const DIAGNOSTICS: usize = 5;

/// What the runner wants to know of a call beyond its exit status.
#[derive(Debug, Default)]
pub struct Observation {
    pub status: u8,
    pub check_file: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether to fill in `recording`.
    pub record: bool,
    pub recording: Option<Recording>,
}

/// Enough of a call to repeat it on an edited check file.
#[derive(Clone, Debug)]
pub struct Recording {
    pub check_file: PathBuf,
    pub check_text: Vec<u8>,
    pub options: Options,
    pub input: RawInput,
}

impl Recording {
    /// Checks the same input against `check_text`. Returns `None` if the check cannot be carried out.
    pub fn replay<R>(&self, check_text: &[u8], detail: Detail, inspect: impl FnOnce(&Checked) -> R) -> Option<R> {
        let options = Options { detail, ..self.options.clone() };
        let sources = Sources::new(self.check_file.as_os_str().as_encoded_bytes(), check_text.into(), &options);
        let file = CheckFile::parse(&sources, &options, &mut ParseErrors::default())?;
        let input = Input::new(self.input.clone(), &file).ok()?;
        check::check(&file, &input, &Cancel::default()).ok().map(|checked| inspect(&checked))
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
        None if arguments.dump.when == Some(DumpWhen::Help) => flags::DUMP_HELP.to_owned(),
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
            return run_check(&arguments, &mut reader, printer, observation).unwrap_or_else(|message| {
                printer.line(message);
                2
            });
        }
    };
    _ = call.stdout.write_all(information.as_bytes());
    0
}

/// The error is a message for which FileCheck exits with 2.
fn run_check(
    arguments: &Arguments,
    call: &mut Call,
    printer: &mut Printer,
    mut observation: Option<&mut Observation>,
) -> Result<u8, BString> {
    let (options, check_name) =
        (&arguments.options, arguments.check_file.as_ref().ok_or("<check-file> not specified")?);
    validate_defines(options)?;
    options.validate_prefixes().map_err(|message| format!("error: {message}"))?;
    let RawInput { name, path, bytes, .. } = read(call, check_name, "check", false)?;
    // A recording is wanted even of a call that stops before it reads its input, as one with no checks does.
    let mut recorded = None;
    if let (Some(observation), Some(check_file)) = (observation.as_mut(), path) {
        if observation.record {
            let input = recorded.insert(read(call, arguments.input_name(), "input", true)?).clone();
            observation.recording = Some(Recording {
                check_file: check_file.clone(),
                check_text: bytes.clone(),
                options: options.clone(),
                input,
            });
        }
        observation.check_file = check_file;
    }

    let (sources, mut errors) = (Sources::new(name, bytes, options), ParseErrors::default());
    let file = CheckFile::parse(&sources, options, &mut errors);
    errors.printed.iter().for_each(|error| printer.check_error(&sources, error));
    let Some(file) = file else {
        let fatal = errors.printed.last();
        let diagnostics = fatal.into_iter().chain(&errors.further).map(|error| Diagnostic::of_error(&sources, error));
        observe(observation, diagnostics);
        return Ok(fatal.map_or(2, |error| error.exit_status));
    };

    let input = read_input(recorded, arguments, &file, call);
    let checked = input.as_ref().map_err(CheckError::clone).and_then(|input| check::check(&file, input, call.cancel));
    match checked {
        Ok(checked) => {
            report(&checked, check_name, arguments.dump, printer);
            observe(observation, Diagnostic::all(&checked));
            Ok(u8::from(!checked.passed()))
        }
        Err(error) => {
            printer.check_error(&sources, &error);
            observe(observation, [Diagnostic::of_error(&sources, &error)].into_iter());
            Ok(error.exit_status)
        }
    }
}

fn observe(observation: Option<&mut Observation>, diagnostics: impl Iterator<Item = Diagnostic>) {
    if let Some(observation) = observation {
        observation.diagnostics = diagnostics.take(DIAGNOSTICS).collect();
    }
}

/// As in LLVM, the input is read only once the check file has parsed.
fn read_input(
    recorded: Option<RawInput>,
    arguments: &Arguments,
    file: &CheckFile,
    call: &mut Call,
) -> Result<Input, CheckError<'static>> {
    let reads_remarks = file.has_remark_checks();
    let raw = recorded.map_or_else(|| read(call, arguments.input_name(), "input", reads_remarks), Ok);
    let raw = raw.map_err(CheckError::unplaced)?;
    if raw.bytes.is_empty() && !arguments.options.allow_empty && !(reads_remarks && raw.several_files.is_some()) {
        let command_line = bstr::join(" ", call.words);
        let message = [b"FileCheck error: '", &raw.name[..], b"' is empty.\nFileCheck command line:  ", &command_line];
        return Err(CheckError::unplaced(message.concat()));
    }
    Input::new(raw, file)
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
