//! The profilers of a process, and whether each is started.

use crate::threads::settle;
use crate::{Error, Profiler, code, contain, tell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use wavetap_core::intercept::Session;

/// The most contexts of one process.
pub const MAX_CONTEXTS: usize = 64;

static CONTEXTS: [OnceLock<Context>; MAX_CONTEXTS] = [const { OnceLock::new() }; MAX_CONTEXTS];
static COUNT: AtomicUsize = AtomicUsize::new(0);
/// A bit for each context that is started.
static STARTED: AtomicU64 = AtomicU64::new(0);

/// A registered profiler. It lives as long as the process.
pub struct Context {
    pub(crate) profiler: Box<dyn Profiler>,
    pub(crate) session: Session,
    pub(crate) index: usize,
    /// A forked child inherits the context, but none of its threads and queues.
    process: u32,
}

impl Context {
    /// Registers a profiler, which is not yet started.
    pub fn new(profiler: impl Profiler) -> Result<&'static Self, Error> {
        static ADDING: Mutex<()> = Mutex::new(());
        extern "C" fn close_all() {
            contain(|| Context::all().for_each(Context::close));
        }
        let (_adding, index) = (ADDING.lock(), COUNT.load(Acquire));
        let slot = CONTEXTS.get(index).ok_or(Error::TooManyContexts)?;
        let context =
            Self { profiler: Box::new(profiler), session: Session::default(), index, process: std::process::id() };
        let context = slot.get_or_init(|| context);
        COUNT.store(index + 1, Release);
        if index == 0 {
            // SAFETY: the function takes nothing and does not unwind.
            unsafe { libc::atexit(close_all) };
        }
        Ok(context)
    }

    /// Starts it, and tells it of the code that it has not seen. Returns false if it is closed.
    pub fn start(&'static self) -> bool {
        let is_started = self.session.start();
        self.publish();
        for code in code::loaded() {
            code.kernels.iter().for_each(|kernel| _ = kernel.ignored_by.fetch_and(!self.bit(), Relaxed));
            code.introduce(self);
        }
        is_started
    }

    /// Stops it. The dispatches that it has chosen still give their results.
    pub fn stop(&self) {
        self.session.stop();
        self.publish();
    }

    pub(crate) fn bit(&self) -> u64 {
        1 << self.index
    }

    fn publish(&self) {
        static PUBLISHING: Mutex<()> = Mutex::new(());
        let _publishing = PUBLISHING.lock();
        STARTED.store(Self::started().map(Self::bit).sum(), SeqCst);
    }

    /// A bit for each context that may be started.
    #[inline]
    pub(crate) fn started_bits() -> u64 {
        STARTED.load(Acquire)
    }

    /// From now on, notes which thread submits each packet, and asks this context for its tag, in place of any other.
    /// The runtime may pass a packet on much later, and on another thread.
    pub fn follow_submitters(&'static self) {
        crate::submitters::follow(Some(self));
    }

    /// Whether it is started.
    pub fn is_started(&self) -> bool {
        self.session.is_started()
    }

    /// Waits for the results of all that it has chosen, and returns whether they came. It gives up after
    /// [`patience`](crate::patience) without progress, and at once within a callback that gives results.
    pub fn drain(&self) -> bool {
        self.process == std::process::id() && settle(|| self.session.under_way())
    }

    /// Stops it for good, and waits for its results. It happens at exit if not before.
    pub fn close(&self) {
        if self.process == std::process::id() && self.session.close() {
            if !self.drain() {
                let count = self.session.under_way();
                tell(format_args!(
                    "profiling ends with {count} chosen dispatches unfinished; wait for kernels before that"
                ));
            }
            self.call(|profiler| profiler.closed());
        }
    }

    #[inline]
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        CONTEXTS.iter().take(COUNT.load(Acquire)).filter_map(OnceLock::get)
    }

    #[inline]
    pub(crate) fn started() -> impl Iterator<Item = &'static Self> {
        Self::all().filter(|context| context.is_started())
    }

    #[inline]
    pub(crate) fn call<T>(&self, call: impl FnOnce(&dyn Profiler) -> T) -> Option<T> {
        contain(|| call(&*self.profiler))
    }

    pub(crate) fn warn_all(message: &str) {
        Self::all().next().is_none().then(|| tell(message));
        Self::all().for_each(|context| _ = context.call(|profiler| profiler.warn(message)));
    }
}
