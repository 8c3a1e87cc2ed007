//! A project's loops and calls, each at its place in the project's own source, with what became of every copy of it.

mod build;
mod calls;
mod host_view;
mod loops;
mod model;
mod origin;
mod region;
mod second_build;
mod uncompiled;
mod unit;
mod unit_remarks;

pub use self::build::{Build, CallSite, FunctionSites};
pub use self::model::{CallCopy, INDIRECT, LineCopy, LoopCopy, UnitSites};
pub use self::origin::innermost_loop;
pub use self::region::{Region, Sources};
pub use self::second_build::merge_second_build;
pub use self::unit::find_sites;
