//! The memory of one call, kept for the next. Tools decode a trace for each engine of each dispatch.

use super::output::Buffers;
use std::sync::Mutex;
use wavetap_core::sqtt::{Decoder, Site, Tables};
use wavetap_core::storage::Heap;

/// The most memory that is kept between calls, in bytes, for the whole process.
const MAX_KEPT: usize = 64 << 20;

/// Only ever tried, never waited for: a forked child may find it locked for good.
static SPARE: Mutex<Option<Workspace>> = Mutex::new(None);

pub(super) struct Workspace {
    pub decoder: Box<Decoder>,
    pub tables: Tables<Heap>,
    pub buffers: Buffers,
}

impl Workspace {
    /// The spare workspace, or a new one.
    pub fn take() -> Option<Self> {
        let spare = SPARE.try_lock().ok().and_then(|mut spare| spare.take());
        spare.or_else(|| Some(Self { decoder: Decoder::boxed()?, tables: Tables::default(), buffers: Buffers::new() }))
    }

    /// Makes it the spare, with as many of its arrays as the limit allows.
    pub fn keep(mut self) {
        // The tables take less than four times their public part, and have an eighth of the limit.
        if 4 * size_of_val::<[Site]>(self.tables.sites()) > MAX_KEPT / 8 {
            self.tables = Tables::default();
        }
        self.tables.clear();
        self.buffers.trim(Budget(MAX_KEPT - MAX_KEPT / 8));
        if let Ok(mut spare) = SPARE.try_lock() {
            *spare = Some(self);
        }
    }
}

/// Frees the spare when the library is unloaded.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn free_spare() {
        drop(SPARE.try_lock().map(|mut spare| spare.take()));
    }
    free_spare
};

/// The bytes that may still be kept.
pub(super) struct Budget(usize);

impl Budget {
    /// Frees the vector's memory if it does not fit.
    pub fn keep<T>(&mut self, items: &mut Vec<T>) {
        match self.0.checked_sub(items.capacity() * size_of::<T>()) {
            Some(rest) => self.0 = rest,
            None => *items = Vec::new(),
        }
    }
}
