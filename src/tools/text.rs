//! `cat` and `count`.

use std::error::Error;
use std::io::{self, Read};

use bstr::ByteSlice;

use crate::cancel::Cancel;
use crate::shell::{Call, open_for_reading, split_options};

pub type ToolResult = Result<u8, Box<dyn Error>>;

pub fn cat(call: &mut Call) -> ToolResult {
    let (options, files) = split_options(call.words, &["v", "show-nonprinting"])?;
    let names = if files.is_empty() { vec![&b"-"[..]] } else { files };
    for name in names {
        let path = call.path(name);
        let mut write = |chunk: &[u8]| {
            if options.is_empty() { call.stdout.write_all(chunk) } else { call.stdout.write_all(&visible(chunk)) }
        };
        let result = if name == b"-" {
            each_chunk(call.stdin, call.cancel, &mut write)
        } else {
            open_for_reading(&path, call.cancel).and_then(|mut file| each_chunk(&mut file, call.cancel, &mut write))
        };
        result.map_err(|error| format!("cat: {}: {error}", name.as_bstr()))?;
    }
    Ok(0)
}

/// Caret and `M-` notation.
fn visible(chunk: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(chunk.len());
    for &byte in chunk {
        out.extend(if byte.is_ascii() { &b""[..] } else { b"M-" });
        match byte & 0x7f {
            control if control.is_ascii_control() && !matches!(byte, b'\t' | b'\n') => {
                out.extend([b'^', control ^ 0x40])
            }
            plain => out.push(plain),
        }
    }
    out
}

pub fn count(call: &mut Call) -> ToolResult {
    let expected = call
        .words
        .get(1)
        .filter(|_| call.words.len() == 2)
        .and_then(|word| word.to_str().ok()?.trim_start().parse::<usize>().ok());
    let Some(expected) = expected else {
        writeln!(call.stderr, "usage: {} <expected line count>", call.words[0])?;
        return Ok(2);
    };
    let mut lines = 0;
    each_chunk(call.stdin, call.cancel, &mut |chunk| {
        lines += memchr::memchr_iter(b'\n', chunk).count();
        Ok(())
    })?;
    if lines == expected { Ok(0) } else { Err(format!("Expected {expected} lines, got {lines}.").into()) }
}

fn each_chunk(input: &mut dyn Read, cancel: &Cancel, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    while !cancel.is_requested() {
        match input.read(&mut buffer)? {
            0 => return Ok(()),
            length => take(&buffer[..length])?,
        }
    }
    Err(io::Error::other("cancelled"))
}
