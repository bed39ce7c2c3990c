//! Which of a kernel's dispatches are chosen.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

/// The recorder's state for one kernel. Once nothing more can be chosen of it, a dispatch costs one load.
#[derive(Debug, Default)]
pub struct Selection {
    is_settled: AtomicBool,
    dispatches: AtomicU64,
    name: OnceLock<Name>,
}

#[derive(Debug)]
pub(super) struct Name {
    pub demangled: Arc<str>,
    /// The same as a field of a CSV file, if it matches.
    pub chosen: Option<String>,
}

impl Selection {
    pub(super) fn name(&self, find: impl FnOnce() -> Name) -> &Name {
        self.name.get_or_init(find)
    }

    #[inline]
    pub(super) fn is_settled(&self) -> bool {
        self.is_settled.load(Relaxed)
    }

    pub(super) fn settle(&self) {
        self.is_settled.store(true, Relaxed);
    }

    /// Counts a dispatch, and returns its number. None after `last` can be chosen.
    pub(super) fn count(&self, last: u64) -> u64 {
        let number = self.dispatches.fetch_add(1, Relaxed) + 1;
        if number >= last {
            self.settle();
        }
        number
    }
}
