//! The function that the runtime passes each of a queue's packets through.

use super::Queue;
use super::job::Job;
use crate::hsa::Writer;
use crate::{Choice, Context, Dispatch, Kernel, Lost, Origin, code};
use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use wavetap_core::aql::{Kind, Packet};
use wavetap_core::intercept::{Batch, MAX_EXPANSION};
use zerocopy::FromZeros;

/// Descriptors lie 64 bytes apart, so a code object with this many kernels has no two in one place.
const CACHED_KERNELS: usize = 4096;

static DISPATCHES: AtomicU64 = AtomicU64::new(0);
static UNKNOWN: LazyLock<Arc<Kernel>> = LazyLock::new(Arc::default);

/// What the interceptor alone uses.
pub struct Local {
    output: Vec<Packet>,
    /// The kernels that were dispatched lately, so that finding one takes no lock.
    kernels: Box<[Arc<Kernel>; CACHED_KERNELS]>,
}

impl Local {
    pub fn new(ring: usize) -> Option<Self> {
        let output = Packet::new_vec_zeroed(ring * MAX_EXPANSION).ok()?;
        Some(Self { output, kernels: vec![UNKNOWN.clone(); CACHED_KERNELS].try_into().ok()? })
    }
}

/// Most calls have one dispatch that nobody wants, and that is passed on at once.
pub unsafe extern "C" fn intercept(packets: *const Packet, count: u64, first: u64, queue: *mut c_void, write: Writer) {
    // SAFETY: the runtime gives the packets, and the queue that was registered. It holds its lock on that queue.
    unsafe {
        if count == 1 && (*packets).kind() == Kind::Dispatch {
            let (object, started) = ((*packets).launch().kernel_object, Context::started_bits());
            let kernel = || &(*(*queue.cast::<Queue>()).local.get()).kernels[place_of(object)];
            if started == 0 || (kernel().is_at(object) && started & !kernel().ignored_by.load(Relaxed) == 0) {
                DISPATCHES.fetch_add(1, Relaxed);
                return write(packets, 1);
            }
        }
        inspect(packets, count, first, queue, write);
    }
}

fn place_of(kernel_object: u64) -> usize {
    kernel_object as usize / 64 % CACHED_KERNELS
}

#[inline(never)]
unsafe extern "C" fn inspect(packets: *const Packet, count: u64, first: u64, queue: *mut c_void, write: Writer) {
    // SAFETY: as in `intercept`.
    let (input, queue, Local { output, kernels }) = unsafe {
        let queue = &*queue.cast::<Queue>();
        (std::slice::from_raw_parts(packets, count as usize), queue, &mut *queue.local.get())
    };
    let mut batch = Batch::new(input, output);
    for (index, packet) in input.iter().enumerate() {
        match packet.kind() {
            Kind::Dispatch => {
                let object = packet.launch().kernel_object;
                let kernel = &mut kernels[place_of(object)];
                if !kernel.is_at(object) {
                    look_up(object, kernel);
                }
                offer(queue, kernel, packet, queue.submitters.origin(first, index), &mut batch, index);
            }
            Kind::Opaque => Context::started().for_each(|context| _ = context.call(|it| it.not_inspected())),
            Kind::Barrier => {}
        }
    }
    let output = batch.finish();
    // SAFETY: the writer copies the packets.
    unsafe { write(output.as_ptr(), output.len() as u64) };
}

#[cold]
fn look_up(object: u64, slot: &mut Arc<Kernel>) {
    *slot = code::kernel_at(object).unwrap_or_else(|| UNKNOWN.clone());
}

/// Asks the contexts about a dispatch, until one chooses it.
#[inline]
fn offer(queue: &Queue, kernel: &Arc<Kernel>, packet: &Packet, origin: Origin, batch: &mut Batch, index: usize) {
    let id = DISPATCHES.fetch_add(1, Relaxed) + 1;
    let (agent, user) = (queue.device.agent, [0; 2]);
    let mut dispatch = Dispatch { id, agent, queue: queue.id, kernel, packet, origin, user, asked: 0 };
    for context in Context::started() {
        if ask(context, &mut dispatch, |dispatch, choice| {
            admit(queue, dispatch, kernel, (context, choice), batch, index)
        }) {
            break;
        }
    }
}

/// Returns whether the context chose it. The choice is not moved on the way, because copying a `None` stalls.
#[inline]
fn ask(context: &'static Context, dispatch: &mut Dispatch, take: impl FnOnce(&mut Dispatch, Choice)) -> bool {
    dispatch.asked = context.bit();
    let is_wanted = dispatch.kernel.ignored_by.load(Relaxed) & dispatch.asked == 0;
    is_wanted && context.call(|it| it.choose(dispatch).map(|choice| take(dispatch, choice)).is_some()) == Some(true)
}

/// Asks the remaining contexts too, and wraps the dispatch in all that they chose.
#[cold]
fn admit(
    queue: &Queue,
    dispatch: &mut Dispatch,
    kernel: &Arc<Kernel>,
    first: (&'static Context, Choice),
    batch: &mut Batch,
    index: usize,
) {
    let (mut job, asked) = (Job::new(dispatch, kernel), first.0.index);
    job.add(queue, first.0, first.1);
    for context in Context::started().filter(|context| context.index > asked) {
        ask(context, dispatch, |_, choice| job.add(queue, context, choice));
    }
    let wrap = match job.wrap(queue) {
        Ok(wrap) => wrap,
        Err(error) => return job.finish(queue, Err(Lost::Failed(error))),
    };
    queue.jobs.admit();
    let admitted = queue.machine.lock().admit(batch, index, &wrap, job);
    match admitted {
        Ok(()) => queue.wake(),
        Err((job, miss)) => {
            job.finish(queue, Err(Lost::Missed(miss)));
            queue.jobs.retire();
        }
    }
}
