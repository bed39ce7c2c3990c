//! Makes every queue interceptable, and leaves the interceptors to a tool that may come later.
//!
//! Install it with [`Table::install_switchboard`](crate::Table::install_switchboard).

use crate::hsa::{Api, Handle, QueueHead};
use crate::threads::settle;
use crate::{Error, thread_id};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use wavetap_core::aql::Packet;
use wavetap_core::intercept::Switch;

pub use crate::hsa::{Interceptor, Writer};

/// One queue. Addresses are kept as numbers, because they are only handed back.
#[derive(Default)]
pub(crate) struct Line {
    agent: Handle,
    switch: Mutex<Switch<Option<(Interceptor, usize)>>>,
    /// The threads that are in a callback of [`each_queue`] for it.
    visitors: Mutex<Vec<u32>>,
    /// Once it is being destroyed, no interceptor is entered any more.
    is_closed: AtomicBool,
    /// Once none is running either, it is no longer visited.
    is_hidden: AtomicBool,
}

impl Line {
    fn set(&self, interceptor: Option<(Interceptor, usize)>) -> Result<(), Unset> {
        let change = self.switch.lock().set(interceptor, thread_id());
        settle(|| (!self.switch.lock().is_done(change)).into()).then_some(()).ok_or(Unset::StillRunning)
    }

    /// Returns whether this thread may visit it.
    fn admit(&self) -> bool {
        let mut visitors = self.visitors.lock();
        (!self.is_hidden.load(SeqCst)).then(|| visitors.push(thread_id())).is_some()
    }
}

static LINES: Mutex<BTreeMap<usize, Arc<Line>>> = Mutex::new(BTreeMap::new());

/// Why an interceptor was not set as asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unset {
    /// There is no such queue, and nothing has changed.
    UnknownQueue,
    /// It is set, but the former one did not return within [`patience`](crate::patience).
    StillRunning,
}

/// Calls `visit` with each queue's address and its agent's handle. Another thread that destroys it waits meanwhile.
pub fn each_queue(mut visit: impl FnMut(*mut c_void, u64)) {
    let lines = LINES.lock().clone();
    for (queue, line) in lines.into_iter().filter(|(_, line)| line.admit()) {
        visit(std::ptr::with_exposed_provenance_mut(queue), line.agent.0);
        let mut visitors = line.visitors.lock();
        visitors.iter().position(|&thread| thread == thread_id()).map(|at| visitors.swap_remove(at));
    }
}

/// Replaces a queue's interceptor, and waits until no other thread is in the former one. `None` passes packets on.
///
/// # Safety
///
/// The function must be safe to call with the data, on any thread, until it has been replaced.
pub unsafe fn set_interceptor(
    queue: *mut c_void,
    interceptor: Option<(Interceptor, *mut c_void)>,
) -> Result<(), Unset> {
    let line = LINES.lock().get(&queue.addr()).cloned().ok_or(Unset::UnknownQueue)?;
    line.set(interceptor.map(|(function, data)| (function, data.expose_provenance())))
}

unsafe extern "C" fn intercept(packets: *const Packet, count: u64, first: u64, line: *mut c_void, write: Writer) {
    // SAFETY: the line outlives its queue, and whoever set the interceptor vouches for it.
    unsafe {
        let line = &*line.cast::<Line>();
        let interceptor = line.switch.lock().enter(thread_id());
        match interceptor.filter(|_| !line.is_closed.load(SeqCst)) {
            Some((it, data)) => it(packets, count, first, std::ptr::with_exposed_provenance_mut(data), write),
            None => write(packets, count),
        }
        line.switch.lock().leave();
    }
}

/// The queue is only listed once it is ready.
///
/// # Safety
///
/// `head` must be a new queue that can be intercepted.
pub(crate) unsafe fn adopt(api: &Api, agent: Handle, head: *mut QueueHead) -> Result<(), Error> {
    if !LINES.lock().contains_key(&head.addr()) {
        let line = Arc::new(Line { agent, ..Line::default() });
        let data = Arc::as_ptr(&line).cast_mut().cast();
        // SAFETY: the caller vouches for the queue, and the line is kept until that has been destroyed.
        api.checked("hsa_amd_queue_intercept_register", |it| unsafe { (it.add_interceptor)(head, intercept, data) })?;
        LINES.lock().insert(head.expose_provenance(), line);
    }
    Ok(())
}

/// Unlists a queue that is about to be destroyed. What it returns must be kept until then.
pub(crate) fn disown(head: usize) -> Option<Arc<Line>> {
    let line = LINES.lock().get(&head).cloned()?;
    line.is_closed.store(true, SeqCst);
    _ = line.set(None);
    line.is_hidden.store(true, SeqCst);
    settle(|| line.visitors.lock().iter().filter(|&&thread| thread != thread_id()).count() as u32);
    LINES.lock().remove(&head)
}

/// The runtime is shutting down, and may call the interceptors of the queues that are left until it has.
pub(crate) fn end() {
    let queues = Vec::from_iter(LINES.lock().keys().copied());
    queues.into_iter().map(disown).for_each(std::mem::forget);
}
