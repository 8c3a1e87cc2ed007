//! Decides when a tool has earned a server, and keeps the servers of a run.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bstr::BString;
use foldhash::HashMap;
use rustix::process::Pid;

use super::eligibility::{environment_qualifies, program_qualifies};
use super::server::{Refusal, Server};
use crate::shell::call::Environment;
use crate::shell::spawn::{Launch, Limits};

/// The call on which a server starts. It costs about as much as one cold call.
const CALLS_TO_EARN: usize = 2;
const MOST_SERVERS: usize = 128;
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
    Counting(usize),
    Serving(Server),
    Cold,
}

#[derive(Default)]
pub struct WarmTools {
    slots: Mutex<HashMap<Key, Arc<Mutex<Slot>>>>,
    servers: AtomicUsize,
}

impl WarmTools {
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
        let slot =
            Arc::clone(self.slots.lock().ok()?.entry(key).or_insert_with(|| Arc::new(Mutex::new(Slot::Counting(0)))));
        let mut slot = slot.lock().ok()?;
        if let Slot::Counting(calls) = &mut *slot {
            *calls += 1;
            if *calls >= CALLS_TO_EARN {
                *slot = self.new_server(launch, named).map_or(Slot::Cold, Slot::Serving);
            }
        }
        let Slot::Serving(server) = &mut *slot else { return None };
        match server.call(launch) {
            Ok(process) => return Some(process),
            Err(Refusal::NotNow) => {}
            Err(Refusal::Never) => *slot = Slot::Cold,
        }
        None
    }

    fn new_server(&self, launch: &Launch, named: &[String]) -> Option<Server> {
        program_qualifies(launch.path, named)?;
        (self.servers.fetch_add(1, Ordering::Relaxed) < MOST_SERVERS)
            .then(|| Server::start(launch, shared_environment(launch)))?
    }
}

fn shared_environment(launch: &Launch) -> Environment {
    let mut environment = launch.environment.clone();
    environment.remove(PER_TEST_VARIABLE.as_bytes());
    environment
}
