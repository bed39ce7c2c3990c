//! A queue's thread. It does what the state machine asks, with no lock of the interceptor's held.
//!
//! The runtime's own handler thread is not used: a program's callbacks may block it, and it also feeds full queues.

use super::job::Job;
use super::{COUNTER_WORDS, Queue, TRACE_WORDS, now};
use crate::thread_trace::TraceMemory;
use crate::{Counts, Error, Lost, contain, patience, tell};
use std::thread;
use std::time::Duration;
use wavetap_core::intercept::{Action, Counted, Counting, Ticket};
use wavetap_core::pm4::{Commands, NOP};

/// How often a wait for the GPU looks whether the queue was closed.
const GLANCE: Duration = Duration::from_millis(20);

struct Worker<'a> {
    queue: &'a Queue,
    /// Why the running job's commands could not be written.
    failure: Option<Error>,
    /// One job runs at a time, so one packet set serves.
    counting: Counting<1>,
    ticket: Option<Ticket>,
    samples: Vec<u64>,
    stack: Vec<f64>,
}

pub fn run(queue: &Queue) {
    let (counting, samples, stack) = (Counting::new(queue.addresses[1], COUNTER_WORDS), Vec::new(), Vec::new());
    let mut worker = Worker { queue, failure: None, counting, ticket: None, samples, stack };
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
                None => {
                    self.watch();
                    queue.machine.lock().give_up();
                }
            },
            Action::Arm(job) => {
                queue.device.turns.lock().watched = Some(job.id);
                self.failure = self.arm(&job).inspect_err(|_| self.disarm()).err();
            }
            Action::Disarm => self.disarm(),
            Action::Store(values) => queue.store(&values),
            Action::Collect(job) => {
                self.collect_counters(&job);
                let result = self.failure.take().map_or_else(|| self.collect_trace(&job), Err);
                self.finish(&job, result.map_err(Lost::Failed));
            }
            Action::Missed(job, miss) => self.finish(&job, Err(Lost::Missed(miss))),
            Action::Done => return false,
        }
        true
    }

    /// The queue that has the GPU calls it, and so does each that stops waiting, since either may wake first.
    fn watch(&self) {
        let overdue = {
            let turns = &mut *self.queue.device.turns.lock();
            turns.watched.take_if(|_| turns.since.elapsed() >= patience())
        };
        if let Some(id) = overdue {
            tell(format_args!(
                "watchdog: dispatch {id} has had GPU {} to itself for {:?}, so other queues now run unprofiled; \
                 if it waits for a later kernel of its own queue, choose neither",
                self.queue.device.agent,
                patience()
            ));
        }
    }

    fn arm(&mut self, job: &Job) -> Result<(), Error> {
        let (queue, device) = (self.queue, &self.queue.device);
        if let Some((trace, _)) = &job.trace {
            let mut slot = device.trace_memory.lock();
            let memory = TraceMemory::fit(&mut slot, &device.pools, trace)?;
            queue.memory[0].lock().with(|words| {
                let (start, stop) = words.split_at_mut(TRACE_WORDS);
                memory.start(trace, Commands::new(device.generation, start).enable_queue());
                memory.stop(trace, &mut Commands::new(device.generation, stop));
            });
        }
        if let Some((counters, owner)) = &job.counters {
            let (user, external_correlation, queued) = (owner.user[1], job.origin.tag, job.queued);
            let counted = Counted {
                dispatch: job.id,
                queue: queue.id,
                kernel: job.kernel.id,
                user,
                external_correlation,
                queued,
            };
            let queued = queue.memory[1].lock().with(|memory| self.counting.queued(memory, &counters.layout, counted));
            self.ticket = Some(queued.flatten().ok_or(Error::NoMemory(8 * counters.layout.size() as u64))?.0);
        }
        Ok(())
    }

    fn disarm(&mut self) {
        self.queue.memory[0].lock().with(|words| words.fill(NOP));
        self.queue.memory[1].lock().with(|memory| self.counting.disarm(memory));
    }

    fn collect_counters(&mut self, job: &Job) {
        let (queue, Some(((counters, owner), ticket))) = (self.queue, job.counters.as_ref().zip(self.ticket.take()))
        else {
            return;
        };
        let times = queue.signals[3].times(queue.device.handle);
        // The samples are copied out of their lock, because a callback may call anything.
        let times = queue.memory[1].lock().with(|memory| {
            let completed = self.counting.completed(memory, ticket, times, now())?;
            completed.samples.clone_into(&mut self.samples);
            Some(completed.times)
        });
        if let Some(times) = times.flatten() {
            self.stack.resize(counters.stack_size.max(self.stack.len()), 0.0);
            let counts = Counts::new(counters, times, &self.samples, &mut self.stack);
            owner.context.call(|it| it.counted(&job.dispatch(queue, owner.user), counts));
        }
    }

    fn collect_trace(&self, job: &Job) -> Result<(), Error> {
        let Some((trace, owner)) = &job.trace else { return Ok(()) };
        // The memory is taken out of its lock, for the same reason.
        let (slot, dispatch) = (&self.queue.device.trace_memory, job.dispatch(self.queue, owner.user));
        let mut memory = slot.lock().take().ok_or(Error::NoMemory(0))?;
        let result = memory.collect(trace, |trace| _ = owner.context.call(|it| it.traced(&dispatch, trace)));
        *slot.lock() = Some(memory);
        result
    }

    fn finish(&self, job: &Job, result: Result<(), Lost>) {
        job.finish(self.queue, result);
        self.queue.jobs.retire();
    }
}
