//! What is remembered of a chosen dispatch until its results have been given.

use super::{Queue, TRACE_WORDS, now};
use crate::device::Markers;
use crate::{Choice, Context, Counters, Dispatch, Error, Kernel, Lost, Origin, ThreadTrace};
use std::sync::Arc;
use wavetap_core::aql::Packet;
use wavetap_core::intercept::Wrap;
use wavetap_core::pm4::{Commands, IndirectBuffer};

/// A context that measures the dispatch. The job is counted in its session.
#[derive(Clone, Copy)]
pub struct Owner {
    pub context: &'static Context,
    pub user: [u64; 2],
}

#[derive(Clone)]
pub struct Job {
    pub id: u64,
    pub kernel: Arc<Kernel>,
    pub origin: Origin,
    pub queued: u64,
    pub trace: Option<(Arc<ThreadTrace>, Owner)>,
    pub counters: Option<(Arc<Counters>, Owner)>,
    packet: Packet,
    holds_completion: bool,
    /// Kept until the GPU has read them.
    markers: Option<Arc<Markers>>,
}

impl Job {
    /// A job that only gives the dispatch the GPU to itself.
    pub fn new(&Dispatch { id, packet: &packet, origin, .. }: &Dispatch, kernel: &Arc<Kernel>) -> Self {
        let (kernel, queued) = (kernel.clone(), now());
        Self { id, kernel, origin, queued, trace: None, counters: None, packet, holds_completion: false, markers: None }
    }

    pub fn dispatch(&self, queue: &Queue, user: [u64; 2]) -> Dispatch<'_> {
        let Self { id, origin, .. } = *self;
        Dispatch {
            id,
            agent: queue.device.agent,
            queue: queue.id,
            kernel: &self.kernel,
            packet: &self.packet,
            origin,
            user,
            asked: 0,
        }
    }

    /// Adds what a context chose, unless it needs hardware that is spoken for.
    pub fn add(&mut self, queue: &Queue, context: &'static Context, choice: Choice) {
        let (gpu, owner) = (queue.device.agent.id, Owner { context, user: choice.user });
        let trace = choice.trace.filter(|it| it.agent.id == gpu).map(|it| (it, owner));
        let counters = choice.counters.filter(|it| it.agent.id == gpu).map(|it| (it, owner));
        self.holds_completion |= choice.holds_completion;
        if (trace.is_none() && counters.is_none()) || !context.session.admit() {
            return;
        }
        let streams = [&trace, &self.trace].into_iter().flatten().any(|(trace, _)| trace.streams_counters);
        let counter_users = usize::from(streams) + [&counters, &self.counters].into_iter().flatten().count();
        if counter_users > 1 || (trace.is_some() && self.trace.is_some()) {
            return self.tell(queue, owner, Err(Lost::Taken));
        }
        (self.trace, self.counters) = (self.trace.take().or(trace), self.counters.take().or(counters));
    }

    /// Where its commands will be.
    pub fn wrap(&mut self, queue: &Queue) -> Result<Wrap, Error> {
        let (device, [for_trace, for_counters]) = (&queue.device, queue.addresses);
        self.markers = self.trace.is_some().then(|| device.markers()).transpose()?;
        let enable = Commands::new(device.generation, &mut []).enable_queue().length();
        let buffer = |word: usize, length| IndirectBuffer::new(device.generation, for_trace + 4 * word as u64, length);
        let trace = |[start, stop]: [usize; 2]| Ok([buffer(0, enable + start)?, buffer(TRACE_WORDS, stop)?]);
        let trace = self.trace.as_ref().map(|(it, _)| trace(it.lengths)).transpose();
        let counters = self.counters.as_ref().map(|(it, _)| it.layout.commands(for_counters)).transpose();
        let (trace, counters) =
            trace.and_then(|trace| Ok((trace, counters?))).map_err(|error| device.agent.refuses(error))?;
        let markers = self.markers.as_ref().and_then(|markers| markers.commands);
        Ok(Wrap { trace, markers, counters, holds_completion: self.holds_completion })
    }

    /// Tells each owner, once, that nothing more comes.
    pub fn finish(&self, queue: &Queue, result: Result<(), Lost>) {
        let first = self.trace.as_ref().map(|it| it.1);
        let second = self
            .counters
            .as_ref()
            .map(|it| it.1)
            .filter(|it| first.is_none_or(|first| first.context.index != it.context.index));
        first.into_iter().chain(second).for_each(|owner| self.tell(queue, owner, result.clone()));
    }

    fn tell(&self, queue: &Queue, Owner { context, user }: Owner, result: Result<(), Lost>) {
        context.call(|profiler| profiler.finished(&self.dispatch(queue, user), result));
        context.session.retire();
    }
}
