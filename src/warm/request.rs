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
    pub used_layouts: Option<&'a UsedLayouts>,
}

/// The templates that one test has had. The calls from one share their addresses, which would hide output that
/// depends on them from a test that runs a tool twice and compares.
#[derive(Default)]
pub struct UsedLayouts(Mutex<Vec<u64>>);

#[cfg_attr(not(warm_tools), expect(dead_code, reason = "there are no servers here"))]
impl UsedLayouts {
    pub(super) fn has(&self, template: u64) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&template)
    }

    pub(super) fn add(&self, template: u64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(template);
    }
}
