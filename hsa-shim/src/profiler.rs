//! What a profiler is asked, and what it is given.

use crate::{Agent, CodeObject, Counters, Counts, Error, Health, Kernel, Origin, ThreadTrace, tell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_core::aql::Packet;
use wavetap_core::intercept::Miss;

/// A kernel launch.
#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    /// Its number among all dispatches of the process, from 1.
    pub id: u64,
    /// Its GPU.
    pub agent: &'static Agent,
    /// The runtime's id for its queue.
    pub queue: u64,
    /// Its kernel.
    pub kernel: &'a Kernel,
    /// Its packet, as the program wrote it.
    pub packet: &'a Packet,
    /// Who submitted it. It is only known while [`Context::follow_submitters`](crate::Context::follow_submitters) holds.
    pub origin: Origin,
    /// The [`Choice::user`] that was given for it, once it is chosen.
    pub user: [u64; 2],
    /// The bit of the context that is asked about it.
    pub(crate) asked: u64,
}

impl Dispatch<'_> {
    /// From [`Profiler::choose`]: the context is not asked about this kernel again until it is next started.
    /// Dispatches that no context is asked about pass fastest.
    pub fn ignore_kernel(&self) {
        // The one unknown kernel stands for many.
        self.kernel.ignored_by.fetch_or(if self.kernel.id == 0 { 0 } else { self.asked }, Relaxed);
    }
}

/// What to do with a dispatch. No two chosen dispatches run on one GPU at once, even if nothing is measured.
#[derive(Clone, Default)]
pub struct Choice {
    /// The trace to take. It is ignored if it is for another GPU.
    pub trace: Option<Arc<ThreadTrace>>,
    /// The counters to read. They are ignored if they are for another GPU. They count all that runs on the GPU
    /// meanwhile, so choose every other dispatch too, with nothing to measure.
    pub counters: Option<Arc<Counters>>,
    /// Whether the program sees the dispatch complete only after its results were given. Then none are lost if the
    /// program ends at once, but the callbacks must not wait for the program.
    pub holds_completion: bool,
    /// Numbers of the profiler's own, which come back in [`Dispatch::user`].
    pub user: [u64; 2],
}

impl Choice {
    /// Takes this trace, and holds the dispatch's completion.
    pub fn trace(trace: &Arc<ThreadTrace>) -> Self {
        Self { trace: Some(trace.clone()), holds_completion: true, ..Self::default() }
    }

    /// Reads these counters, and holds the dispatch's completion.
    pub fn count(counters: &Arc<Counters>) -> Self {
        Self { counters: Some(counters.clone()), holds_completion: true, ..Self::default() }
    }
}

/// One shader engine's trace of a dispatch.
pub struct Trace<'a> {
    /// The engine.
    pub engine: u8,
    /// The trace, with its header, as an `.att` file has it.
    pub bytes: &'a mut [u8],
    /// Whether it is whole.
    pub health: Health,
}

/// Why a chosen dispatch gave no results, or not all. The dispatch itself is not harmed.
#[derive(Clone, Debug)]
pub enum Lost {
    /// It could not be given the GPU.
    Missed(Miss),
    /// Another context uses the trace unit or the counters for it.
    Taken,
    /// The runtime refused something.
    Failed(Error),
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missed(Miss::NoRoom) => f.write_str("too many chosen dispatches were waiting; choose fewer"),
            Self::Missed(Miss::Timeout) => {
                f.write_str("another dispatch kept the GPU too long; raise WAVETAP_WATCHDOG")
            }
            Self::Missed(Miss::Closed) => f.write_str("its queue was destroyed first; wait for kernels before that"),
            Self::Taken => f.write_str("another context chose it first; start one at a time"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

/// Chooses dispatches and takes their results. Its methods are called on several threads, with no lock of wavetap's
/// held. A panic in one is caught.
#[allow(unused_variables)]
pub trait Profiler: Send + Sync + 'static {
    /// A code object was loaded, now or before the context was started.
    fn loaded(&self, code: &CodeObject) {}

    /// A code object that it was told of is about to go.
    fn unloading(&self, code: &CodeObject) {}

    /// This thread is submitting packets. The result becomes their [`Origin::tag`]. It is only called on the context
    /// that [follows submitters](crate::Context::follow_submitters).
    fn submitting(&self) -> u64 {
        0
    }

    /// Says what to do with a dispatch. It runs under the runtime's lock on the queue, so it must not wait for the GPU.
    fn choose(&self, dispatch: &Dispatch) -> Option<Choice>;

    /// Takes a trace. It comes for each traced engine in rising order, and the GPU waits meanwhile.
    fn traced(&self, dispatch: &Dispatch, trace: Trace) {}

    /// Takes a dispatch's counters. The GPU waits meanwhile.
    fn counted(&self, dispatch: &Dispatch, counts: Counts) {}

    /// Nothing more comes of a dispatch that it chose to measure.
    fn finished(&self, dispatch: &Dispatch, result: Result<(), Lost>) {
        if let Err(lost) = result {
            tell(format_args!("dispatch {} was not profiled: {lost}", dispatch.id));
        }
    }

    /// A packet passed that may launch kernels which cannot be seen.
    fn not_inspected(&self) {}

    /// Something else is not seen, such as the dispatches of a whole queue.
    fn warn(&self, message: &str) {
        tell(message);
    }

    /// The context is closed, by [`Context::close`](crate::Context::close) or because the process exits.
    fn closed(&self) {}
}
