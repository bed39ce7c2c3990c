//! A queue's thread. It does what the state machine asks, with no lock of the interceptor's held.
//!
//! The runtime's own handler thread is not used: a program's callbacks may block it, and it also feeds full queues.

use super::job::Job;
use super::{COMMAND_WORDS, Queue};
use crate::thread_trace::TraceMemory;
use crate::{Error, Lost, contain, patience, tell};
use std::thread;
use std::time::{Duration, Instant};
use wavetap_core::intercept::Action;
use wavetap_core::pm4::{Commands, NOP};

/// How often a wait for the GPU looks whether the queue was closed.
const GLANCE: Duration = Duration::from_millis(20);

struct Worker<'a> {
    queue: &'a Queue,
    /// Why the running job's commands could not be written.
    failure: Option<Error>,
    /// The dispatch that has the GPU, and since when, until the watchdog has spoken of it.
    watched: Option<(u64, Instant)>,
}

pub fn run(queue: &Queue) {
    let mut worker = Worker { queue, failure: None, watched: None };
    while contain(|| worker.step()).unwrap_or(true) {}
    queue.device.turns.lock().workers.remove(&queue.signals[0].handle);
}

impl Worker<'_> {
    /// Returns false when the queue is done.
    fn step(&mut self) -> bool {
        let queue = self.queue;
        let (action, since) = {
            let (mut machine, mut turns) = (queue.machine.lock(), queue.device.turns.lock());
            (turns.with(|serialiser| machine.poll(serialiser)), turns.since)
        };
        match action {
            Action::AwaitDispatch => thread::park(),
            Action::AwaitProgress if queue.signals[0].has_fallen(GLANCE) => queue.machine.lock().progress(),
            Action::AwaitProgress => self.watch(),
            Action::AwaitTurn => match patience().checked_sub(since.elapsed()) {
                Some(left) => thread::park_timeout(left),
                None => queue.machine.lock().give_up(),
            },
            Action::Arm(job) => {
                self.watched = Some((job.id, Instant::now()));
                self.failure = self.arm(&job).inspect_err(|_| self.disarm()).err();
            }
            Action::Disarm => self.disarm(),
            Action::Store(values) => queue.store(&values),
            Action::Collect(job) => {
                let result = self.failure.take().map_or_else(|| self.collect(&job), Err);
                self.finish(&job, result.map_err(Lost::Failed));
            }
            Action::Missed(job, miss) => self.finish(&job, Err(Lost::Missed(miss))),
            Action::Done => return false,
        }
        true
    }

    fn watch(&mut self) {
        if let Some((id, _)) = self.watched.take_if(|(_, since)| since.elapsed() > patience()) {
            tell(format_args!(
                "watchdog: dispatch {id} has had GPU {} to itself for {:?}, so other queues now run unprofiled; \
                 if it waits for a later kernel of its own queue, choose neither",
                self.queue.device.agent,
                patience()
            ));
        }
    }

    fn arm(&self, job: &Job) -> Result<(), Error> {
        let Some(trace) = job.trace.as_ref().map(|part| &part.setup) else { return Ok(()) };
        let (device, mut slot) = (&self.queue.device, self.queue.device.trace_memory.lock());
        let memory = TraceMemory::fit(&mut slot, &device.pools, trace)?;
        self.queue.commands.lock().with(|words| {
            let (start, stop) = words.split_at_mut(COMMAND_WORDS);
            memory.start(trace, Commands::new(device.generation, start).enable_queue());
            memory.stop(trace, &mut Commands::new(device.generation, stop));
        });
        Ok(())
    }

    fn disarm(&self) {
        self.queue.commands.lock().with(|words| words.fill(NOP));
    }

    fn collect(&self, job: &Job) -> Result<(), Error> {
        let Some(part) = &job.trace else { return Ok(()) };
        // The memory is taken out of its lock, because a callback may call anything.
        let (slot, dispatch) = (&self.queue.device.trace_memory, job.dispatch(self.queue, part.user));
        let mut memory = slot.lock().take().ok_or(Error::NoMemory(0))?;
        let result = memory.collect(&part.setup, |trace| _ = part.context.call(|it| it.traced(&dispatch, trace)));
        *slot.lock() = Some(memory);
        result
    }

    fn finish(&mut self, job: &Job, result: Result<(), Lost>) {
        self.watched = None;
        job.finish(self.queue, result);
        self.queue.jobs.retire();
    }
}
