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
use crate::os::launch::Access;

/// Held to start a process where a new pipe is inherited until a second call marks it, as on macOS. A process that
/// inherited another test's pipe would keep it from ending.
#[cfg(not(linux))]
pub(super) static NEW_PIPES: std::sync::RwLock<()> = std::sync::RwLock::new(());

/// The end to read from, and the end to write to.
pub fn pipe() -> io::Result<(File, File)> {
    #[cfg(not(linux))]
    let _alone = NEW_PIPES.write();
    io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// Our end of a stream in both directions, and the other as a child's standard input.
pub fn channel() -> io::Result<(File, Stdio)> {
    UnixStream::pair().map(|(ours, theirs)| (OwnedFd::from(ours).into(), OwnedFd::from(theirs).into()))
}

/// Waits until some of `files` can be read, or the time is up, and says which.
pub fn wait_for_input<'f>(files: impl Iterator<Item = &'f File>, timeout: Duration) -> Vec<bool> {
    let mut watched: Vec<_> = files.map(|file| PollFd::from_borrowed_fd(file.as_fd(), PollFlags::IN)).collect();
    _ = poll(&mut watched, Timespec::try_from(timeout).ok().as_ref());
    watched.iter().map(|file| !file.revents().is_empty()).collect()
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
