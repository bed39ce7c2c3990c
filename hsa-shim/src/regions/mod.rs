//! The backend of the marking libraries: each thread's open regions, and the log that they go to while recording.

mod gate;
mod line;
mod log;
mod started;
mod thread;

pub use log::Log;

use crate::threads::PerProcess;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Once};
use wavetap_regions::backend::Request;

static LOG: PerProcess<Mutex<Option<Arc<Log>>>> = PerProcess::new();
/// Rises when the log changes, so that threads can keep theirs without a lock.
static CHANGES: AtomicU64 = AtomicU64::new(1);
static IS_USED: AtomicBool = AtomicBool::new(false);

/// What a submitting thread's state means for its dispatch.
pub struct Tag {
    pub is_stopped: bool,
    /// Whether the log's region is open.
    pub is_inside: bool,
    /// The time of its last mark, if any region is open.
    pub time: Option<u64>,
}

impl Tag {
    /// Unpacks what [`submitting`] gave. Regions from before `since` belong to an earlier recording.
    pub fn new(packed: u64, since: u64) -> Self {
        let time = Some(packed >> 2).filter(|&time| time >= since);
        Self { is_stopped: packed & 1 != 0, is_inside: packed & 2 != 0 && time.is_some(), time }
    }

    fn packed(self) -> u64 {
        self.time.unwrap_or(0) << 2 | u64::from(self.is_inside) << 1 | u64::from(self.is_stopped)
    }
}

/// Makes this the log, and closes the former one with all its files.
pub fn replace_log(log: Option<Log>) {
    let former = std::mem::replace(&mut *LOG.get().lock(), log.map(Arc::new));
    CHANGES.fetch_add(1, SeqCst);
    former.inspect(|log| log.retire());
}

fn log() -> Option<Arc<Log>> {
    LOG.get().lock().clone()
}

/// Writes out the marks so far.
pub fn flush() {
    IS_USED.load(Relaxed).then(log).flatten().inspect(|log| log.flush());
}

/// Whether dispatches depend on the threads that submit them.
pub fn is_used() -> bool {
    IS_USED.load(SeqCst) || !gate::is_open_at_first()
}

/// Does what a program asks. `prepare` is called before a thread's first request, and after a change of log.
#[inline]
pub fn call(request: &Request, prepare: fn()) -> Option<u64> {
    thread::with(|thread| {
        if thread.changes != CHANGES.load(Acquire) || !IS_USED.load(Relaxed) {
            watch_process();
            IS_USED.store(true, SeqCst);
            prepare();
            thread.join(CHANGES.load(Acquire), log());
        }
        thread.call(request)
    })?
}

/// This thread's [`Tag`], as a number.
pub fn submitting() -> u64 {
    let tag = |thread: &mut thread::Thread| {
        let changes = CHANGES.load(Acquire);
        if thread.changes != changes {
            thread.join(changes, log());
        }
        thread.tag().packed()
    };
    is_used().then(|| thread::with(tag)).flatten().unwrap_or(0)
}

#[cold]
fn watch_process() {
    extern "C" fn forked() {
        CHANGES.fetch_add(1, SeqCst);
    }
    extern "C" fn exiting() {
        crate::contain(|| log().inspect(|log| log.close()));
    }
    static WATCHING: Once = Once::new();
    // SAFETY: neither function unwinds.
    WATCHING.call_once(|| unsafe { _ = (libc::pthread_atfork(None, None, Some(forked)), libc::atexit(exiting)) });
}
