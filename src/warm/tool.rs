//! The servers of one tool, in one environment.
//!
//! A call takes a server out, so calls never queue for one. Each server was loaded apart, and has its own addresses.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use bstr::BString;

use super::allowance;
use super::cold::Cold;
use super::copies::{Copies, Library};
use super::eligibility::check_program;
use super::request::Request;
use super::server::Server;
use super::stamp::{Dependencies, Stamp};
use crate::limits;
use crate::os::{Environment, Process};

/// What all the tools of a run share.
pub struct Shared {
    pub started: SystemTime,
    /// Also the number that the next server gets.
    pub servers_started: AtomicU64,
    pub copies: Arc<Copies>,
}

/// What the first server showed of how the tool loads.
struct Loading {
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
    idle: Mutex<Vec<Server>>,
    in_use: AtomicUsize,
}

impl Tool {
    pub fn new(path: PathBuf, name: BString, environment: Environment, is_earned: bool) -> Self {
        let (is_claimed, loading, idle, in_use) = Default::default();
        Self { path, name, environment, is_earned: is_earned.into(), is_claimed, loading, idle, in_use }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Server>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn call(&self, request: &Request, shared: &Shared) -> Result<Process, Cold> {
        let loading = self.loading(request, shared)?;
        loading.dependencies.check().inspect_err(|_| self.stop_servers())?;
        self.in_use.fetch_add(1, Ordering::SeqCst);
        let result = self.take_server(request, shared, loading).and_then(|mut server| {
            let result = server.call(request, &shared.copies);
            if server.is_alive() {
                self.idle().push(server);
            }
            result
        });
        self.in_use.fetch_sub(1, Ordering::SeqCst);
        result
    }

    fn loading(&self, request: &Request, shared: &Shared) -> Result<&Loading, Cold> {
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

    fn start_first_server(&self, request: &Request, shared: &Shared) -> Result<Loading, Cold> {
        check_program(&self.path, request.named_tools)?;
        // A program that a test has built is no tool, even under a tool's name.
        Stamp::of(&self.path).filter(|stamp| stamp.changed < shared.started).ok_or(Cold::Changed(self.path.clone()))?;
        let started = SystemTime::now();
        let (mut server, mut tried) = Server::start_observed(shared.next_number()?, request, &self.environment)?;
        tried.insert(self.path.clone());
        let dependencies = Dependencies::new(tried, started)?;
        let mut libraries: Vec<_> =
            dependencies.files().filter_map(|(path, stamp)| shared.copies.library(path, stamp)).collect();
        libraries.sort_by_key(|library| Reverse(library.size()));
        server.awaited.clone_from(&libraries);
        self.idle().push(server);
        Ok(Loading { dependencies, libraries })
    }

    /// Starts another if each is busy, or has served a call that this one's output could be compared with.
    fn take_server(&self, request: &Request, shared: &Shared, loading: &Loading) -> Result<Server, Cold> {
        let mut idle = self.idle();
        let is_fresh = |server: &Server| request.used_servers.is_none_or(|used| !used.has(server.number));
        let server = match idle.iter().rposition(is_fresh) {
            Some(index) => idle.remove(index),
            None if idle.len() >= limits::WARM_LAYOUTS => return Err(Cold::NoFreshLayout),
            None => {
                drop(idle);
                let mut server = Server::start(shared.next_number()?, request, &self.environment)?;
                server.awaited.clone_from(&loading.libraries);
                server
            }
        };
        request.used_servers.iter().for_each(|used| used.add(server.number));
        Ok(server)
    }

    /// A running program's file cannot be written to. Later calls start new servers.
    pub fn stop_servers(&self) {
        let deadline = SystemTime::now() + std::time::Duration::from_millis(100);
        while self.in_use.load(Ordering::SeqCst) > 0 && SystemTime::now() < deadline {
            std::thread::yield_now();
        }
        drop(std::mem::take(&mut *self.idle()));
    }

    pub fn has_servers(&self) -> bool {
        !self.idle().is_empty()
    }

    pub fn take_servers(&self) -> Vec<Server> {
        std::mem::take(&mut self.idle())
    }
}

impl Shared {
    fn next_number(&self) -> Result<u64, Cold> {
        (Server::count() < allowance::servers())
            .then(|| self.servers_started.fetch_add(1, Ordering::Relaxed))
            .ok_or(Cold::NoRoom)
    }
}
