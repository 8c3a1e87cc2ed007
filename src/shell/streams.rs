//! Reading from pipes without blocking past a cancellation, and keeping a bounded part of what they carry.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::cancel::{Cancel, POLL_INTERVAL};
use crate::limits::KEPT_OUTPUT_BYTES;
use crate::os::{self, Access};
use crate::shortage;

/// The first and last bytes written to it.
#[derive(Default)]
pub struct Capture {
    bytes: Vec<u8>,
    dropped: u64,
}

impl Capture {
    fn trim(&mut self) {
        let excess = self.bytes.len().saturating_sub(2 * KEPT_OUTPUT_BYTES);
        if excess > 0 {
            self.bytes.drain(KEPT_OUTPUT_BYTES..KEPT_OUTPUT_BYTES + excess);
            self.dropped += excess as u64;
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.trim();
        if self.dropped > 0 {
            let notice = format!("\n[{} bytes left out]\n", self.dropped);
            self.bytes.splice(KEPT_OUTPUT_BYTES..KEPT_OUTPUT_BYTES, notice.bytes());
        }
        self.bytes
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(8 * KEPT_OUTPUT_BYTES)];
        self.bytes.extend_from_slice(part);
        if self.bytes.len() > 8 * KEPT_OUTPUT_BYTES {
            self.trim();
        }
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Empties several pipes into captures from one thread, so that no writer blocks on a full one.
#[derive(Default)]
pub struct Pump {
    /// Each pipe, until its end, with what it has carried.
    pipes: Vec<(Option<File>, Capture)>,
}

impl Pump {
    /// Returns the pipe's number.
    pub fn add(&mut self, pipe: File) -> usize {
        self.pipes.push((Some(pipe), Capture::default()));
        self.pipes.len() - 1
    }

    pub fn is_open(&self, pipe: usize) -> bool {
        self.pipes[pipe].0.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.pipes.iter().all(|(pipe, _)| pipe.is_none())
    }

    pub fn dropped_bytes(&self, pipe: usize) -> u64 {
        self.pipes[pipe].1.dropped
    }

    pub fn close_all(&mut self) {
        self.pipes.iter_mut().for_each(|(pipe, _)| *pipe = None);
    }

    pub fn take(&mut self, pipe: usize) -> Vec<u8> {
        std::mem::take(&mut self.pipes[pipe].1).into_bytes()
    }

    /// Waits for any pipe or for `other`, drains the pipes, and returns whether `other` can be read.
    pub fn turn(&mut self, other: Option<&File>, timeout: Duration) -> bool {
        let open = self.pipes.iter().filter_map(|(pipe, _)| pipe.as_ref());
        let ready = os::wait_for_input(open.chain(other), timeout);
        for ((slot, capture), _) in
            self.pipes.iter_mut().filter(|(pipe, _)| pipe.is_some()).zip(&ready).filter(|(_, ready)| **ready)
        {
            let mut buffer = [0; 16 << 10];
            match slot.as_ref().map(|mut pipe| pipe.read(&mut buffer)) {
                Some(Ok(length @ 1..)) => _ = capture.write_all(&buffer[..length]),
                Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => *slot = None,
            }
        }
        other.is_some() && ready.last() == Some(&true)
    }
}

/// A reader that fails once cancelled, and keeps a pump turning while it waits.
pub struct CancellableReader<'a> {
    pub file: File,
    pub pump: Option<&'a mut Pump>,
    pub cancel: &'a Cancel,
}

impl CancellableReader<'_> {
    fn wait(&mut self) -> io::Result<()> {
        let mut no_pipes = Pump::default();
        let pump = self.pump.as_deref_mut().unwrap_or(&mut no_pipes);
        while !self.cancel.is_requested() {
            if pump.turn(Some(&self.file), POLL_INTERVAL) {
                return Ok(());
            }
        }
        Err(io::Error::other("cancelled"))
    }
}

impl Read for CancellableReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait()?;
        self.file.read(buffer)
    }
}

/// Opens a file for an in-process tool.
pub fn open_for_reading<'a>(path: &Path, cancel: &'a Cancel) -> io::Result<Box<dyn Read + 'a>> {
    let file = os::open(path, Access::Read, cancel).map_err(shortage::noted)?;
    Ok(if file.metadata()?.is_file() {
        Box::new(file)
    } else {
        Box::new(CancellableReader { file, pump: None, cancel })
    })
}

/// Opens a file for `<`. A FIFO reads as empty until it has a writer, so this waits for one.
pub fn open_as_stdin(path: &Path, cancel: &Cancel) -> io::Result<File> {
    let mut reader =
        CancellableReader { file: os::open(path, Access::Read, cancel).map_err(shortage::noted)?, pump: None, cancel };
    reader.wait().map(|()| reader.file)
}
