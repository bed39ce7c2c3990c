//! Which of a kernel's dispatches are chosen.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use wavetap_manifest::Ranges;

/// The recorder's state for one kernel. Once nothing more can be chosen of it, a dispatch costs one load.
#[derive(Debug, Default)]
pub struct Selection {
    is_settled: AtomicBool,
    dispatches: AtomicU64,
    /// Its demangled name, and whether it matches.
    name: OnceLock<(Arc<str>, bool)>,
}

impl Selection {
    pub(super) fn name(&self, find: impl FnOnce() -> (Arc<str>, bool)) -> &(Arc<str>, bool) {
        self.name.get_or_init(find)
    }

    #[inline]
    pub(super) fn is_settled(&self) -> bool {
        self.is_settled.load(Relaxed)
    }

    pub(super) fn settle(&self) {
        self.is_settled.store(true, Relaxed);
    }

    /// Counts a dispatch. Returns whether it is the kernel's first, and whether it is in the ranges.
    pub(super) fn count(&self, ranges: &Ranges) -> (bool, bool) {
        let number = self.dispatches.fetch_add(1, Relaxed) + 1;
        if number >= ranges.last() {
            self.settle();
        }
        (number == 1, ranges.contains(number))
    }
}
