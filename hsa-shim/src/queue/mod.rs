//! An intercepted queue. The runtime's threads put jobs in, and a thread of its own takes their results out.

mod interceptor;
mod job;
mod worker;

use crate::Error;
use crate::device::Device;
use crate::hsa::{Functions, Memory, OwnedSignal, QueueHead};
use crate::submitters::Submitters;
use crate::threads::{self, settle};
use job::Job;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use wavetap_core::aql::Signal;
use wavetap_core::intercept::{self, HeapPool, Session, Signals, pool_size};
use wavetap_core::pm4::trace;

/// The 32-bit words for the start of a trace, with the command that enables the queue, and as many for its stop.
const TRACE_WORDS: usize = 2 * trace::MAX_WORDS;
/// The 64-bit words for the commands and samples of counters. Every register of an MI300 fits.
pub const COUNTER_WORDS: usize = 1 << 16;

pub struct Queue {
    id: u64,
    device: Arc<Device>,
    machine: Mutex<intercept::Queue<HeapPool<Job>>>,
    /// Counts its jobs.
    jobs: Session,
    /// Progress, entry, exit and kernel.
    signals: [OwnedSignal; 4],
    /// The memory of its trace commands, and of its counters. Only the worker writes them.
    memory: [Mutex<Memory>; 2],
    addresses: [u64; 2],
    submitters: Submitters,
    worker: OnceLock<Thread>,
    local: UnsafeCell<interceptor::Local>,
}

// SAFETY: only the interceptor uses `local`, and the runtime calls it under its lock on the queue.
unsafe impl Sync for Queue {}

impl Queue {
    /// Prepares all that the queue's jobs will need.
    pub fn new(device: &Arc<Device>, head: &QueueHead) -> Result<Arc<Self>, Error> {
        let (ring, api) = (head.size as usize, &device.pools.api);
        let signals = [OwnedSignal::new(api)?, OwnedSignal::new(api)?, OwnedSignal::new(api)?, OwnedSignal::new(api)?];
        let [progress, entry, exit, kernel] = signals.each_ref().map(|signal| signal.handle);
        let (handles, no_memory) = (Signals { progress, entry, exit, kernel }, Error::NoMemory(1024 * ring as u64));
        let memory = [
            device.pools.shared(size_of::<[[u32; TRACE_WORDS]; 2]>())?,
            device.pools.shared(size_of::<[u64; COUNTER_WORDS]>())?,
        ];
        let queue = Arc::new(Self {
            id: head.id,
            device: device.clone(),
            machine: Mutex::new(intercept::Queue::new(
                handles,
                HeapPool::new(pool_size(ring)).ok_or(no_memory.clone())?,
            )),
            jobs: Session::default(),
            signals,
            addresses: memory.each_ref().map(|memory| memory.address),
            memory: memory.map(Mutex::new),
            submitters: Submitters::new(head),
            worker: OnceLock::new(),
            local: UnsafeCell::new(interceptor::Local::new(ring).ok_or(no_memory)?),
        });
        queue.store(&handles.initial());
        let theirs = queue.clone();
        let worker = threads::spawn(move || worker::run(&theirs))?;
        device.turns.lock().workers.insert(progress, queue.worker.get_or_init(|| worker).clone());
        Ok(queue)
    }

    /// Makes the runtime pass the queue's packets through us.
    ///
    /// # Safety
    ///
    /// `head` must be the queue that this was made for, and this must outlive it.
    pub unsafe fn intercept(&self, head: *mut QueueHead) -> Result<(), Error> {
        let data = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: the caller vouches for both.
        let add = |it: &Functions| unsafe {
            (it.time_dispatches)(head, 1);
            (it.add_interceptor)(head, interceptor::intercept, data)
        };
        self.device.pools.api.checked("hsa_amd_queue_intercept_register", add)
    }

    /// Waits for all of its jobs, and returns whether they came.
    pub fn drain(&self) -> bool {
        settle(|| self.jobs.under_way())
    }

    /// Lets the job that is running finish, and all later ones run unprofiled. The worker then ends.
    pub fn close(&self) {
        self.machine.lock().close();
        self.wake();
        if !settle(|| self.machine.lock().is_measuring().into()) {
            // Its trace was never stopped, so the GPU may write to that memory at any time.
            std::mem::forget(self.device.trace_memory.lock().take());
            self.machine.lock().abandon();
        }
    }

    fn wake(&self) {
        self.worker.get().map(Thread::unpark);
    }

    fn store(&self, values: &[(Signal, i64)]) {
        for &(handle, value) in values {
            self.signals.iter().filter(|signal| signal.handle == handle).for_each(|signal| signal.store(value));
        }
    }
}

/// The time that timestamps are given in: nanoseconds of `CLOCK_BOOTTIME`.
pub fn now() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
