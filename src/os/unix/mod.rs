//! Linux, macOS and the other Unix systems.

mod descriptors;
mod files;
mod group;
mod guardian;
mod pipes;
mod process;
mod signals;
mod spawn;

pub use self::descriptors::{descriptor_limit, raise_descriptor_limit, seal_inherited_descriptors};
pub use self::files::{
    NULL_DEVICE, cache_folder, changed_at, find_program, is_executable, is_same_file, link, make_executable,
    make_removable, pythons_in, replace_file,
};
pub use self::group::ProcessGroup;
pub use self::guardian::{GUARDIAN_NAME, dismiss_guardian, guard, kill_leftovers};
pub use self::pipes::{Access, Channel, channel, open, pipe, wait_for_input};
pub use self::process::{KILLED, Process, dumps_core};
pub use self::signals::{Interrupt, expect_children};
#[cfg(warm_tools)]
pub use self::spawn::start_traced;
pub use self::spawn::{is_not_a_program, start};
