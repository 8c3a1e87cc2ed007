//! A project's loops and calls, each at its place in the project's own source, with what became of every copy of it.

mod addressed;
mod build;
mod callbacks;
mod calls;
mod gcc_intrinsics;
mod gcc_loops;
mod host_view;
mod hot;
mod library_loops;
mod loops;
mod model;
mod origin;
mod project_sites;
mod region;
mod rules;
mod uncompiled;
mod unit;
mod unit_remarks;
mod unused;
mod whole_crate;

pub use self::build::{Build, CallSite, FunctionSites};
pub use self::calls::{MEMORY_BUILTINS, callee_word, is_forwarder, manages_memory};
pub use self::model::{CallCopy, INDIRECT, LineCopy, LoopCopy, Work, is_vector};
pub use self::origin::{innermost_loop, loops_around};
pub use self::project_sites::ProjectSites;
pub use self::region::{Region, Sources};
pub use self::rules::Rules;
pub use self::uncompiled::called;
pub use self::unit::find_sites;
