//! The life of one profiler: stopped or started any number of times, and then closed.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, SeqCst};

const STARTED: u32 = 1 << 31;
const CLOSED: u32 = 1 << 30;
const JOBS: u32 = CLOSED - 1;

/// Whether a profiler takes dispatches, and how many it has under way. Any thread may use it, without a lock.
///
/// Stopping only turns new dispatches away. Those that were admitted still run and give their results, so no
/// barrier of theirs is left waiting.
#[derive(Debug, Default)]
pub struct Session(AtomicU32);

impl Clone for Session {
    fn clone(&self) -> Self {
        Self(self.0.load(SeqCst).into())
    }
}

impl Session {
    /// Starts it. Returns false if it is closed.
    pub fn start(&self) -> bool {
        self.0.try_update(SeqCst, SeqCst, |state| (state & CLOSED == 0).then_some(state | STARTED)).is_ok()
    }

    /// Stops it.
    pub fn stop(&self) {
        self.0.fetch_and(!STARTED, SeqCst);
    }

    /// Stops it for good. Returns whether this call was the first to.
    pub fn close(&self) -> bool {
        self.0.update(SeqCst, SeqCst, |state| state & !STARTED | CLOSED) & CLOSED == 0
    }

    /// Whether it takes dispatches.
    #[inline]
    pub fn is_started(&self) -> bool {
        self.0.load(Acquire) & STARTED != 0
    }

    /// Whether it is stopped for good.
    pub fn is_closed(&self) -> bool {
        self.0.load(SeqCst) & CLOSED != 0
    }

    /// Counts a dispatch in. Returns false if the session is closed, and the dispatch must pass unwrapped.
    pub fn admit(&self) -> bool {
        let admit = |state: u32| (state & CLOSED == 0 && state & JOBS != JOBS).then_some(state.wrapping_add(1));
        self.0.try_update(SeqCst, SeqCst, admit).is_ok()
    }

    /// Counts a dispatch out, once its results have been given or lost.
    pub fn retire(&self) {
        self.0.update(SeqCst, SeqCst, |state| state.wrapping_sub((state & JOBS != 0).into()));
    }

    /// The number of dispatches that were admitted and not yet retired.
    pub fn under_way(&self) -> u32 {
        self.0.load(SeqCst) & JOBS
    }
}
