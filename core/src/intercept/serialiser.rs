//! Gives a GPU to one queue at a time.

use crate::aql::Signal;

/// The most queues that can wait for one GPU. The driver gives a process no more.
pub const MAX_QUEUES: usize = 1024;

/// The queues that want a GPU, each known by its progress signal. The first has it.
///
/// A queue joins when the GPU reaches its dispatch, not when the dispatch is submitted. So one that still waits for
/// another queue never stands in that queue's way.
#[derive(Clone, Debug, Default)]
pub struct Serialiser {
    line: heapless::Deque<Signal, MAX_QUEUES>,
}

impl Serialiser {
    /// The queue that has the GPU.
    pub fn holder(&self) -> Option<Signal> {
        self.line.front().copied()
    }

    /// The queues in line, the holder first.
    pub fn line(&self) -> impl ExactSizeIterator<Item = Signal> {
        self.line.iter().copied()
    }

    /// Puts a queue at the end of the line. Returns false if the line is full.
    pub fn join(&mut self, queue: Signal) -> bool {
        self.line.push_back(queue).is_ok()
    }

    /// Takes a queue out of the line, wherever it stands.
    pub fn leave(&mut self, queue: Signal) {
        for _ in 0..self.line.len() {
            self.line.pop_front().filter(|&other| other != queue).map(|other| self.join(other));
        }
    }
}
