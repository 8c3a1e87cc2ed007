//! Sets this process up for a command.

use anyhow::{Context, Result};

use crate::os;

/// Left to its first use, rayon would panic where it cannot have its threads.
pub fn start_threads() -> Result<()> {
    rayon::ThreadPoolBuilder::new().build_global().context("cannot start threads")
}

/// Sets this process up to run tests.
pub fn prepare_to_run() -> Result<os::Interrupt> {
    os::raise_descriptor_limit();
    os::Interrupt::catch().context("cannot catch signals")
}
