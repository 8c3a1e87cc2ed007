//! The runner's side of one fork server. `shim.rs` is the other side, and describes the messages.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use rustix::fs::{MemfdFlags, Mode, OFlags};
use rustix::io::retry_on_intr;
use rustix::net::{
    AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::process::Pid;

use super::allowance;
use super::cold::Cold;
use super::copies::{Copies, Library};
use super::extents::Extent;
use super::observe::{Hold, observe};
use super::request::WarmCall;
use crate::os::{self, Environment, Launch, Process};

const GREETING: &[u8] = b"remarklit warm\0";
const LARGEST_MESSAGE: usize = 96 << 10;

const NO_START: Cold = Cold::System("its server could not be started");
const NO_ANSWER: Cold = Cold::System("its server has died, or the kernel lacks checkpoint and restore support");

static ALIVE: AtomicU64 = AtomicU64::new(0);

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
    /// Tells it from every other server of the run.
    pub number: u64,
    /// The libraries that are to be mapped from a copy, once there is one. The first has the first claim to one.
    pub awaited: Vec<Arc<Library>>,
    process: Process,
    socket: File,
    is_alive: bool,
}

type Starter = fn(&Launch, Option<Pid>) -> io::Result<Process>;

impl Server {
    pub fn count() -> u64 {
        ALIVE.load(Ordering::Relaxed)
    }

    /// For a tool whose loading has been observed before.
    pub fn start(number: u64, request: &WarmCall, environment: &Environment, hold: Hold) -> Result<Self, Cold> {
        let (server, environment) = Self::spawn(number, request, environment, hold, os::start)?;
        server.await_greeting(&environment).map(|()| server)
    }

    /// Also returns the paths that the loader tried.
    pub fn start_observed(
        number: u64,
        request: &WarmCall,
        environment: &Environment,
        hold: Hold,
    ) -> Result<(Self, BTreeSet<PathBuf>), Cold> {
        let (server, environment) = Self::spawn(number, request, environment, hold, os::start_traced)?;
        let tried = observe(server.process, hold)?;
        server.await_greeting(&environment).map(|()| (server, tried))
    }

    /// It loads in the test's process group, so a timeout ends a load that hangs. The shim then leaves the group.
    fn spawn(
        number: u64,
        request: &WarmCall,
        environment: &Environment,
        hold: Hold,
        start: Starter,
    ) -> Result<(Self, Environment), Cold> {
        let (_, shim) = SHIM.as_ref().ok_or(NO_START)?;
        let sockets = rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None);
        let (ours, theirs) = sockets.map_err(|_| NO_START)?;
        let mut environment = environment.clone();
        environment.insert("LD_PRELOAD".into(), shim.as_os_str().as_encoded_bytes().into());
        let (theirs, mut words) = (File::from(theirs), vec![request.launch.words[0].clone()]);
        words.resize(hold.words(), "".into());
        let launch = Launch { words: &words, environment: &environment, streams: [&theirs; 3], ..*request.launch };
        let process = request.group.id().and_then(|group| start(&launch, group)).map_err(|_| NO_START)?;
        ALIVE.fetch_add(1, Ordering::Relaxed);
        Ok((Self { number, awaited: Vec::new(), process, socket: ours.into(), is_alive: true }, environment))
    }

    fn await_greeting(&self, environment: &Environment) -> Result<(), Cold> {
        let mut message = vec![0; LARGEST_MESSAGE];
        let received = retry_on_intr(|| rustix::net::recv(&self.socket, &mut message, RecvFlags::empty()));
        let variables = message[..received.map_err(|_| NO_ANSWER)?.0].strip_prefix(GREETING).ok_or(NO_ANSWER)?;
        let is_unchanged = variables.iter().eq(variable_bytes(environment));
        if is_unchanged { Ok(()) } else { Err(Cold::Libraries("change the environment".into())) }
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// Forks the tool. The new process is a child of this one, as a cold one would be.
    pub fn call(&mut self, request: &WarmCall, copies: &Arc<Copies>) -> Result<Process, Cold> {
        let launch = request.launch;
        let group = request.group.id().ok().flatten().ok_or(NO_START)?;
        let message = call_request(launch, group).ok_or(Cold::System("its command line is very long"))?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder: OwnedFd = rustix::fs::open(launch.folder.join("."), flags, Mode::empty()).map_err(|_| NO_START)?;
        let [stdin, stdout, stderr] = launch.streams.map(File::as_fd);
        let mut reply = [0; 4];
        let exchange = self
            .adopt_copies(copies)
            .and_then(|()| self.send(&message, &[stdin, stdout, stderr, folder.as_fd()]))
            .and_then(|()| retry_on_intr(|| rustix::net::recv(&self.socket, &mut reply, RecvFlags::empty())));
        let process = exchange.ok().and_then(|_| Pid::from_raw(i32::from_ne_bytes(reply).max(0)));
        self.is_alive = process.is_some();
        process.map(Process).ok_or(NO_ANSWER)
    }

    fn send(&self, request: &[u8], descriptors: &[BorrowedFd]) -> rustix::io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let send = || rustix::net::sendmsg(&self.socket, &[IoSlice::new(request)], &mut control, SendFlags::NOSIGNAL);
        retry_on_intr(send).map(drop)
    }

    fn adopt_copies(&mut self, copies: &Arc<Copies>) -> rustix::io::Result<()> {
        let settled: Vec<_> = self.awaited.extract_if(.., |library| library.is_settled()).collect();
        self.awaited.iter().for_each(|library| copies.count_call(library, self.process.0));
        for (copy, extents) in settled.iter().filter_map(|library| library.replacements(self.process.0)) {
            for run in extents.chunk_by(Extent::is_followed_by) {
                self.send(&remap_request(run), &[copy.as_fd()])?;
            }
        }
        Ok(())
    }

    pub fn kill(&self) {
        self.process.kill();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        self.process.reap();
        ALIVE.fetch_sub(1, Ordering::Relaxed);
    }
}

fn variable_bytes(environment: &Environment) -> impl Iterator<Item = &u8> {
    environment.iter().flat_map(|(name, value)| name.iter().chain(b"=").chain(value.iter()).chain(b"\0"))
}

fn remap_request(run: &[Extent]) -> Vec<u8> {
    let (first, length) = (&run[0], run.iter().map(|extent| extent.length).sum());
    let protection = libc::PROT_READ | if first.is_code { libc::PROT_EXEC } else { 0 };
    [0, first.address, length, protection as u64, first.offset].map(u64::to_ne_bytes).concat()
}

fn call_request(launch: &Launch, group: Pid) -> Option<Vec<u8>> {
    let mut request = [launch.words.len(), launch.environment.len(), group.as_raw_nonzero().get() as usize]
        .map(usize::to_ne_bytes)
        .concat();
    let header = request.len();
    request.extend(launch.words.iter().flat_map(|word| word.iter().chain(b"\0")));
    request.extend(variable_bytes(launch.environment));
    let strings = memchr::memchr_iter(0, &request[header..]).count();
    (request.len() <= LARGEST_MESSAGE && strings == launch.words.len() + launch.environment.len()).then_some(request)
}
