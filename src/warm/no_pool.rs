//! Where the system has no warm tools, every call is cold.

use super::cold::Cold;
use super::request::WarmCall;
use crate::os::Process;

#[derive(Default)]
pub struct WarmTools {}

impl WarmTools {
    pub fn prepare_during<T>(&self, wait: impl FnOnce() -> T) -> T {
        wait()
    }

    pub fn can_have_huge_pages() -> bool {
        false
    }

    pub fn start(&self, _: &WarmCall) -> Result<Process, Cold> {
        Err(Cold::NotWanted)
    }

    pub fn release_named(&self, _: &[u8]) {}

    pub fn has_servers(&self) -> bool {
        false
    }
}
