//! The built-in tools as programs: the `filecheck` binary, and `remarklit` when it is called by a tool's name.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use crate::cancel::Cancel;
use crate::os::{self, Environment};
use crate::shell::{Call, Negation, is_filecheck};
use crate::tools::filecheck::handover;
use crate::{project, tools};

pub fn filecheck() -> u8 {
    os::survive_closed_pipes();
    let coloured = io::stderr().is_terminal() && anstream::stderr().current_choice() != anstream::ColorChoice::Never;
    as_program(|call| match std::env::var_os(handover::VARIABLE) {
        Some(folder) => handover::run_and_save(call, Path::new(&folder)),
        None => tools::filecheck::run(call, coloured, None),
    })
}

/// Runs the tool that this process was started as, if it was started as one.
pub(super) fn by_name(arguments: &[OsString]) -> Option<u8> {
    match str::from_utf8(os::program_name(arguments.first()?.as_encoded_bytes())).ok()? {
        "not" => Some(not(&arguments[1..])),
        project::WRAPPER_NAME => Some(project::run_rustc(&arguments[1..]).unwrap_or_else(|error| {
            crate::terminal::complain(&format!("{error:#}"));
            1
        })),
        name if os::act_as_guardian(name) => Some(0),
        name if is_filecheck(name.as_bytes()) => Some(suites_own_filecheck(arguments).unwrap_or_else(filecheck)),
        name => {
            tools::LLVM_UTILITIES.contains(&name).then(|| as_program(|call| tools::run_utility(call, &mut Vec::new())))
        }
    }
}

/// In a real shell, a call with an option that ours does not know goes to the FileCheck that it stands in for.
fn suites_own_filecheck(arguments: &[OsString]) -> Option<u8> {
    let (program, words) = (std::env::var_os(handover::SUITES_OWN)?, words());
    let is_unknown = !tools::is_ordinary(&words, Path::new(""));
    let status = is_unknown
        .then(|| Command::new(program).args(&arguments[1..]).env_remove(handover::SUITES_OWN).status())?
        .ok()?;
    Some(status.code().unwrap_or(2) as u8)
}

fn words() -> Vec<bstr::BString> {
    std::env::args_os().map(|word| word.into_encoded_bytes().into()).collect()
}

fn as_program(tool: impl FnOnce(&mut Call) -> u8) -> u8 {
    let words = words();
    let options =
        std::env::var_os("FILECHECK_OPTS").map(|value| ("FILECHECK_OPTS".into(), value.into_encoded_bytes().into()));
    let mut call = Call {
        words: &words,
        folder: Path::new(""),
        environment: &Environment::from_iter(options),
        stdin: &mut io::stdin(),
        stdout: &mut io::stdout(),
        stderr: &mut io::stderr(),
        cancel: &Cancel::default(),
    };
    let status = tool(&mut call);
    _ = call.stdout.flush();
    status
}

fn not(arguments: &[OsString]) -> u8 {
    let expects_crash = arguments.first().is_some_and(|first| first == "--crash");
    let Some((program, arguments)) = arguments[usize::from(expects_crash)..].split_first() else {
        return 1;
    };
    let (negation, variables) =
        if expects_crash { (Negation::Crash, &Negation::QUIET_CRASH[..]) } else { (Negation::Program, &[][..]) };
    let status = Command::new(program).args(arguments).envs(variables.iter().copied()).status();
    let status = status
        .inspect_err(|error| crate::terminal::complain(&format!("unable to run `{}`: {error}", program.display())));
    u8::from(!status.is_ok_and(|status| negation.apply(status.into()).succeeded()))
}
