//! Pipes, and waiting for them in a way that can be cancelled.

#![expect(unsafe_code, reason = "the standard library cannot size a pipe, look into one, or make one with two ways")]

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, CreatePipe, PIPE_REJECT_REMOTE_CLIENTS, PeekNamedPipe};

use super::files::NULL_DEVICE;
use crate::cancel::Cancel;
use crate::os::launch::Access;

/// Pipes are polled, so one must hold what a tool writes between two looks.
const PIPE_BYTES: u32 = 256 << 10;
const LONGEST_NAP: Duration = Duration::from_millis(1);

pub fn pipe() -> io::Result<(File, File)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: on success, both are new handles that nothing else owns.
    unsafe {
        if CreatePipe(&raw mut reader, &raw mut writer, null(), PIPE_BYTES) == 0 {
            return Err(io::Error::last_os_error());
        }
        Ok((File::from_raw_handle(reader), File::from_raw_handle(writer)))
    }
}

/// It has room for one client, so the opening fails if anyone else has connected.
pub fn channel() -> io::Result<(File, Stdio)> {
    let name = format!(r"\\.\pipe\remarklit-{:x}", fastrand::u128(..));
    let wide: Vec<u16> = name.encode_utf16().chain([0]).collect();
    let mode = PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE;
    // SAFETY: the name ends in a zero, and the handle is a new one.
    let ours = unsafe {
        match CreateNamedPipeW(wide.as_ptr(), mode, PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, null()) {
            INVALID_HANDLE_VALUE => return Err(io::Error::last_os_error()),
            handle => File::from_raw_handle(handle),
        }
    };
    Ok((ours, File::options().read(true).write(true).open(name)?.into()))
}

pub fn wait_for_input<'f>(files: impl Iterator<Item = &'f File>, timeout: Duration) -> Vec<bool> {
    let (files, started): (Vec<_>, _) = (files.collect(), Instant::now());
    loop {
        let ready: Vec<_> = files.iter().map(|file| is_ready(file)).collect();
        if ready.contains(&true) || started.elapsed() >= timeout {
            return ready;
        }
        std::thread::sleep(LONGEST_NAP.min(started.elapsed()));
    }
}

/// Reading never waits on a pipe that has ended, or on what is no pipe.
fn is_ready(file: &File) -> bool {
    let mut available = 0;
    // SAFETY: the handle is open, and only the count is written.
    let is_open_pipe =
        unsafe { PeekNamedPipe(file.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut available, null_mut()) != 0 };
    !is_open_pipe || available > 0
}

pub fn open(path: &Path, access: Access, _cancel: &Cancel) -> io::Result<File> {
    match access {
        Access::Read => File::open(path),
        _ if path == NULL_DEVICE => File::options().write(true).open(path),
        Access::Overwrite => File::create(path),
        Access::Append => {
            // Many programs fail on a handle that may only append, so this seeks as lit does.
            let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
            _ = io::Seek::seek(&mut file, io::SeekFrom::End(0));
            Ok(file)
        }
    }
}
