//! What is remembered of a chosen dispatch until its results have been given.

use super::Queue;
use crate::device::Markers;
use crate::{Context, Dispatch, Kernel, Lost, ThreadTrace};
use std::sync::Arc;
use wavetap_core::aql::Packet;

/// What one context measures of a dispatch. It is counted in that context's session.
#[derive(Clone)]
pub struct Part<T> {
    pub context: &'static Context,
    pub setup: Arc<T>,
    pub user: u64,
}

#[derive(Clone)]
pub struct Job {
    pub id: u64,
    pub kernel: Arc<Kernel>,
    pub packet: Packet,
    pub trace: Option<Part<ThreadTrace>>,
    /// Kept until the GPU has read them.
    pub markers: Option<Arc<Markers>>,
}

impl Job {
    pub fn dispatch(&self, queue: &Queue, user: u64) -> Dispatch<'_> {
        Dispatch {
            id: self.id,
            agent: queue.device.agent,
            queue: queue.id,
            kernel: &self.kernel,
            packet: &self.packet,
            user,
        }
    }

    /// The words of its start commands, and of its stop commands.
    pub fn lengths(&self) -> [usize; 2] {
        /// Each start first enables the queue.
        const ENABLE: usize = 3;
        self.trace.as_ref().map_or([0, 0], |trace| [ENABLE + trace.setup.lengths[0], trace.setup.lengths[1]])
    }

    /// Tells the contexts that nothing more comes.
    pub fn finish(&self, queue: &Queue, result: Result<(), Lost>) {
        self.trace.iter().for_each(|part| part.finish(&self.dispatch(queue, part.user), result.clone()));
    }
}

impl<T> Part<T> {
    pub fn finish(&self, dispatch: &Dispatch, result: Result<(), Lost>) {
        self.context.call(|profiler| profiler.finished(dispatch, result));
        self.context.session.retire();
    }
}
