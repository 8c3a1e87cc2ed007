//! One loading of a tool, held. Its servers are forks of it, and so share its addresses.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use rustix::fs::MemfdFlags;
use rustix::process::Pid;

use super::allowance;
use super::cold::Cold;
use super::eligibility::linker_plugin;
use super::observe::{Hold, observe};
use super::request::WarmCall;
use super::server::{NO_ANSWER, NO_START, Place, Server};
use super::socket::{LARGEST_MESSAGE, Socket, variable_bytes};
use crate::os::{self, Environment, Launch, Process};

const GREETING: &[u8] = b"remarklit warm\0";
/// Names a library for the shim to open, or is empty.
const PLUGIN_VARIABLE: &str = "REMARKLIT_WARM_PLUGIN";
/// New servers fork their calls while more than one call in this many leaves its server unfit for another.
const CALLS_FOR_A_LOSS: u64 = 4;
/// So many losses do not count. A server that forks is kept, so chance in a tool's first calls would slow all the rest.
const FREE_LOSSES: u64 = 2;

static STARTED: AtomicU64 = AtomicU64::new(0);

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

pub struct Template {
    /// Tells it from every other template of the run.
    pub number: u64,
    own: Server,
    idle: Mutex<Vec<Server>>,
    calls: AtomicU64,
    lost_servers: AtomicU64,
}

/// A server whose call is running. Drop it when the call has ended, and the server can take another.
pub struct Lease {
    server: Option<Server>,
    template: Weak<Template>,
}

type Starter = fn(&Launch, Option<Pid>) -> io::Result<Process>;

impl Template {
    /// For a tool whose loading has been observed before.
    pub fn start(request: &WarmCall, environment: &Environment, hold: Hold) -> Result<Self, Cold> {
        let (template, environment) = Self::spawn(request, environment, hold, os::start)?;
        template.await_greeting(&environment).map(|()| template)
    }

    /// Also returns the paths that the loader tried.
    pub fn start_observed(
        request: &WarmCall,
        environment: &Environment,
        hold: Hold,
    ) -> Result<(Self, BTreeSet<PathBuf>), Cold> {
        let (template, environment) = Self::spawn(request, environment, hold, os::start_traced)?;
        let tried = observe(template.own.process, hold)?;
        template.await_greeting(&environment).map(|()| (template, tried))
    }

    /// It loads in the test's process group, so a timeout ends a load that hangs. The shim then leaves the group.
    fn spawn(
        request: &WarmCall,
        environment: &Environment,
        hold: Hold,
        start: Starter,
    ) -> Result<(Self, Environment), Cold> {
        let (place, (_, shim)) = (Place::take()?, SHIM.as_ref().ok_or(NO_START)?);
        let (socket, theirs) = Socket::pair().map_err(|_| NO_START)?;
        let mut environment = environment.clone();
        environment.insert("LD_PRELOAD".into(), shim.as_os_str().as_encoded_bytes().into());
        environment.insert(PLUGIN_VARIABLE.into(), linker_plugin(request.launch).cloned().unwrap_or_default());
        let mut words = vec![request.launch.words[0].clone()];
        words.resize(hold.words(), "".into());
        let launch = Launch { words: &words, environment: &environment, streams: [&theirs; 3], ..*request.launch };
        let process = request.group.id().and_then(|group| start(&launch, group)).map_err(|_| NO_START)?;
        let (number, own) = (STARTED.fetch_add(1, Ordering::Relaxed), Server { process, socket, _place: place });
        let (idle, calls, lost_servers) = Default::default();
        Ok((Self { number, own, idle, calls, lost_servers }, environment))
    }

    fn await_greeting(&self, environment: &Environment) -> Result<(), Cold> {
        let mut buffer = vec![0; LARGEST_MESSAGE];
        let variables = self.own.socket.receive(&mut buffer).and_then(|message| message.strip_prefix(GREETING));
        let is_unchanged = variables.ok_or(NO_ANSWER)? == variable_bytes(environment);
        if is_unchanged { Ok(()) } else { Err(Cold::Libraries("change the environment".into())) }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Server>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A call never waits for another: with no idle server, it gets a new one.
    pub fn call(self: &Arc<Self>, request: &WarmCall, may_reuse_memory: bool) -> Result<(Process, Lease), Cold> {
        let calls = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        loop {
            let idle = self.idle().pop();
            let losses = self.lost_servers.load(Ordering::Relaxed).saturating_sub(FREE_LOSSES);
            let (is_new, reuse_pays) = (idle.is_none(), losses * CALLS_FOR_A_LOSS <= calls);
            let server = idle.map_or_else(|| self.own.fork(may_reuse_memory && reuse_pays), Ok)?;
            match server.call(request) {
                Err(NO_ANSWER) if !is_new => _ = self.lost_servers.fetch_add(1, Ordering::Relaxed),
                started => return Ok((started?, Lease { server: Some(server), template: Arc::downgrade(self) })),
            }
        }
    }

    /// Starts its end and that of its idle servers, without waiting for any.
    pub fn kill(&self) {
        self.idle().iter().chain([&self.own]).for_each(|server| server.process.kill());
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(template) = self.template.upgrade() {
            template.idle().extend(self.server.take());
        }
    }
}
