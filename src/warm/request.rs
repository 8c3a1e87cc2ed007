//! A call that may come from a server.

use std::sync::{Mutex, PoisonError};

use crate::os::{Launch, ProcessGroup};

#[cfg_attr(not(warm_tools), expect(dead_code, reason = "there are no servers here"))]
pub struct WarmCall<'a> {
    pub launch: &'a Launch<'a>,
    pub group: &'a ProcessGroup,
    /// The tools that the suite lets be warm, beyond LLVM's.
    pub named_tools: &'a [String],
    /// `None` if nothing can compare this call's output with another's.
    pub used_servers: Option<&'a UsedServers>,
}

/// The servers that one test has had. Forks of one server share their addresses, which would hide output that
/// depends on them from a test that runs a tool twice and compares.
#[derive(Default)]
pub struct UsedServers(Mutex<Vec<u64>>);

#[cfg_attr(not(warm_tools), expect(dead_code, reason = "there are no servers here"))]
impl UsedServers {
    pub(super) fn has(&self, server: u64) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&server)
    }

    pub(super) fn add(&self, server: u64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(server);
    }
}
