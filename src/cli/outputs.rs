//! Keeps a command from writing over what it reads.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::os;

/// How much of a file is looked at to tell what it holds.
const HEAD_BYTES: u64 = 64 << 10;

/// Refuses an output that is one of `inputs`.
pub fn refuse_input(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let is_input = output.is_file() && inputs.into_iter().any(|input| os::is_same_file(input.as_ref(), output));
    ensure!(!is_input, "{} is one of the inputs; name another file to write to", output.display());
    Ok(())
}

/// A glob after an option gives that option the first input, so a file that could be one is not replaced either.
/// `describe` says what such a file holds, given its start.
pub fn refuse_like_input(output: &Path, describe: impl Fn(&[u8]) -> Option<&'static str>) -> Result<()> {
    let mut head = Vec::new();
    if output.is_file() {
        _ = File::open(output).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    }
    describe(&head).map_or(Ok(()), |content| {
        Err(anyhow::anyhow!(
            "{} holds {content}, and was not replaced; name another file to write to",
            output.display()
        ))
    })
}

pub fn save(path: &Path, text: &str) -> Result<()> {
    os::replace_file(path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}
