//! Warm tools: a tool is loaded once, held before its own code starts, and forked for each call.
//!
//! Anything that a fork cannot reproduce makes the call run cold instead. `docs/warm-tools.md` has the rules.

#[cfg(warm_tools)]
mod allowance;
#[cfg(warm_tools)]
mod copies;
#[cfg(warm_tools)]
mod eligibility;
#[cfg(warm_tools)]
mod extents;
#[cfg(warm_tools)]
mod huge_pages;
#[cfg(warm_tools)]
mod pool;
#[cfg(warm_tools)]
mod server;
#[cfg(warm_tools)]
mod stamp;

#[cfg(warm_tools)]
pub use pool::WarmTools;

/// Where there are no warm tools, every call is cold.
#[cfg(not(warm_tools))]
#[derive(Default)]
pub struct WarmTools {}

#[cfg(not(warm_tools))]
impl WarmTools {
    pub fn prepare_during<T>(&self, wait: impl FnOnce() -> T) -> T {
        wait()
    }

    pub(super) fn start(&self, _: &super::spawn::Launch, _: &[String]) -> Option<rustix::process::Pid> {
        None
    }
}
