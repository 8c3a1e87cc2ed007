//! What the shell keeps between commands, and what it records of each.

use std::path::PathBuf;

use bstr::BString;

use super::dialect::Dialect;
use crate::os::{Environment, Limits, Status};
use crate::warm::{Cold, WarmTools};

#[derive(Clone, Debug)]
pub struct State {
    pub folder: PathBuf,
    pub environment: Environment,
    pub dialect: Dialect,
    pub(super) pushed: Vec<PathBuf>,
    pub(super) limits: Limits,
}

/// A command that ran.
#[derive(Clone, Debug)]
pub struct Executed {
    pub words: Vec<BString>,
    /// How the command itself ended, and what that counts as after any `not`.
    pub own_status: Status,
    pub status: Status,
    pub negated: bool,
    pub in_process: bool,
    /// Why a tool that could be warm was not.
    pub cold: Option<Cold>,
    /// The output that went to no file and no other command.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Warmth<'a> {
    pub tools: &'a WarmTools,
    /// The further tools that this suite lets be warm.
    pub named: &'a [String],
    /// Whether the line in hand could leave its output for the test to compare with another's.
    pub may_be_compared: bool,
}
