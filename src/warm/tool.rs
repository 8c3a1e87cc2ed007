//! The templates of one tool, in one environment. Each was loaded apart, so it has its own addresses.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::SystemTime;

use bstr::BString;

use super::cold::Cold;
use super::eligibility::{Trust, check_program};
use super::observe::Hold;
use super::request::WarmCall;
use super::server::{NO_ANSWER, Place};
use super::stamp::{Dependencies, Stamp};
use super::template::{Lease, Template};
use crate::limits;
use crate::os::{Environment, Process};

/// When room runs out, a tool that has had no call for longer gives up its servers.
const IDLE_SECONDS: u64 = 2;

/// What all the tools of a run share.
pub struct Shared {
    pub started: SystemTime,
    pub has_loaded_a_tool: AtomicBool,
}

impl Shared {
    fn second(&self) -> u64 {
        self.started.elapsed().unwrap_or_default().as_secs()
    }
}

/// What the first template showed of how the tool loads.
struct Loading {
    trust: Trust,
    hold: Hold,
    dependencies: Dependencies,
}

pub struct Tool {
    pub path: PathBuf,
    pub name: BString,
    pub environment: Environment,
    pub plugin: Option<BString>,
    /// Until this is set, a call runs cold, and earns a template for the next.
    is_earned: AtomicBool,
    is_claimed: AtomicBool,
    /// The second of the run in which it was last called.
    last_call: AtomicU64,
    loading: OnceLock<Result<Loading, Cold>>,
    templates: RwLock<Vec<Arc<Template>>>,
}

impl Tool {
    pub fn new(
        path: PathBuf,
        name: BString,
        environment: Environment,
        plugin: Option<BString>,
        is_earned: bool,
    ) -> Self {
        let (is_claimed, last_call, loading, templates) = Default::default();
        Self { path, name, environment, plugin, is_earned: is_earned.into(), is_claimed, last_call, loading, templates }
    }

    fn templates(&self) -> RwLockReadGuard<'_, Vec<Arc<Template>>> {
        self.templates.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn templates_mut(&self) -> RwLockWriteGuard<'_, Vec<Arc<Template>>> {
        self.templates.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn call(&self, request: &WarmCall, shared: &Shared) -> Result<(Process, Lease), Cold> {
        self.last_call.store(shared.second(), Ordering::Relaxed);
        let loading = self.loading(request, shared)?;
        loading.dependencies.check().inspect_err(|_| drop(self.take_templates()))?;
        let template = self.fresh_template(request, loading)?;
        request.used_layouts.iter().for_each(|used| used.add(template.number));
        let started = template.call(request, loading.trust >= Trust::LinksLlvm);
        if matches!(started, Err(NO_ANSWER)) {
            self.templates_mut().retain(|other| other.number != template.number);
        }
        started
    }

    fn loading(&self, request: &WarmCall, shared: &Shared) -> Result<&Loading, Cold> {
        if self.loading.get().is_none() {
            if !self.is_earned.swap(true, Ordering::Relaxed) {
                return Err(Cold::FirstCall);
            }
            // A lack of room passes, and must not be kept as what the tool's loading showed.
            Place::take()?;
            if self.is_claimed.swap(true, Ordering::Relaxed) {
                return Err(Cold::Loading);
            }
        }
        self.loading.get_or_init(|| self.start_first_template(request, shared)).as_ref().map_err(Cold::clone)
    }

    fn start_first_template(&self, request: &WarmCall, shared: &Shared) -> Result<Loading, Cold> {
        let trust = check_program(&self.path, request.named_tools, self.plugin.is_some())?;
        // A program that a test has built is no tool, even under a tool's name.
        Stamp::of(&self.path).filter(|stamp| stamp.changed < shared.started).ok_or(Cold::Changed(self.path.clone()))?;
        shared.has_loaded_a_tool.store(true, Ordering::Relaxed);
        let started = SystemTime::now();
        let start = |hold| Ok((Template::start_observed(request, &self.environment, hold)?, hold));
        let ((template, mut tried), hold) = match trust {
            Trust::Compiler => start(Hold::AfterTargets).or_else(|_: Cold| start(Hold::BeforeProgram)),
            Trust::LlvmsOwn => start(Hold::AtMain).or_else(|_: Cold| start(Hold::BeforeProgram)),
            _ => start(Hold::BeforeProgram),
        }?;
        tried.insert(self.path.clone());
        let dependencies = Dependencies::new(tried, started)?;
        self.templates_mut().push(template.into());
        Ok(Loading { trust, hold, dependencies })
    }

    /// Loads another if each has served a call that this one could be compared with.
    fn fresh_template(&self, request: &WarmCall, loading: &Loading) -> Result<Arc<Template>, Cold> {
        let is_fresh = |template: &&Arc<Template>| request.used_layouts.is_none_or(|used| !used.has(template.number));
        match &*self.templates() {
            known if let Some(fresh) = known.iter().find(is_fresh) => return Ok(Arc::clone(fresh)),
            known if known.len() >= limits::WARM_LAYOUTS => return Err(Cold::NoFreshLayout),
            _ => {}
        }
        let template = Arc::new(Template::start(request, &self.environment, loading.hold)?);
        let mut known = self.templates_mut();
        if known.len() < limits::WARM_LAYOUTS {
            known.push(Arc::clone(&template));
        }
        Ok(template)
    }

    pub fn is_idle(&self, shared: &Shared) -> bool {
        self.last_call.load(Ordering::Relaxed) + IDLE_SECONDS < shared.second()
    }

    pub fn has_servers(&self) -> bool {
        !self.templates().is_empty()
    }

    /// Dropping them stops them, and their servers. Later calls start new ones.
    pub fn take_templates(&self) -> Vec<Arc<Template>> {
        std::mem::take(&mut self.templates_mut())
    }
}
