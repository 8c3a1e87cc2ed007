//! The servers of one tool, in one environment.
//!
//! A call takes a server out for as long as the fork takes. There are as many as keep calls from queueing, and each was
//! loaded apart, so it has its own addresses.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use bstr::BString;

use super::allowance;
use super::cold::Cold;
use super::copies::{Copies, Library};
use super::eligibility::check_program;
use super::observe::Hold;
use super::request::WarmCall;
use super::server::Server;
use super::stamp::{Dependencies, Stamp};
use crate::limits;
use crate::os::{Environment, Process};

/// About what starting a server takes. Calls queue for that long in all before they get another.
const WAIT_TO_EARN: Duration = Duration::from_millis(20);

/// What all the tools of a run share.
pub struct Shared {
    pub started: SystemTime,
    /// Also the number that the next server gets.
    pub servers_started: AtomicU64,
    pub copies: Arc<Copies>,
}

/// What the first server showed of how the tool loads.
struct Loading {
    hold: Hold,
    dependencies: Dependencies,
    /// Those that are large enough to copy into huge pages, largest first.
    libraries: Vec<Arc<Library>>,
}

pub struct Tool {
    pub path: PathBuf,
    pub name: BString,
    pub environment: Environment,
    /// Until this is set, a call runs cold, and earns a server for the next.
    is_earned: AtomicBool,
    is_claimed: AtomicBool,
    loading: OnceLock<Result<Loading, Cold>>,
    servers: Mutex<Servers>,
    returned: Condvar,
}

#[derive(Default)]
struct Servers {
    idle: Vec<Server>,
    in_use: usize,
    /// How long calls have queued since the last server was added.
    waited: Duration,
}

impl Tool {
    pub fn new(path: PathBuf, name: BString, environment: Environment, is_earned: bool) -> Self {
        let (is_claimed, loading, servers, returned) = Default::default();
        Self { path, name, environment, is_earned: is_earned.into(), is_claimed, loading, servers, returned }
    }

    fn servers(&self) -> MutexGuard<'_, Servers> {
        self.servers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn call(&self, request: &WarmCall, shared: &Shared) -> Result<Process, Cold> {
        let loading = self.loading(request, shared)?;
        loading.dependencies.check().inspect_err(|_| drop(self.take_servers()))?;
        let mut server = self.take_server(request, shared, loading)?;
        request.used_servers.iter().for_each(|used| used.add(server.number));
        let result = server.call(request, &shared.copies);
        let mut servers = self.servers();
        servers.in_use -= 1;
        servers.idle.extend(Some(server).filter(Server::is_alive));
        self.returned.notify_all();
        result
    }

    fn loading(&self, request: &WarmCall, shared: &Shared) -> Result<&Loading, Cold> {
        if self.loading.get().is_none() {
            if !self.is_earned.swap(true, Ordering::Relaxed) {
                return Err(Cold::FirstCall);
            }
            if self.is_claimed.swap(true, Ordering::Relaxed) {
                return Err(Cold::Loading);
            }
        }
        self.loading.get_or_init(|| self.start_first_server(request, shared)).as_ref().map_err(Cold::clone)
    }

    fn start_first_server(&self, request: &WarmCall, shared: &Shared) -> Result<Loading, Cold> {
        let latest = check_program(&self.path, request.named_tools)?;
        // A program that a test has built is no tool, even under a tool's name.
        Stamp::of(&self.path).filter(|stamp| stamp.changed < shared.started).ok_or(Cold::Changed(self.path.clone()))?;
        let started = SystemTime::now();
        let start = |hold| Ok((Server::start_observed(shared.next_number()?, request, &self.environment, hold)?, hold));
        let ((mut server, mut tried), hold) = start(latest)
            .or_else(|cold| if latest == Hold::AtMain { start(Hold::BeforeProgram) } else { Err(cold) })?;
        tried.insert(self.path.clone());
        let dependencies = Dependencies::new(tried, started)?;
        let mut libraries: Vec<_> =
            dependencies.files().filter_map(|(path, stamp)| shared.copies.library(path, stamp)).collect();
        libraries.sort_by_key(|library| Reverse(library.size()));
        server.awaited.clone_from(&libraries);
        self.servers().idle.push(server);
        Ok(Loading { hold, dependencies, libraries })
    }

    /// Starts another if calls have queued for long, or if each has served one that this could be compared with.
    fn take_server(&self, request: &WarmCall, shared: &Shared, loading: &Loading) -> Result<Server, Cold> {
        let is_fresh = |server: &Server| request.used_servers.is_none_or(|used| !used.has(server.number));
        let mut servers = self.servers();
        loop {
            if let Some(index) = servers.idle.iter().rposition(is_fresh) {
                servers.in_use += 1;
                return Ok(servers.idle.remove(index));
            }
            if servers.in_use == 0 || servers.waited >= WAIT_TO_EARN {
                break;
            }
            let since = Instant::now();
            servers = self.returned.wait_timeout(servers, WAIT_TO_EARN).unwrap_or_else(PoisonError::into_inner).0;
            servers.waited += since.elapsed();
        }
        if servers.idle.len() >= limits::WARM_LAYOUTS {
            return Err(Cold::NoFreshLayout);
        }
        servers.waited = Duration::ZERO;
        drop(servers);
        let mut server = Server::start(shared.next_number()?, request, &self.environment, loading.hold)?;
        server.awaited.clone_from(&loading.libraries);
        self.servers().in_use += 1;
        Ok(server)
    }

    pub fn has_servers(&self) -> bool {
        !self.servers().idle.is_empty()
    }

    /// Dropping them stops them. Later calls start new ones.
    pub fn take_servers(&self) -> Vec<Server> {
        let waited = self.returned.wait_timeout_while(self.servers(), WAIT_TO_EARN, |servers| servers.in_use > 0);
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0.idle)
    }
}

impl Shared {
    fn next_number(&self) -> Result<u64, Cold> {
        (Server::count() < allowance::servers())
            .then(|| self.servers_started.fetch_add(1, Ordering::Relaxed))
            .ok_or(Cold::NoRoom)
    }
}
