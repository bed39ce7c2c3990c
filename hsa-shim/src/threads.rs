//! Being a guest in another program: our threads take none of its signals, no panic reaches it, and no wait is endless.

use crate::{Error, tell};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

static AROUND: OnceLock<[fn(); 2]> = OnceLock::new();

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Has `before` and `after` called around the start of each of wavetap's threads. Only the first call counts.
pub fn around_new_threads(before: fn(), after: fn()) {
    _ = AROUND.set([before, after]);
}

/// How long wavetap waits for something that makes no progress: `WAVETAP_WATCHDOG` seconds, or ten.
pub fn patience() -> Duration {
    static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
        let seconds = std::env::var("WAVETAP_WATCHDOG").map_or(Some(10.0), |text| text.trim().parse().ok());
        seconds.filter(|seconds| (0.001..=1e6).contains(seconds)).map(Duration::from_secs_f64).unwrap_or_else(|| {
            tell("WAVETAP_WATCHDOG must be from 0.001 to 1000000 seconds; using 10");
            Duration::from_secs(10)
        })
    });
    *PATIENCE
}

/// Runs `work`, and gives `None` if it panics.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The kernel's id for this thread.
#[inline]
pub fn thread_id() -> u32 {
    thread_local! {
        static ID: u32 = rustix::thread::gettid().as_raw_pid() as u32;
    }
    ID.with(|id| *id)
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<Thread, Error> {
    let [before, after] = AROUND.get().copied().unwrap_or([|| (), || ()]);
    before();
    // SAFETY: the sets are initialised before they are used. A new thread inherits the mask.
    let spawned = unsafe {
        let (mut blocked, mut former) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&raw mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&raw mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const blocked, &raw mut former);
        // Tools' callbacks run on it, so its stack is as large as a C thread's.
        let spawned = thread::Builder::new().name("wavetap".into()).stack_size(8 << 20).spawn(|| {
            IS_OURS.set(true);
            // The first wait for any lock allocates a table, which no dispatch should have to.
            parking_lot::Condvar::new().wait_for(&mut parking_lot::Mutex::new(()).lock(), Duration::from_nanos(1));
            work();
        });
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const former, std::ptr::null_mut());
        spawned
    };
    after();
    spawned.map(|handle| handle.thread().clone()).map_err(|_| Error::NoThread)
}

/// Says that this thread of ours gives no results, so it may [`settle`].
pub(crate) fn allow_waiting() {
    IS_OURS.set(false);
}

/// A value that a forked child does not inherit, and with it no lock that another thread held.
pub(crate) struct PerProcess<T: 'static>(AtomicPtr<(u32, T)>);

impl<T: Default + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    /// It makes a system call.
    pub fn get(&self) -> &'static T {
        let process = std::process::id();
        loop {
            let known = self.0.load(Acquire);
            // SAFETY: it is null, or was leaked below.
            match unsafe { known.as_ref() } {
                Some((owner, value)) if *owner == process => return value,
                _ => _ = self.0.compare_exchange(known, Box::leak(Box::new((process, T::default()))), AcqRel, Acquire),
            }
        }
    }
}

/// Waits until nothing is `left`, for as long as that number keeps changing. Returns whether nothing is.
///
/// On one of our own threads it does not wait, because the work may be behind that thread's.
pub fn settle(left: impl Fn() -> u32) -> bool {
    let (mut known, mut since) = (left(), Instant::now());
    while known > 0 && !IS_OURS.get() && since.elapsed() < patience() {
        thread::sleep(Duration::from_micros(100));
        since = if std::mem::replace(&mut known, left()) == known { since } else { Instant::now() };
    }
    known == 0
}
