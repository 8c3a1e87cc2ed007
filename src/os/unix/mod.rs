//! Linux, macOS and the other Unix systems.

mod descriptors;
mod files;
mod group;
mod guardian;
mod pipes;
mod process;
mod signals;
mod spawn;

pub use descriptors::{descriptor_limit, raise_descriptor_limit, seal_inherited_descriptors};
pub use files::{NULL_DEVICE, changed_at, find_program, is_same_file, link, make_removable, replace_file};
pub use group::ProcessGroup;
pub use guardian::{GUARDIAN_NAME, dismiss_guardian, guard, kill_leftovers};
pub use pipes::{Access, Channel, channel, open, pipe, wait_for_input};
pub use process::{KILLED, Process, dumps_core};
pub use signals::{Interrupt, expect_children};
pub use spawn::start;
#[cfg(warm_tools)]
pub use spawn::start_traced;
