//! The warm tools of a run, by program and environment.

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::cold::Cold;
use super::eligibility::{environment_qualifies, linker_plugin};
use super::request::WarmCall;
use super::template::{Lease, Template};
use super::tool::{Shared, Tool};
use crate::os::{Environment, Launch, Limits, Process};

/// The variables that differ from test to test, and that a template is loaded without. A library that wants its folder
/// then has to ask the system, which is seen.
const PER_TEST_VARIABLES: [&str; 4] = ["LIT_CURRENT_TESTCASE", "PWD", "OLDPWD", "PYTHONPATH"];
/// Each call compares its environment with those of its tool, and one that keeps changing earns no server anyway.
const ENVIRONMENTS: usize = 64;

type ToolsByName = HashMap<BString, Vec<Arc<Tool>>>;

pub struct WarmTools {
    /// By the name of the program's file. A linked one is under its target's name too.
    tools: RwLock<ToolsByName>,
    shared: Shared,
}

impl Default for WarmTools {
    fn default() -> Self {
        let shared = Shared { started: SystemTime::now(), has_loaded_a_tool: false.into() };
        Self { tools: RwLock::default(), shared }
    }
}

impl WarmTools {
    fn tools(&self) -> RwLockReadGuard<'_, ToolsByName> {
        self.tools.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the call from a server, or says why it must run cold.
    pub fn start(&self, request: &WarmCall) -> Result<(Process, Lease), Cold> {
        let launch = request.launch;
        if *launch.limits != Limits::default() {
            return Err(Cold::Limits);
        }
        if !environment_qualifies(launch.environment) {
            return Err(Cold::LoaderVariable);
        }
        let known = find(&self.tools(), launch);
        let started = known.map_or_else(|| self.add(launch), Ok)?.call(request, &self.shared);
        if matches!(started, Err(Cold::NoRoom)) {
            drop(self.take_templates(|tool| tool.is_idle(&self.shared)));
        }
        started
    }

    fn take_templates(&self, is_chosen: impl Fn(&Tool) -> bool) -> Vec<Arc<Template>> {
        let tools = self.tools();
        tools.values().flatten().filter(|tool| is_chosen(tool)).flat_map(|tool| tool.take_templates()).collect()
    }

    /// A template costs little more than the cold call that it replaces, so once the run has repeated one tool, others
    /// get theirs at once. A further environment for the same tool is often one test's own, and must repeat first.
    fn add(&self, launch: &Launch) -> Result<Arc<Tool>, Cold> {
        let real = launch.path.canonicalize().unwrap_or_default();
        let mut tools = self.tools.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = find(&tools, launch) {
            return Ok(known);
        }
        let (name, real_name) = (file_name(launch.path), file_name(&real));
        let siblings = tools.get(name).into_iter().flatten().filter(|tool| tool.path == launch.path).count();
        if siblings >= ENVIRONMENTS {
            return Err(Cold::NoRoom);
        }
        let is_earned = siblings == 0 && self.shared.has_loaded_a_tool.load(Ordering::Relaxed);
        let environment = shared_variables(launch.environment).map(|(name, value)| (name.clone(), value.clone()));
        let tool = Arc::new(Tool::new(
            launch.path.into(),
            launch.words[0].clone(),
            environment.collect(),
            linker_plugin(launch).cloned(),
            is_earned,
        ));
        for name in [name].into_iter().chain((real_name != name).then_some(real_name)) {
            tools.entry(name.into()).or_default().push(Arc::clone(&tool));
        }
        Ok(tool)
    }

    /// Stops the servers of any program that a word names by a path, since the command may be about to write to it, and
    /// a running program's file cannot be written to.
    pub fn release_named(&self, word: &[u8]) {
        for path in word.fields_with(|mark| mark.is_whitespace() || "\"';".contains(mark)) {
            let Some((_, name)) = path.rsplit_once_str("/") else { continue };
            // The tests of a tool are often in a folder of its name.
            let is_folder = || path.starts_with(b"/") && path.to_path_lossy().is_dir();
            let named = self.tools().get(name).cloned().filter(|_| !is_folder());
            named.iter().flatten().for_each(|tool| drop(tool.take_templates()));
        }
    }

    pub fn has_servers(&self) -> bool {
        self.tools().values().flatten().any(|tool| tool.has_servers())
    }
}

impl Drop for WarmTools {
    /// They all exit at once, and are then waited for.
    fn drop(&mut self) {
        self.take_templates(|_| true).iter().for_each(|template| template.kill());
    }
}

fn file_name(path: &std::path::Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// Libraries may read the name and the environment while they load, so a template serves only the calls that share them.
fn find(tools: &ToolsByName, launch: &Launch) -> Option<Arc<Tool>> {
    let serves = |tool: &&Arc<Tool>| {
        tool.path == launch.path
            && tool.name == launch.words[0]
            && tool.plugin.as_ref() == linker_plugin(launch)
            && shared_variables(launch.environment).eq(&tool.environment)
    };
    tools.get(file_name(launch.path))?.iter().find(serves).cloned()
}

fn shared_variables(environment: &Environment) -> impl Iterator<Item = (&BString, &BString)> {
    environment.iter().filter(|(name, _)| !PER_TEST_VARIABLES.iter().any(|own| name == own))
}
