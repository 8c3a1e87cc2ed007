//! Warm tools: a tool is loaded once, held before its own code starts, and each call begins from there.
//!
//! Anything that this cannot reproduce makes the call run cold instead. `docs/warm-tools.md` has the rules.

#[cfg(warm_tools)]
mod allowance;
mod cold;
#[cfg(warm_tools)]
mod eligibility;
#[cfg(not(warm_tools))]
mod no_pool;
#[cfg(warm_tools)]
mod observe;
#[cfg(warm_tools)]
mod pool;
mod request;
#[cfg(warm_tools)]
mod server;
#[cfg(warm_tools)]
mod socket;
#[cfg(warm_tools)]
mod stamp;
#[cfg(warm_tools)]
mod template;
#[cfg(warm_tools)]
mod tool;

pub use self::cold::Cold;
#[cfg(not(warm_tools))]
pub use self::no_pool::{Lease, WarmTools};
#[cfg(warm_tools)]
pub use self::pool::WarmTools;
pub use self::request::{UsedLayouts, WarmCall};
#[cfg(warm_tools)]
pub use self::template::Lease;
