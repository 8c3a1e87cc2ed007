//! The runner's side of one server, which starts one call at a time. `shim/serve.rs` describes the messages.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;

use super::allowance;
use super::cold::Cold;
use super::request::WarmCall;
use super::socket::{LARGEST_MESSAGE, Socket, variable_bytes};
use crate::os::{Launch, Process};

pub const NO_START: Cold = Cold::System("its server could not be started");
pub const NO_ANSWER: Cold = Cold::System("its server has died, or the kernel lacks checkpoint and restore support");

/// A place among the templates and servers that the run may have.
pub struct Place(());

static PLACES_TAKEN: AtomicU64 = AtomicU64::new(0);

impl Place {
    pub fn take() -> Result<Self, Cold> {
        let (place, taken) = (Self(()), PLACES_TAKEN.fetch_add(1, Ordering::Relaxed));
        (taken < allowance::servers()).then_some(place).ok_or(Cold::NoRoom)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        PLACES_TAKEN.fetch_sub(1, Ordering::Relaxed);
    }
}

/// A template or a server. Dropping it stops it.
pub struct Server {
    pub process: Process,
    pub socket: Socket,
    pub _place: Place,
}

impl Server {
    /// Has a template fork. Any number of threads can ask at once, since each is answered on its own socket.
    pub fn fork(&self, may_reuse_memory: bool) -> Result<Self, Cold> {
        let (place, (socket, theirs)) = (Place::take()?, Socket::pair().map_err(|_| NO_START)?);
        let sent = self.socket.send(&usize::from(may_reuse_memory).to_ne_bytes(), &[theirs.as_fd()]);
        drop(theirs);
        let process = sent.ok().and_then(|()| socket.receive_process()).ok_or(NO_ANSWER)?;
        Ok(Self { process, socket, _place: place })
    }

    /// The new process is a child of this one, as a cold one would be. With `NO_ANSWER`, the tool has not run.
    pub fn call(&self, request: &WarmCall) -> Result<Process, Cold> {
        let launch = request.launch;
        let group = request.group.id().ok().flatten().ok_or(NO_START)?;
        let message = call_request(launch, group).ok_or(Cold::System("its command line is very long"))?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder: OwnedFd = rustix::fs::open(launch.folder.join("."), flags, Mode::empty()).map_err(|_| NO_START)?;
        let [stdin, stdout, stderr] = launch.streams.map(File::as_fd);
        let sent = self.socket.send(&message, &[stdin, stdout, stderr, folder.as_fd()]);
        sent.ok().and_then(|()| self.socket.receive_process()).ok_or(NO_ANSWER)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill();
        self.process.reap();
    }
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
