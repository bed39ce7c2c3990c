//! A context: the services that a tool starts and stops together.

use crate::tool::Tool;
use crate::{Status, code_objects, correlation, counters, export, put, startup, thread_trace};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use wavetap_hsa::{Choice, CodeObject, Counts, Dispatch, MAX_CONTEXTS, Profiler, Trace};

static CONTEXTS: [OnceLock<Context>; MAX_CONTEXTS] = [const { OnceLock::new() }; MAX_CONTEXTS];
static COUNT: AtomicUsize = AtomicUsize::new(0);
/// The started context that counts.
static COUNTING: Mutex<Option<&Context>> = Mutex::new(None);

pub(crate) struct Context {
    pub id: u64,
    pub tool: &'static Tool,
    pub code_objects: OnceLock<code_objects::Service>,
    pub thread_trace: thread_trace::Service,
    pub counting: OnceLock<counters::service::Service>,
    pub correlations: correlation::Stacks,
    inner: OnceLock<&'static wavetap_hsa::Context>,
}

pub fn find(id: u64) -> Result<&'static Context, Status> {
    CONTEXTS.get((id as usize).wrapping_sub(1)).and_then(OnceLock::get).ok_or(Status::CONTEXT_NOT_FOUND)
}

/// The context, if services can still be added to it.
pub fn configurable(id: u64) -> Result<&'static Context, Status> {
    startup::initializing().and_then(|_| find(id))
}

pub fn close_all(tool: &Tool) {
    let contexts = || CONTEXTS.iter().filter_map(OnceLock::get).filter(|it| it.tool.handle == tool.handle);
    contexts().flat_map(Context::inner).for_each(wavetap_hsa::Context::stop);
    contexts().flat_map(Context::inner).for_each(wavetap_hsa::Context::close);
}

impl Context {
    fn inner(&self) -> Result<&'static wavetap_hsa::Context, Status> {
        self.inner.get().copied().ok_or(Status::CONTEXT_NOT_FOUND)
    }

    /// The GPUs' counters serve one context at a time. It has them until it is stopped.
    fn claim_counters(&'static self) -> Result<(), Status> {
        let mut holder = COUNTING.lock();
        if holder.is_some_and(|other| other.id != self.id && !other.is_finalised()) {
            return Err(Status::CONTEXT_CONFLICT);
        }
        *holder = Some(self);
        self.inner().map(wavetap_hsa::Context::follow_submitters)
    }

    fn is_finalised(&self) -> bool {
        self.tool.call(|| ()).is_none()
    }

    pub fn add_counting(&'static self, service: counters::service::Service) -> Result<(), Status> {
        if self.inner()?.is_started() {
            self.claim_counters()?;
        }
        self.counting.set(service).map_err(|_| Status::SERVICE_ALREADY_CONFIGURED)
    }
}

impl Profiler for &'static Context {
    fn loaded(&self, code: &CodeObject) {
        self.code_objects.get().inspect(|service| service.report(self, code, true));
    }

    fn unloading(&self, code: &CodeObject) {
        self.code_objects.get().inspect(|service| service.report(self, code, false));
    }

    fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
        let trace = || self.thread_trace.choose(self.tool, dispatch);
        let Some(counting) = self.counting.get() else { return trace() };
        let traced = trace();
        // A dispatch with no config still runs alone, so that it adds nothing to another's counts.
        let ((counters, user), traced) = (counting.choose(self, dispatch), traced.unwrap_or_default());
        let holds_completion = counters.is_some() && traced.trace.is_none() && counting.holds_completion();
        Some(Choice { counters, user: [traced.user[0], user], holds_completion, ..traced })
    }

    fn submitting(&self) -> u64 {
        self.correlations.top()
    }

    fn counted(&self, dispatch: &Dispatch, counts: Counts) {
        if let Some(counting) = self.counting.get() {
            counting.give(self, dispatch, counts);
        }
    }

    fn traced(&self, dispatch: &Dispatch, trace: Trace) {
        self.thread_trace.give(self.tool, dispatch, trace);
    }
}

export! {
    fn rocprofiler_create_context(out: Option<&mut u64>) {
        let out = out.ok_or(Status::INVALID_ARGUMENT)?;
        (*out == 0).then_some(()).ok_or(Status::CONTEXT_ID_NOT_ZERO)?;
        let (tool, index) = (startup::initializing()?, COUNT.fetch_add(1, SeqCst));
        let slot =
            CONTEXTS.get(index).ok_or_else(|| Status::CONTEXT_ERROR.because(wavetap_hsa::Error::TooManyContexts))?;
        let (id, code_objects, thread_trace, inner) =
            (index as u64 + 1, OnceLock::new(), Default::default(), OnceLock::new());
        let (counting, correlations) = Default::default();
        let context =
            slot.get_or_init(|| Context { id, tool, code_objects, thread_trace, counting, correlations, inner });
        _ = context
            .inner
            .set(wavetap_hsa::Context::new(context).map_err(|error| Status::CONTEXT_ERROR.because(error))?);
        put(Some(out), id)
    }

    fn rocprofiler_start_context(id: u64) {
        let context = find(id)?;
        context.counting.get().map_or(Ok(()), |_| context.claim_counters())?;
        context.inner()?.start().then_some(()).ok_or(Status::CONFIGURATION_LOCKED)
    }

    fn rocprofiler_stop_context(id: u64) {
        find(id)?.inner()?.stop();
        COUNTING.lock().take_if(|holder| holder.id == id);
        Ok(())
    }

    fn rocprofiler_context_is_active(id: u64, out: Option<&mut i32>) {
        let inner = find(id).and_then(Context::inner);
        put(out, inner.is_ok_and(|it| it.is_started()).into()).and(inner.map(drop))
    }

    fn rocprofiler_context_is_valid(id: u64, out: Option<&mut i32>) {
        put(out, find(id).is_ok().into()).and(find(id).map(drop))
    }
}
