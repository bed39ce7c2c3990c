//! Leads each wrapped dispatch of one queue from its arrival to its results.

use super::{Batch, Pool, Serialiser, Signals, Wrap};
use crate::aql::Signal;

/// Why a chosen dispatch gives no results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Miss {
    /// A pool was full, so it ran unprofiled.
    NoRoom,
    /// It waited too long for the GPU, and ran unprofiled beside the dispatch that had it.
    Timeout,
    /// Its queue was closed first.
    Closed,
}

/// What the host must do before it polls again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action<J> {
    /// Nothing is under way. Wait for a dispatch to be admitted.
    AwaitDispatch,
    /// Wait until the progress signal is below one, and then call [`Queue::progress`].
    AwaitProgress,
    /// Wait until the serialiser changes. If that takes too long, call [`Queue::give_up`].
    AwaitTurn,
    /// Write this job's start and stop commands into the queue's buffers.
    Arm(J),
    /// Fill those buffers with [`NOP`](crate::pm4::NOP).
    Disarm,
    /// Store these values into these signals, in this order.
    Store([(Signal, i64); 3]),
    /// The job has finished, and still has the GPU. Take its results.
    Collect(J),
    /// The job gives no results.
    Missed(J, Miss),
    /// The queue is closed, its gates are open for good, and it has no jobs. Poll no more.
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
    /// The GPU has not reached the first job.
    Idle,
    Arrived,
    InLine,
    GivenUp(Miss),
    /// The commands are written, or with a miss blanked, and the entry gate is to be opened.
    Ready(Option<Miss>),
    Running(Option<Miss>),
    Finished(Option<Miss>),
    Collected,
    /// The commands are blanked, and both gates are to be opened.
    Closing,
    Closed,
}

/// The wrapped dispatches of one queue.
#[derive(Clone, Debug, Hash)]
pub struct Queue<P> {
    signals: Signals,
    jobs: P,
    phase: Phase,
    is_closing: bool,
}

impl<P: Pool<Job: Clone>> Queue<P> {
    /// A queue with these signals, at their [initial](Signals::initial) values, and an empty pool.
    pub fn new(signals: Signals, jobs: P) -> Self {
        Self { signals, jobs, phase: Phase::Idle, is_closing: false }
    }

    /// Wraps the dispatch at `index` of the batch. Within a batch, indices must rise.
    /// On failure the dispatch passes unchanged, and the job comes back.
    pub fn admit(&mut self, batch: &mut Batch, index: usize, wrap: &Wrap, job: P::Job) -> Result<(), (P::Job, Miss)> {
        if self.is_closing {
            return Err((job, Miss::Closed));
        }
        if !batch.can_wrap(index) {
            return Err((job, Miss::NoRoom));
        }
        self.jobs.push(job).map_err(|job| (job, Miss::NoRoom))?;
        batch.wrap(index, &self.signals, wrap);
        Ok(())
    }

    /// The GPU has lowered the progress signal.
    pub fn progress(&mut self) {
        self.phase = match self.phase {
            Phase::Idle => Phase::Arrived,
            Phase::Running(miss) => Phase::Finished(miss),
            phase => phase,
        };
    }

    /// Lets the dispatch that waits for its turn run at once, unprofiled. The one that has the GPU may be waiting
    /// for it.
    pub fn give_up(&mut self) {
        if self.phase == Phase::InLine {
            self.phase = Phase::GivenUp(Miss::Timeout);
        }
    }

    /// Admits no more. A job that is running finishes, and all others run unprofiled.
    pub fn close(&mut self) {
        self.is_closing = true;
    }

    /// Whether the GPU has yet to run commands that stop something. Until it has, the HSA queue should stay.
    pub fn is_measuring(&self) -> bool {
        matches!(self.phase, Phase::Ready(None) | Phase::Running(None))
    }

    /// Closes the queue without waiting for its running job, which may never stop what it started.
    pub fn abandon(&mut self) {
        self.close();
        if let Phase::Ready(_) | Phase::Running(_) = self.phase {
            self.phase = Phase::Idle;
        }
    }

    /// The next thing to do. `gpu` is shared by all queues of one GPU.
    pub fn poll(&mut self, gpu: &mut Serialiser) -> Action<P::Job> {
        let Signals { progress, entry, exit, .. } = self.signals;
        if self.phase == Phase::Arrived {
            self.phase = if gpu.join(progress) { Phase::InLine } else { Phase::GivenUp(Miss::NoRoom) };
        }
        let (phase, action) = match (self.phase, self.jobs.first()) {
            (Phase::Idle | Phase::InLine | Phase::GivenUp(_) | Phase::Running(Some(_)), _) if self.is_closing => {
                (Phase::Closing, Action::Disarm)
            }
            (Phase::Idle, None) => (Phase::Idle, Action::AwaitDispatch),
            (Phase::Idle | Phase::Running(_), _) => (self.phase, Action::AwaitProgress),
            (Phase::InLine, Some(job)) if gpu.holder() == Some(progress) => {
                (Phase::Ready(None), Action::Arm(job.clone()))
            }
            (Phase::Arrived | Phase::InLine, _) => (self.phase, Action::AwaitTurn),
            (Phase::GivenUp(miss), _) => (Phase::Ready(Some(miss)), Action::Disarm),
            (Phase::Ready(miss), _) => (Phase::Running(miss), Action::Store([(progress, 1), (exit, 1), (entry, 0)])),
            (Phase::Finished(miss), _) => (Phase::Collected, self.take(miss)),
            (Phase::Collected, _) => (Phase::Idle, Action::Store([(progress, 1), (entry, 1), (exit, 0)])),
            (Phase::Closing, _) => (Phase::Closed, Action::Store([(progress, 1), (entry, 0), (exit, 0)])),
            (Phase::Closed, _) => (Phase::Closed, self.take(Some(Miss::Closed))),
        };
        if matches!(self.phase, Phase::GivenUp(_) | Phase::Collected | Phase::Closing) {
            gpu.leave(progress);
        }
        self.phase = phase;
        action
    }

    fn take(&mut self, miss: Option<Miss>) -> Action<P::Job> {
        match (self.jobs.pop(), miss) {
            (Some(job), None) => Action::Collect(job),
            (Some(job), Some(miss)) => Action::Missed(job, miss),
            (None, _) => Action::Done,
        }
    }
}
