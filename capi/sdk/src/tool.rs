//! A tool, from its configuration to its finalisation. After that, none of its callbacks runs.

use crate::{Abi, Opaque, buffer, context};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

thread_local! {
    /// The callbacks that this thread is within.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

pub(crate) struct Tool {
    pub abi: Abi,
    pub handle: u32,
    finalize: Option<unsafe extern "C" fn(Opaque)>,
    data: Opaque,
    is_finalizing: AtomicBool,
    is_silenced: AtomicBool,
    running: AtomicU32,
}

impl Tool {
    pub fn new(abi: Abi, handle: u32, finalize: Option<unsafe extern "C" fn(Opaque)>, data: Opaque) -> Self {
        Self { abi, handle, finalize, data, is_finalizing: false.into(), is_silenced: false.into(), running: 0.into() }
    }

    /// Runs one of its callbacks, unless it has been finalised.
    #[inline]
    pub fn call<T>(&self, callback: impl FnOnce() -> T) -> Option<T> {
        self.running.fetch_add(1, SeqCst);
        let result = DEPTH.with(|depth| {
            depth.update(|depth| depth + 1);
            let result = (!self.is_silenced.load(SeqCst)).then(callback);
            depth.update(|depth| depth - 1);
            result
        });
        self.running.fetch_sub(1, SeqCst);
        result
    }

    /// Gives it the results that are under way, and then calls its last function. Only the first call does anything.
    pub fn finalize(&self) {
        if self.is_finalizing.swap(true, SeqCst) {
            return;
        }
        context::close_all(self);
        self.is_silenced.store(true, SeqCst);
        wavetap_hsa::settle(|| self.running.load(SeqCst).saturating_sub(DEPTH.get()));
        buffer::all_of(self).into_iter().for_each(|buffer| _ = buffer.flush());
        // SAFETY: the tool gave the function together with its data.
        self.finalize.into_iter().for_each(|finalize| unsafe { finalize(self.data) });
        buffer::all_of(self).into_iter().for_each(buffer::Buffer::destroy);
    }
}
