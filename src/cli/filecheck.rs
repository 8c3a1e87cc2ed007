//! The `filecheck` binary.

use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::ExitCode;

use crate::cancel::Cancel;
use crate::shell::{Call, Environment};
use crate::tools::filecheck;

pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().map(|word| word.into_vec().into()).collect();
    let options = std::env::var_os("FILECHECK_OPTS").map(|value| ("FILECHECK_OPTS".into(), value.into_vec().into()));
    let mut call = Call {
        words: &words,
        folder: Path::new(""),
        environment: &Environment::from_iter(options),
        stdin: &mut io::stdin(),
        stdout: &mut io::stdout(),
        stderr: &mut io::stderr(),
        cancel: &Cancel::default(),
    };
    let coloured = io::stderr().is_terminal() && anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
    filecheck::run(&mut call, coloured, None).into()
}
