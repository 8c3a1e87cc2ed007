//! Windows. Each item does what its namesake in `unix` describes.

mod conventions;
mod files;
mod pipes;
mod process;
mod signals;

pub use self::conventions::*;
pub use self::files::*;
pub use self::pipes::*;
pub use self::process::*;
pub use self::signals::*;
