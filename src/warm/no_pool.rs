//! Where the system has no warm tools, every call is cold.

use super::cold::Cold;
use super::request::WarmCall;
use crate::os::Process;

pub enum Lease {}

#[derive(Default)]
pub struct WarmTools {}

impl WarmTools {
    pub fn start(&self, _: &WarmCall) -> Result<(Process, Lease), Cold> {
        Err(Cold::NotWanted)
    }

    pub fn release_named(&self, _: &[u8]) {}

    pub fn has_servers(&self) -> bool {
        false
    }
}
