//! Bitstream remarks, in container version 0 (LLVM 19) and 1 (LLVM 22 and MLIR).

use std::borrow::Cow;
use std::path::Path;

use bstr::ByteSlice;

use super::bits::{Entry, Stream};
use super::error::FormatError;
use crate::remarks::record::{Dialect, Kind, Record, Visitor};
use crate::remarks::wordings::fill_empty_pass;
use crate::{files, limits};

pub const MAGIC: &[u8] = b"RMRK";

const META_BLOCK: u64 = 8;
const REMARK_BLOCK: u64 = 9;

const CONTAINER_INFO: u64 = 1;
const STRING_TABLE: u64 = 3;
const EXTERNAL_FILE: u64 = 4;
const HEADER: u64 = 5;
const LOCATION: u64 = 6;
const HOTNESS: u64 = 7;
const ARGUMENT_WITH_LOCATION: u64 = 8;
const ARGUMENT: u64 = 9;

#[derive(Default)]
struct Metadata<'a> {
    version: Option<u64>,
    strings: Option<Vec<Cow<'a, str>>>,
    external_file: Option<&'a [u8]>,
}

pub fn read(bytes: &[u8], path: Option<&Path>, visit: &mut Visitor) -> Result<(), FormatError> {
    let own = metadata(bytes)?;
    let Some(external) = own.external_file else { return records(bytes, &own, visit) };
    // The recorded path is absolute, so a moved build is looked for beside the metadata too.
    let recorded = external.to_path_lossy();
    let beside = path.zip(recorded.file_name()).map(|(path, name)| path.with_file_name(name));
    let bytes = [Some(recorded.to_path_buf()), beside]
        .into_iter()
        .flatten()
        .filter(|file| file.is_file())
        .find_map(|file| files::read(&file).ok());
    let bytes = bytes.filter(|bytes| bytes.starts_with(MAGIC));
    let bytes = bytes.ok_or_else(|| {
        FormatError::whole(format!("only metadata; its remarks are in {}, which cannot be read", recorded.display()))
    })?;
    let theirs = metadata(&bytes)?;
    records(&bytes, if theirs.strings.is_some() { &theirs } else { &own }, visit)
}

/// A pass of its own, because version 1 puts the strings after the remarks.
fn metadata(bytes: &[u8]) -> Result<Metadata<'_>, FormatError> {
    let (mut stream, mut metadata) = (Stream::new(bytes), Metadata::default());
    while let Some(entry) = stream.next()? {
        match entry {
            Entry::Record { block: META_BLOCK, code: CONTAINER_INFO, fields } => {
                metadata.version = fields.first().copied()
            }
            Entry::Record { block: META_BLOCK, code: STRING_TABLE, .. } => {
                metadata.strings = Some(stream.blob.split(|&byte| byte == 0).map(String::from_utf8_lossy).collect());
            }
            Entry::Record { block: META_BLOCK, code: EXTERNAL_FILE, .. } => metadata.external_file = Some(stream.blob),
            _ => {}
        }
    }
    match metadata.version {
        Some(0 | 1) => Ok(metadata),
        Some(version) => {
            Err(FormatError::whole(format!("bitstream container version {version} is not supported; use YAML")))
        }
        None => Err(stream.malformed("no container version")),
    }
}

fn records(bytes: &[u8], metadata: &Metadata, visit: &mut Visitor) -> Result<(), FormatError> {
    let strings = metadata.strings.as_deref().ok_or_else(|| {
        FormatError::whole(match metadata.version {
            Some(0) => {
                "no string table: it is in the object file's __LLVM,__remarks section, so read that file instead"
            }
            _ => "no string table at the end; the bitstream is torn",
        })
    })?;
    let (mut stream, mut record) = (Stream::new(bytes), Record::default());
    record.reset(Dialect::Serialized, 0);
    while let Some(entry) = stream.next()? {
        let understood = match entry {
            Entry::Record { block: REMARK_BLOCK, code, fields } => fill(&mut record, code, fields, strings).is_some(),
            Entry::EndOfBlock(REMARK_BLOCK) if record.kind.is_some() => {
                record.compose_message();
                fill_empty_pass(&mut record);
                visit(&record);
                record.reset(Dialect::Serialized, 0);
                true
            }
            Entry::Record { block, .. } | Entry::EndOfBlock(block) => block == META_BLOCK || block == 0,
        };
        if !understood || record.size() > limits::RECORD_BYTES {
            return Err(stream.malformed("malformed remark"));
        }
    }
    Ok(())
}

fn fill(record: &mut Record, code: u64, fields: &[u64], strings: &[Cow<str>]) -> Option<()> {
    let string = |index: u64| strings.get(usize::try_from(index).ok()?);
    match (code, fields) {
        (HEADER, &[kind, name, pass, function]) => {
            record.kind = Some(match kind {
                1 => Kind::Passed,
                2 => Kind::Missed,
                3..=5 => Kind::Analysis,
                6 => Kind::Failure,
                _ => return None,
            });
            record.set_name(string(name)?);
            record.set_pass(string(pass)?);
            record.set_function(string(function)?);
        }
        (LOCATION, &[file, line, column]) => {
            record.set_location(string(file)?, line.try_into().ok()?, column.try_into().ok()?)
        }
        (HOTNESS, &[hotness]) => record.hotness = Some(hotness),
        (ARGUMENT, &[key, value]) => record.push_argument(string(key)?, string(value)?),
        (ARGUMENT_WITH_LOCATION, &[key, value, file, line, column]) => {
            record.push_argument(string(key)?, string(value)?);
            record.set_related(string(file)?, line.try_into().ok()?, column.try_into().ok()?);
        }
        _ => return None,
    }
    Some(())
}
