//! Pipes, and opening and waiting in ways that can be cancelled.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use crate::cancel::{Cancel, POLL_INTERVAL};

/// The end to read from, and the end to write to.
pub fn pipe() -> io::Result<(File, File)> {
    io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// A stream in both directions.
pub type Channel = UnixStream;

/// Our end of a channel, and the other as a child's standard input.
pub fn channel() -> io::Result<(Channel, Stdio)> {
    UnixStream::pair().map(|(ours, theirs)| (ours, OwnedFd::from(theirs).into()))
}

/// Waits until some of `files` can be read, or the time is up, and says which.
pub fn wait_for_input<'f>(files: impl Iterator<Item = &'f File>, timeout: Duration) -> Vec<bool> {
    let mut watched: Vec<_> = files.map(|file| PollFd::from_borrowed_fd(file.as_fd(), PollFlags::IN)).collect();
    _ = poll(&mut watched, Timespec::try_from(timeout).ok().as_ref());
    watched.iter().map(|file| !file.revents().is_empty()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Overwrite,
    Append,
}

/// A FIFO would block until its other end is opened, so that wait is made cancellable.
pub fn open(path: &Path, access: Access, cancel: &Cancel) -> io::Result<File> {
    let flags = match access {
        Access::Read => OFlags::RDONLY,
        Access::Overwrite => OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC,
        Access::Append => OFlags::WRONLY | OFlags::CREATE | OFlags::APPEND,
    };
    let file = loop {
        match rustix::fs::open(path, flags | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)) {
            Err(rustix::io::Errno::NXIO)
                if !cancel.is_requested() && path.metadata().is_ok_and(|found| found.file_type().is_fifo()) =>
            {
                std::thread::sleep(POLL_INTERVAL);
            }
            other => break File::from(other?),
        }
    };
    rustix::fs::fcntl_setfl(&file, flags & OFlags::APPEND)?;
    Ok(file)
}
