//! Reads remarks from a stream, a file or a folder, telling the format from the content.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::lines::Lines;
use super::record::Record;
use super::{baseline, bitstream, text, yaml};
use crate::files::{walk_failure, without_bom};
use crate::limits;

pub const LONE_CARRIAGE_RETURN: &str = "its lines end in a lone carriage return; save it with LF or CRLF";

pub type Visitor<'a> = dyn FnMut(&Record) + 'a;

/// What is wrong with an input, and where in it.
#[derive(Debug)]
pub struct Damage {
    position: String,
    cause: String,
}

impl Damage {
    pub fn on_line(line: usize, cause: impl Into<String>) -> Self {
        Self { position: format!(":{line}"), cause: cause.into() }
    }

    pub fn at_byte(byte: usize, cause: impl Into<String>) -> Self {
        Self { position: format!(": byte {byte}"), cause: cause.into() }
    }

    pub fn whole(cause: impl fmt::Display) -> Self {
        Self { position: String::new(), cause: cause.to_string() }
    }

    pub fn record_too_large(line: usize) -> Self {
        Self::on_line(line, format!("a record is larger than the limit of {} MiB", limits::RECORD_BYTES >> 20))
    }

    pub fn in_input(self, name: impl fmt::Display) -> ReadError {
        ReadError(format!("{name}{}: {}", self.position, self.cause))
    }
}

/// `FILE:LINE: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

/// Whether an input that starts with `bytes` has no lines for its records to point at.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(bitstream::MAGIC)
}

/// Calls `visit` on each record. `path` is where the stream is stored, if a file beside it may be needed.
pub fn read_stream(
    name: &str,
    path: Option<&Path>,
    input: &mut dyn Read,
    visit: &mut Visitor,
) -> Result<(), ReadError> {
    read(path, input, visit).map_err(|damage| damage.in_input(name))
}

fn read(path: Option<&Path>, input: &mut dyn Read, visit: &mut Visitor) -> Result<(), Damage> {
    let mut head = Vec::new();
    input.take(512).read_to_end(&mut head).map_err(Damage::whole)?;
    if is_binary(&head) {
        input.read_to_end(&mut head).map_err(Damage::whole)?;
        return bitstream::read(&head, path, visit);
    }
    match head[..] {
        [0x1f, 0x8b, ..] => {
            return Err(Damage::whole("compressed data; for gcc, use -fopt-info in place of its JSON record"));
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(Damage::whole("UTF-16 text; save it as UTF-8")),
        _ if head.starts_with(b"REMARKS\0") => return Err(Damage::whole(yaml::STRING_TABLE)),
        _ if head.starts_with(b"--- !") && head.contains(&b'\r') && !head.contains(&b'\n') => {
            return Err(Damage::whole(LONE_CARRIAGE_RETURN));
        }
        _ if baseline::is_baseline(&head) => {
            return Err(Damage::whole("this is a baseline, which only `remarklit diff` reads, as the file OLD"));
        }
        _ if head.contains(&0) => return Err(Damage::whole("binary data that is not a remark bitstream")),
        _ => {}
    }
    let mut stream = BufReader::with_capacity(64 << 10, head.as_slice().chain(input));
    read_lines(&mut stream, visit)
}

/// YAML records may sit among other output, as with `-pass-remarks-output=-`, so the two readers take turns.
fn read_lines(input: &mut dyn BufRead, visit: &mut Visitor) -> Result<(), Damage> {
    let mut lines = Lines::new(input)?;
    let (mut record, mut yaml, mut text) = (Record::default(), yaml::Reader::default(), text::Reader::default());
    while let Some(line) = lines.peek() {
        let found = if yaml::starts_record(line) {
            yaml.read(&mut lines, &mut record).map(|()| true)
        } else if yaml.is_stray(line) {
            Err(lines.damage("this line is outside any record; the file is torn or damaged"))
        } else {
            text.read(&mut lines, &mut record)
        };
        if found? {
            visit(&record);
        }
    }
    Ok(())
}

/// A file and its ThinLTO shards (`FILE.thin.N...`), or every remark file below a folder.
pub fn files_at(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    if path.is_dir() { remark_files(path) } else { Ok(with_shards(path)) }
}

/// `-` is standard input.
pub fn read_file(file: &Path, visit: &mut Visitor) -> Result<(), ReadError> {
    if file == "-" {
        return read_stream("<stdin>", None, &mut io::stdin(), visit);
    }
    let name = file.display().to_string();
    let mut input = File::open(file).map_err(|error| Damage::whole(error).in_input(&name))?;
    read_stream(&name, Some(file), &mut input, visit)
}

fn with_shards(path: &Path) -> Vec<PathBuf> {
    let lead = [path.file_name().unwrap_or_default().as_encoded_bytes(), b".thin."].concat();
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let shards = folder.read_dir().into_iter().flatten().flatten();
    let shards = shards.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(&lead));
    let mut files: Vec<_> = shards.map(|entry| entry.path()).collect();
    files.sort();
    // llvm-lto writes the shards alone.
    if files.is_empty() || path.exists() {
        files.insert(0, path.to_owned());
    }
    files
}

/// A build folder holds much else, so a file counts only if a compiler named it as remarks or it starts as remarks do.
fn remark_files(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry.map_err(|error| ReadError(walk_failure(&error)))?.into_path();
        if !path.is_file() {
            continue;
        }
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let mut head = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(32).read_to_end(&mut head))
            .map_err(|error| Damage::whole(error).in_input(path.display()))?;
        let named =
            [".opt.yaml", ".opt.bitstream", ".opt.ld.yaml", ".remarks"].iter().any(|end| name.ends_with_str(end));
        let first_line = ByteSlice::lines(without_bom(&head)).next().unwrap_or_default().to_str_lossy();
        if named || is_binary(&head) || yaml::kind(&first_line).is_some() {
            files.push(path);
        }
    }
    Ok(files)
}
