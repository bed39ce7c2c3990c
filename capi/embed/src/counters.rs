//! The commands of hardware counters.

use crate::commands::{wavetap_commands, wavetap_gpu};
use crate::{given, list, list_mut, status, text, wavetap_status};
use core::ffi::c_char;
use core::mem::MaybeUninit;
use wavetap_core::counters::{Block, Event, Set};

/// A hardware counter, as `wavetap counters --json` gives it.
#[repr(C)]
pub struct wavetap_event {
    /// Such as "SQ".
    pub block: *const c_char,
    pub number: u16,
}

/// Counters that are read together. They count all that runs on the GPU.
#[repr(C)]
pub struct wavetap_counters {
    pub gpu: *const wavetap_gpu,
    pub events: *const wavetap_event,
    pub count: usize,
    /// The GPU's address of as many zeroed 64-bit samples as wavetap_counters_samples says.
    pub samples: u64,
}

/// The set, and each event in the caller's order.
unsafe fn set(counters: Option<&wavetap_counters>) -> Result<(Set, impl Iterator<Item = Event>), wavetap_status> {
    let counters = given(counters)?;
    // SAFETY: the caller vouches for the GPU, the events and their names.
    let (gpu, events) = unsafe { (wavetap_gpu::get(counters.gpu)?, list(counters.events, counters.count)?) };
    // SAFETY: as above.
    let block = |it: &wavetap_event| Block::from_name(unsafe { text(it.block) }.ok()?);
    let known =
        events.iter().filter_map(move |it| Some(Event { block: block(it)?, number: it.number, accumulate: None }));
    let set = Set::new(gpu, known.clone()).ok().filter(|_| known.clone().count() == events.len());
    Ok((set.ok_or(wavetap_status::BadCounters)?, known))
}

/// The number of samples: one for each instance of each event's block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_counters_samples(
    counters: Option<&wavetap_counters>,
    out: Option<&mut MaybeUninit<usize>>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { set(counters) }.and_then(|(set, _)| given(out).map(|out| _ = out.write(set.samples()))))
}

/// Starts counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_counters_start(
    counters: Option<&wavetap_counters>,
    commands: Option<&mut wavetap_commands>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { set(counters).and_then(|(set, _)| wavetap_commands::append(commands, |it| set.start(it))) })
}

/// Writes the samples, and stops counting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_counters_stop(
    counters: Option<&wavetap_counters>,
    commands: Option<&mut wavetap_commands>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe {
        let (set, samples) = (set(counters)?.0, given(counters)?.samples);
        (samples % 8 == 0 && samples >> 48 == 0).then_some(()).ok_or(wavetap_status::BadAddress)?;
        wavetap_commands::append(commands, |it| (set.read(samples, it), set.stop(it)).1)
    })
}

/// Gives each event's sum over its instances, from the samples as the host sees them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_counters_sums(
    counters: Option<&wavetap_counters>,
    samples: *const u64,
    sums: *mut u64,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe {
        let (set, events) = set(counters)?;
        let (samples, sums) =
            (list(samples, set.samples())?, list_mut(sums.cast::<MaybeUninit<u64>>(), given(counters)?.count)?);
        for (sum, event) in sums.iter_mut().zip(events) {
            let own = set.slots(event).into_iter().flatten().filter_map(|slot| samples.get(slot));
            sum.write(own.fold(0, |sum, &sample| sum.wrapping_add(sample)));
        }
        Ok(())
    })
}
