//! Passes a recording to the runner from a FileCheck that a real shell started.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{Arguments, Observation, Recording};
use crate::check::RawInput;
use crate::shell::Call;

/// Names the folder to save recordings in.
pub const VARIABLE: &str = "REMARKLIT_RECORD";

/// Names the suite's own FileCheck, for the calls that ours cannot read.
pub const SUITES_OWN: &str = "REMARKLIT_SUITES_FILECHECK";

#[derive(Deserialize, Serialize)]
struct Saved {
    words: Vec<Vec<u8>>,
    more_options: Vec<u8>,
    folder: PathBuf,
    status: u8,
    check_file: PathBuf,
    check_text: Vec<u8>,
    input: Vec<u8>,
    several_files: Option<Vec<PathBuf>>,
}

pub fn run_and_save(call: &mut Call, into: &Path) -> u8 {
    let mut observation = Observation { record: true, ..Observation::default() };
    let status = super::run(call, false, Some(&mut observation));
    let (Some(Recording { check_file, check_text, input, .. }), Ok(folder)) =
        (observation.recording, std::env::current_dir())
    else {
        return status;
    };
    let saved = Saved {
        words: call.words.iter().map(|word| word.to_vec()).collect(),
        more_options: call.variable("FILECHECK_OPTS").unwrap_or_default().into(),
        check_file: folder.join(check_file),
        folder,
        status,
        check_text,
        input: input.bytes,
        several_files: input.several_files,
    };
    // A call that is not saved is not updated.
    _ = fs::create_dir_all(into)
        .and_then(|()| fs::write(into.join(std::process::id().to_string()), serde_json::to_vec(&saved)?));
    status
}

pub fn load(folder: &Path) -> Vec<Observation> {
    let observation = |file: fs::DirEntry| {
        let saved: Saved = serde_json::from_slice(&fs::read(file.path()).ok()?).ok()?;
        let words: Vec<BString> = saved.words.into_iter().map(Into::into).collect();
        let options = Arguments::parse(&words, &saved.more_options, &saved.folder).ok()?.options;
        let input = RawInput { bytes: saved.input, several_files: saved.several_files, ..RawInput::default() };
        let recording =
            Recording { check_file: saved.check_file.clone(), check_text: saved.check_text, options, input };
        Some(Observation {
            status: saved.status,
            check_file: saved.check_file,
            recording: Some(recording),
            ..Observation::default()
        })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(observation).collect()
}
