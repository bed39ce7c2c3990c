//! A signal of our own.

use super::{Api, Handle};
use crate::Error;
use std::sync::Arc;
use std::time::Duration;
use wavetap_core::aql::Signal;

pub struct OwnedSignal {
    pub handle: Signal,
    api: Arc<Api>,
}

impl OwnedSignal {
    pub fn new(api: &Arc<Api>) -> Result<Self, Error> {
        let mut handle = Signal::NONE;
        // SAFETY: with no consumers, the list is not read.
        api.checked("hsa_signal_create", |it| unsafe { (it.create_signal)(0, 0, std::ptr::null(), &mut handle) })?;
        Ok(Self { handle, api: api.clone() })
    }

    pub fn store(&self, value: i64) {
        // SAFETY: the signal is ours.
        self.api.call(|it| unsafe { (it.store_signal)(self.handle, value) });
    }

    /// When the kernel that last lowered it started and ended on this GPU, in nanoseconds.
    pub fn times(&self, gpu: Handle) -> Option<[u64; 2]> {
        let mut ticks = [0; 2];
        // SAFETY: as above.
        self.api.checked("", |it| unsafe { (it.dispatch_time)(gpu, self.handle, &mut ticks) }).ok()?;
        Some(ticks.map(|ticks| (u128::from(ticks) * 1_000_000_000 / u128::from(self.api.hertz.max(1))) as u64))
    }

    /// Waits for at most `time` until it is below one, and returns whether it is.
    pub fn has_fallen(&self, time: Duration) -> bool {
        const LESS: u32 = 2;
        const BLOCKED: u32 = 0;
        let ticks = (time.as_secs_f64() * self.api.hertz as f64) as u64;
        // SAFETY: as above.
        let value = self.api.call(|it| unsafe { (it.wait_signal)(self.handle, LESS, 1, ticks, BLOCKED) });
        value.map_or_else(|| (std::thread::sleep(time), false).1, |value| value < 1)
    }
}

impl Drop for OwnedSignal {
    fn drop(&mut self) {
        // SAFETY: as above.
        self.api.call(|it| unsafe { (it.destroy_signal)(self.handle) });
    }
}
