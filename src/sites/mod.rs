//! A project's loops and calls, each at its place in the project's own source, with what became of every copy of it.

mod build;
mod calls;
mod explain;
mod host_view;
mod loops;
mod model;
mod origin;
mod region;
mod unit;
mod unit_remarks;

pub use self::build::{Build, CallSite, FunctionSites};
pub use self::explain::explain;
pub use self::model::{CallCopy, INDIRECT, LineCopy, LoopCopy, UnitSites};
pub use self::region::{Region, Sources};
pub use self::unit::find_sites;
