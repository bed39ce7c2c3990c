//! Where a queue keeps the jobs that are under way.

/// The most jobs that a queue with a ring of `ring` packets can have: those in the ring, and one batch that waits
/// for room there.
pub const fn pool_size(ring: usize) -> usize {
    ring.saturating_mul(2)
}

/// Jobs in their order, up to a number that is fixed when the queue is made.
pub trait Pool {
    /// What the host remembers about a wrapped dispatch.
    type Job;

    /// Adds a job, or gives it back.
    fn push(&mut self, job: Self::Job) -> Result<(), Self::Job>;

    /// The oldest job.
    fn first(&self) -> Option<&Self::Job>;

    /// Removes the oldest job.
    fn pop(&mut self) -> Option<Self::Job>;
}

/// A pool in an array.
pub type FixedPool<J, const N: usize> = heapless::Deque<J, N>;

impl<J, const N: usize> Pool for FixedPool<J, N> {
    type Job = J;

    fn push(&mut self, job: J) -> Result<(), J> {
        self.push_back(job)
    }

    fn first(&self) -> Option<&J> {
        self.front()
    }

    fn pop(&mut self) -> Option<J> {
        self.pop_front()
    }
}

/// A pool in one allocation, which never grows.
#[cfg(feature = "alloc")]
#[derive(Debug)]
pub struct HeapPool<J>(alloc::collections::VecDeque<J>);

#[cfg(feature = "alloc")]
impl<J> HeapPool<J> {
    /// A pool for `size` jobs, if there is memory for it.
    pub fn new(size: usize) -> Option<Self> {
        let mut jobs = alloc::collections::VecDeque::new();
        jobs.try_reserve_exact(size).ok().map(|()| Self(jobs))
    }
}

#[cfg(feature = "alloc")]
impl<J> Pool for HeapPool<J> {
    type Job = J;

    fn push(&mut self, job: J) -> Result<(), J> {
        if self.0.len() == self.0.capacity() {
            return Err(job);
        }
        self.0.push_back(job);
        Ok(())
    }

    fn first(&self) -> Option<&J> {
        self.0.front()
    }

    fn pop(&mut self) -> Option<J> {
        self.0.pop_front()
    }
}
