//! Linux, macOS and the other Unix systems.

mod conventions;
mod descriptors;
mod files;
mod group;
mod guardian;
mod pipes;
mod process;
mod signals;
mod spawn;

pub use self::conventions::*;
pub use self::descriptors::*;
pub use self::files::*;
pub use self::group::*;
pub use self::guardian::*;
pub use self::pipes::*;
pub use self::process::*;
pub use self::signals::*;
pub use self::spawn::*;
