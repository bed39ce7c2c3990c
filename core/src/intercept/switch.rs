//! The interceptor of a queue that may be changed while packets pass.

/// Holds a queue's interceptor, such as a function and its data, and knows which one is running.
///
/// The host keeps it under a lock, which it does not hold while the interceptor runs. The runtime makes one call at
/// a time for each queue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Switch<T> {
    current: T,
    /// The number of changes so far.
    changes: u64,
    /// The thread that is in an interceptor, and the number of changes when it went in.
    running: Option<(u32, u64)>,
}

/// A change whose former interceptors may still be running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Change {
    thread: u32,
    number: u64,
}

impl<T: Copy> Switch<T> {
    /// This thread is about to run the interceptor that is returned.
    pub fn enter(&mut self, thread: u32) -> T {
        self.running = Some((thread, self.changes));
        self.current
    }

    /// That interceptor has returned.
    pub fn leave(&mut self) {
        self.running = None;
    }

    /// Makes all later calls use this one.
    pub fn set(&mut self, interceptor: T, thread: u32) -> Change {
        (self.current, self.changes) = (interceptor, self.changes.wrapping_add(1));
        Change { thread, number: self.changes }
    }

    /// Whether no other thread is in an interceptor from before the change. Later calls do not put that off.
    pub fn is_done(&self, change: Change) -> bool {
        self.running.is_none_or(|(thread, changes)| thread == change.thread || changes >= change.number)
    }
}
