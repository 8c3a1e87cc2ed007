//! The runner's side of one fork server. `shim.rs` is the other side, and describes the messages.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rustix::fs::{MemfdFlags, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};

use super::allowance;
use super::copies::{Copies, Library};
use super::eligibility::process_qualifies;
use super::extents::Extent;
use super::stamp::Stamp;
use crate::shell::call::Environment;
use crate::shell::spawn::Launch;
use crate::shell::streams::Pump;

const GREETING: &[u8] = b"remarklit warm\0";
const LARGEST_MESSAGE: usize = 96 << 10;
const LOADING_TIME: Duration = Duration::from_millis(500);
/// File times lag the clock by up to this.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The shim in memory, with the path by which a child can load it. No file is written, so no mount can forbid it.
static SHIM: LazyLock<Option<(File, PathBuf)>> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/libshim.so"));
    (bytes.len() as u64 <= allowance::file_bytes()).then_some(())?;
    let mut file = File::from(rustix::fs::memfd_create("remarklit-warm", MemfdFlags::CLOEXEC).ok()?);
    file.write_all(bytes).ok()?;
    let path = Path::new("/proc/self").canonicalize().ok()?.join(format!("fd/{}", file.as_raw_fd()));
    // A shim that failed to load would let the tool run for real.
    rustix::fs::access(&path, rustix::fs::Access::READ_OK | rustix::fs::Access::EXEC_OK).ok()?;
    Some((file, path))
});

pub struct Server {
    process: Pid,
    socket: File,
    started: SystemTime,
    /// The program and its libraries. They have stamps once the server has greeted us.
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// Those that are to be mapped from a copy, once there is one. The largest has the first claim to one.
    awaited: Vec<Arc<Library>>,
    ready: bool,
}

pub enum Refusal {
    /// This call must run cold, but a later one may not.
    NotNow,
    Never,
}

impl Server {
    /// Starts loading the tool, and does not wait for it.
    pub fn start(launch: &Launch, mut environment: Environment) -> Option<Self> {
        let (_, shim) = SHIM.as_ref()?;
        let (ours, theirs) =
            rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None).ok()?;
        environment.insert("LD_PRELOAD".into(), shim.as_os_str().as_encoded_bytes().into());
        // With the socket as all three streams, anything that a constructor prints spoils the greeting.
        let (theirs, started) = (File::from(theirs), SystemTime::now());
        let launch = Launch { words: &launch.words[..1], environment: &environment, streams: [&theirs; 3], ..*launch };
        Some(Self {
            process: launch.start().ok()?,
            socket: ours.into(),
            started,
            files: vec![(launch.path.to_owned(), None)],
            awaited: Vec::new(),
            ready: false,
        })
    }

    /// Forks the tool. The new process is a child of this one, as a cold one would be.
    pub fn call(&mut self, launch: &Launch, copies: &Arc<Copies>) -> Result<Pid, Refusal> {
        if !self.ready {
            self.greet(copies)?;
        }
        if self.files.iter().any(|(path, stamp)| Stamp::of(path) != *stamp) {
            return Err(Refusal::Never);
        }
        self.adopt_copies(copies)?;
        let request = call_request(launch).ok_or(Refusal::NotNow)?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder: OwnedFd =
            rustix::fs::open(launch.folder.join("."), flags, Mode::empty()).map_err(|_| Refusal::NotNow)?;
        let [stdin, stdout, stderr] = launch.streams.map(File::as_fd);
        self.send(&request, &[stdin, stdout, stderr, folder.as_fd()])?;
        let mut reply = [0; 4];
        retry_on_intr(|| rustix::net::recv(&self.socket, &mut reply, RecvFlags::empty()))
            .map_err(|_| Refusal::Never)?;
        Pid::from_raw(i32::from_ne_bytes(reply).max(0)).ok_or(Refusal::Never)
    }

    fn send(&self, request: &[u8], descriptors: &[BorrowedFd]) -> Result<(), Refusal> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let send = || rustix::net::sendmsg(&self.socket, &[IoSlice::new(request)], &mut control, SendFlags::NOSIGNAL);
        retry_on_intr(send).map(drop).map_err(|_| Refusal::Never)
    }

    fn adopt_copies(&mut self, copies: &Arc<Copies>) -> Result<(), Refusal> {
        let settled: Vec<_> = self.awaited.extract_if(.., |library| library.is_settled()).collect();
        self.awaited.iter().for_each(|library| copies.count_call(library, self.process));
        for (copy, extents) in settled.iter().filter_map(|library| library.replacements(self.process)) {
            for run in extents.chunk_by(Extent::is_followed_by) {
                self.send(&remap_request(run), &[copy.as_fd()])?;
            }
        }
        Ok(())
    }

    fn greet(&mut self, copies: &Copies) -> Result<(), Refusal> {
        // Waiting for the load costs no more than doing it again cold. A server that hangs is not waited for twice.
        let patience = LOADING_TIME.saturating_sub(self.started.elapsed().unwrap_or_default());
        Pump::default().turn(Some(self.socket.as_fd()), patience);
        let mut message = vec![0; LARGEST_MESSAGE];
        let (length, _) = match rustix::net::recv(&self.socket, &mut message, RecvFlags::DONTWAIT) {
            Err(Errno::AGAIN | Errno::INTR) => return Err(Refusal::NotNow),
            other => other.map_err(|_| Refusal::Never)?,
        };
        let libraries = message[..length].strip_prefix(GREETING).ok_or(Refusal::Never)?;
        process_qualifies(self.process).ok_or(Refusal::Never)?;
        let libraries = libraries.split_str("\0").filter(|name| name.contains(&b'/') && !name.starts_with(b"/proc/"));
        self.files.extend(libraries.map(|name| (name.to_path_lossy().into_owned(), None)));
        for (path, stamp) in &mut self.files {
            // A file that changed while the server loaded may not be the one that it has.
            *stamp = Stamp::of(path).filter(|found| path.is_absolute() && found.changed + CLOCK_TICK < self.started);
            self.awaited.extend(copies.library(path, stamp.ok_or(Refusal::Never)?));
        }
        self.awaited.sort_by_key(|library| Reverse(library.size()));
        self.ready = true;
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = kill_process_group(self.process, Signal::KILL);
        _ = retry_on_intr(|| waitpid(Some(self.process), WaitOptions::empty()));
    }
}

fn remap_request(run: &[Extent]) -> Vec<u8> {
    let (first, length) = (&run[0], run.iter().map(|extent| extent.length).sum());
    let protection = libc::PROT_READ | if first.is_code { libc::PROT_EXEC } else { 0 };
    [0, first.address, length, protection as u64, first.offset].map(u64::to_ne_bytes).concat()
}

fn call_request(launch: &Launch) -> Option<Vec<u8>> {
    let mut request = [launch.words.len(), launch.environment.len()].map(usize::to_ne_bytes).concat();
    let header = request.len();
    request.extend(launch.words.iter().flat_map(|word| word.iter().chain(b"\0")));
    request.extend(
        launch.environment.iter().flat_map(|(name, value)| name.iter().chain(b"=").chain(value.iter()).chain(b"\0")),
    );
    let strings = memchr::memchr_iter(0, &request[header..]).count();
    (request.len() <= LARGEST_MESSAGE && strings == launch.words.len() + launch.environment.len()).then_some(request)
}
