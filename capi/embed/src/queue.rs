//! The interceptor's state machines.

use crate::arena::Arena;
use crate::commands::{wavetap_commands, wavetap_packet};
use crate::{given, list, list_mut, status, wavetap_status};
use core::ffi::c_void;
use core::mem::MaybeUninit;
use wavetap_core::aql::{Kind, Packet, Signal};
use wavetap_core::intercept::{Action, Batch, MAX_EXPANSION, Miss, Pool, Queue, Serialiser, Signals, Wrap, pool_size};

/// The most packets that one dispatch becomes.
pub const WAVETAP_MAX_EXPANSION: usize = 10;
const _: () = assert!(WAVETAP_MAX_EXPANSION == MAX_EXPANSION);

/// Lets the queues of one GPU take turns. Threads that poll those queues share one lock.
pub struct wavetap_turns(Serialiser);

/// Leads each wrapped dispatch of one queue from its submission to its results.
pub struct wavetap_queue(Queue<Ring>);

/// The handles of a queue's own HSA signals. Create exit with the value 0, and the others with 1.
#[repr(C)]
pub struct wavetap_signals {
    pub progress: u64,
    pub entry: u64,
    pub exit: u64,
    /// A wrapped dispatch completes this one, which then has its times.
    pub kernel: u64,
}

/// What goes around a dispatch. If both are null, it only gets the GPU to itself.
///
/// Their addresses and lengths are taken at once. Their words are the queue's own, and are written on ARM.
#[repr(C)]
pub struct wavetap_wrap {
    pub start: *const wavetap_commands,
    pub stop: *const wavetap_commands,
    /// The caller's number for it.
    pub job: u64,
    /// Whether the dispatch's own signal is lowered only after COLLECT.
    pub holds_completion: bool,
}

/// What to do before polling again.
#[repr(C)]
pub enum wavetap_do {
    /// Wait until a dispatch has been wrapped.
    AwaitDispatch,
    /// Wait until the progress signal is below 1, and then call wavetap_queue_progress.
    AwaitProgress,
    /// Wait until another queue of the GPU has been polled. If that takes too long, call wavetap_queue_give_up.
    AwaitTurn,
    /// Write the job's start and stop into their words.
    Arm,
    /// Fill those words with WAVETAP_NOP.
    Disarm,
    /// Store the values into the signals, in their order.
    Store,
    /// The job has finished, and still has the GPU. Take its results.
    Collect,
    /// The job ran unprofiled, because too many queues were waiting, it gave up, or its queue was closed.
    MissedRoom,
    MissedTurn,
    MissedClosed,
    /// The queue is closed and has no jobs.
    Done,
}

#[repr(C)]
pub struct wavetap_action {
    pub what: wavetap_do,
    pub job: u64,
    pub signals: [u64; 3],
    pub values: [i64; 3],
}

struct Ring {
    jobs: &'static mut [MaybeUninit<u64>],
    first: usize,
    length: usize,
}

impl Pool for Ring {
    type Job = u64;

    fn push(&mut self, job: u64) -> Result<(), u64> {
        let at = (self.first + self.length).checked_rem(self.jobs.len()).filter(|_| self.length < self.jobs.len());
        at.and_then(|at| self.jobs.get_mut(at)).ok_or(job)?.write(job);
        self.length += 1;
        Ok(())
    }

    fn first(&self) -> Option<&u64> {
        // SAFETY: those within the length have been written.
        self.jobs.get(self.first).filter(|_| self.length > 0).map(|job| unsafe { job.assume_init_ref() })
    }

    fn pop(&mut self) -> Option<u64> {
        let job = *self.first()?;
        (self.first, self.length) = ((self.first + 1).checked_rem(self.jobs.len())?, self.length - 1);
        Some(job)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn wavetap_turns_size() -> usize {
    Arena::measure(|arena| arena.take::<wavetap_turns>(1))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_turns_init(
    memory: *mut c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut wavetap_turns>>,
) -> wavetap_status {
    status(|| {
        let (this, out) = (Arena::new(memory, size, wavetap_turns_size())?.take::<wavetap_turns>(1), given(out)?);
        // SAFETY: the caller vouches for the memory, which is large enough.
        unsafe { out.write(this).write(wavetap_turns(Serialiser::default())) };
        Ok(())
    })
}

fn lay_out(arena: &mut Arena, ring: usize) -> (*mut wavetap_queue, *mut MaybeUninit<u64>) {
    (arena.take(1), arena.take(pool_size(ring)))
}

/// The bytes for a queue whose ring has so many packets.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_queue_size(ring: usize) -> usize {
    Arena::measure(|arena| lay_out(arena, ring))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_queue_init(
    memory: *mut c_void,
    size: usize,
    ring: usize,
    signals: Option<&wavetap_signals>,
    out: Option<&mut MaybeUninit<*mut wavetap_queue>>,
) -> wavetap_status {
    // SAFETY: the caller vouches for the memory, which is large enough.
    status(|| unsafe {
        let (&wavetap_signals { progress, entry, exit, kernel }, out) = (given(signals)?, given(out)?);
        let [progress, entry, exit, kernel] = [progress, entry, exit, kernel].map(Signal);
        let (this, jobs) = lay_out(&mut Arena::new(memory, size, wavetap_queue_size(ring))?, ring);
        let jobs = Ring { jobs: list_mut(jobs, pool_size(ring))?, first: 0, length: 0 };
        out.write(this).write(wavetap_queue(Queue::new(Signals { progress, entry, exit, kernel }, jobs)));
        Ok(())
    })
}

/// Makes the packets to submit in place of one, and sets *count to their number. `out` has room for
/// WAVETAP_MAX_EXPANSION. Packets that are not to be wrapped need no call.
///
/// Whatever the status, submit those. On failure, as when too many jobs are under way or the packet is no dispatch,
/// they are the packet unchanged and there is no job.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_queue_wrap(
    queue: Option<&mut wavetap_queue>,
    packet: *const wavetap_packet,
    wrap: Option<&wavetap_wrap>,
    out: *mut wavetap_packet,
    count: Option<&mut MaybeUninit<usize>>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts, and both kinds of packet are eight words.
    status(|| unsafe {
        let (input, mut output) =
            ([*given(list(packet.cast::<Packet>(), 1)?.first())?], [Packet::default(); MAX_EXPANSION]);
        let (out, count) = (list_mut(out.cast::<MaybeUninit<Packet>>(), MAX_EXPANSION)?, given(count)?);
        let mut batch = Batch::new(&input, &mut output);
        let admit = || {
            let (queue, wrap) = (given(queue)?, given(wrap)?);
            (input[0].kind() == Kind::Dispatch).then_some(()).ok_or(wavetap_status::NotADispatch)?;
            let trace = match wrap.start.as_ref().zip(wrap.stop.as_ref()) {
                Some((start, stop)) => Some([start.buffer()?, stop.buffer()?]),
                None => given((wrap.start == wrap.stop).then_some(None))?,
            };
            let around = Wrap { trace, holds_completion: wrap.holds_completion, ..Wrap::default() };
            queue.0.admit(&mut batch, 0, &around, wrap.job).map_err(|_| wavetap_status::QueueFull)
        };
        let (result, packets) = (admit(), batch.finish());
        out.iter_mut().zip(packets).for_each(|(place, packet)| _ = place.write(*packet));
        count.write(packets.len());
        result
    })
}

/// Says what to do next.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_queue_poll(
    queue: Option<&mut wavetap_queue>,
    turns: Option<&mut wavetap_turns>,
    out: Option<&mut MaybeUninit<wavetap_action>>,
) -> wavetap_status {
    status(|| {
        let (out, mut stores) = (given(out)?, [(Signal::NONE, 0); 3]);
        let (what, job) = match given(queue)?.0.poll(&mut given(turns)?.0) {
            Action::AwaitDispatch => (wavetap_do::AwaitDispatch, 0),
            Action::AwaitProgress => (wavetap_do::AwaitProgress, 0),
            Action::AwaitTurn => (wavetap_do::AwaitTurn, 0),
            Action::Arm(job) => (wavetap_do::Arm, job),
            Action::Disarm => (wavetap_do::Disarm, 0),
            Action::Store(these) => {
                stores = these;
                (wavetap_do::Store, 0)
            }
            Action::Collect(job) => (wavetap_do::Collect, job),
            Action::Missed(job, Miss::NoRoom) => (wavetap_do::MissedRoom, job),
            Action::Missed(job, Miss::Timeout) => (wavetap_do::MissedTurn, job),
            Action::Missed(job, Miss::Closed) => (wavetap_do::MissedClosed, job),
            Action::Done => (wavetap_do::Done, 0),
        };
        out.write(wavetap_action { what, job, signals: stores.map(|it| it.0.0), values: stores.map(|it| it.1) });
        Ok(())
    })
}

/// The progress signal has fallen below 1.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_queue_progress(queue: Option<&mut wavetap_queue>) -> wavetap_status {
    status(|| given(queue).map(|queue| queue.0.progress()))
}

/// Lets the dispatch that waits for its turn run at once, unprofiled. The one that has the GPU may be waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_queue_give_up(queue: Option<&mut wavetap_queue>) -> wavetap_status {
    status(|| given(queue).map(|queue| queue.0.give_up()))
}

/// Wraps no more. A job that is running finishes, and the others run unprofiled. Poll until DONE.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_queue_close(queue: Option<&mut wavetap_queue>) -> wavetap_status {
    status(|| given(queue).map(|queue| queue.0.close()))
}
