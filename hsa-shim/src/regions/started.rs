//! The ids of regions, and which of those that any thread may end are open.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use wavetap_regions::backend::MAX_STARTED;

static OPEN: [AtomicU64; MAX_STARTED] = [const { AtomicU64::new(0) }; MAX_STARTED];

pub fn new_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

fn slot(id: u64) -> &'static AtomicU64 {
    &OPEN[id as usize % MAX_STARTED]
}

pub fn start() -> Option<u64> {
    (0..MAX_STARTED).map(|_| new_id()).find(|&id| slot(id).compare_exchange(0, id, AcqRel, Relaxed).is_ok())
}

pub fn is_open(id: u64) -> bool {
    slot(id).load(Acquire) == id
}

/// Returns whether it was open.
pub fn stop(id: u64) -> bool {
    id != 0 && slot(id).compare_exchange(id, 0, AcqRel, Relaxed).is_ok()
}
