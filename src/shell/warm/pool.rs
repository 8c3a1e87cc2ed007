//! Decides when a tool has earned a server, and keeps the servers of a run.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use rustix::process::Pid;

use super::allowance;
use super::copies::Copies;
use super::eligibility::{environment_qualifies, program_qualifies};
use super::server::{Refusal, Server};
use super::stamp::Stamp;
use crate::shell::call::Environment;
use crate::shell::spawn::{Launch, Limits};

/// The one variable that differs from test to test, and that a server is loaded without.
const PER_TEST_VARIABLE: &str = "LIT_CURRENT_TESTCASE";

/// Libraries may read these while they load, so a server serves only the calls that share them.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    path: PathBuf,
    name: BString,
    environment: Environment,
}

enum Slot {
    /// The next call runs cold, and earns a server for the one after.
    Unproven,
    Earned,
    Serving(Server),
    Cold,
}

#[derive(Default)]
struct Slots {
    by_key: HashMap<Key, Arc<Mutex<Slot>>>,
    /// The paths and names among the keys.
    programs: HashSet<(PathBuf, BString)>,
}

pub struct WarmTools {
    started: SystemTime,
    slots: Mutex<Slots>,
    servers: AtomicU64,
    copies: Arc<Copies>,
}

impl Default for WarmTools {
    fn default() -> Self {
        Self { started: SystemTime::now(), slots: Mutex::default(), servers: 0.into(), copies: Arc::default() }
    }
}

impl WarmTools {
    /// Puts an idle core to use while the run waits for its configuration.
    pub fn prepare_during<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.copies.prepare_during(wait)
    }

    /// Starts the call from a server, or returns `None` if it must run cold.
    pub(in crate::shell) fn start(&self, launch: &Launch, named: &[String]) -> Option<Pid> {
        if *launch.limits != Limits::default() || !environment_qualifies(launch.environment) {
            return None;
        }
        let key = Key {
            path: launch.path.to_owned(),
            name: launch.words[0].clone(),
            environment: shared_environment(launch),
        };
        let slot = self.slot(key)?;
        let mut slot = slot.lock().ok()?;
        match *slot {
            Slot::Unproven => *slot = Slot::Earned,
            Slot::Earned => *slot = self.new_server(launch, named).map_or(Slot::Cold, Slot::Serving),
            Slot::Serving(_) | Slot::Cold => {}
        }
        let Slot::Serving(server) = &mut *slot else { return None };
        match server.call(launch, &self.copies) {
            Ok(process) => return Some(process),
            Err(Refusal::NotNow) => {}
            Err(Refusal::Never) => *slot = Slot::Cold,
        }
        None
    }

    /// A server costs little more than the cold call that it replaces, so once the run has repeated one tool, others
    /// get theirs at once. A further environment for the same tool is often one test's own, and must repeat first.
    fn slot(&self, key: Key) -> Option<Arc<Mutex<Slot>>> {
        let mut slots = self.slots.lock().ok()?;
        let Slots { by_key, programs } = &mut *slots;
        let slot = by_key.entry(key).or_insert_with_key(|key| {
            let is_new_program = programs.insert((key.path.clone(), key.name.clone()));
            let is_trusted = is_new_program && self.servers.load(Ordering::Relaxed) > 0;
            Arc::new(Mutex::new(if is_trusted { Slot::Earned } else { Slot::Unproven }))
        });
        Some(Arc::clone(slot))
    }

    fn new_server(&self, launch: &Launch, named: &[String]) -> Option<Server> {
        // A program that a test has built is no tool, even under a tool's name, and its libraries may act as they load.
        Stamp::of(launch.path).filter(|stamp| stamp.changed < self.started)?;
        program_qualifies(launch.path, named)?;
        (self.servers.fetch_add(1, Ordering::Relaxed) < allowance::servers())
            .then(|| Server::start(launch, shared_environment(launch)))?
    }
}

fn shared_environment(launch: &Launch) -> Environment {
    let mut environment = launch.environment.clone();
    environment.remove(PER_TEST_VARIABLE.as_bytes());
    environment
}
