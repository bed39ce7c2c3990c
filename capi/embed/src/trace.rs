//! The commands of a thread trace.

use crate::commands::{wavetap_commands, wavetap_gpu};
use crate::{given, status, wavetap_status};
use core::mem::MaybeUninit;
use wavetap_core::pm4::trace::{Buffers, Control, Health, MAX_COUNTERS, Plan, Settings, Streamed};

/// What to trace, and where to. A GPU has one trace unit, so only one trace may run on it at a time.
#[repr(C)]
pub struct wavetap_trace {
    pub gpu: *const wavetap_gpu,
    /// A bit for each shader engine.
    pub engines: u32,
    /// The CU of each, or on RDNA the WGP, whose instructions are traced. It must not be fused off.
    pub cu: u8,
    /// On gfx9 a bit for each SIMD, and on RDNA the number of one.
    pub simds: u8,
    /// gfx9 can put the readings of SQ events into the trace, with a period from 1 to 32.
    pub streamed_count: u8,
    pub period: u8,
    pub streamed: [u16; 8],
    /// The GPU's address of the buffer, which starts a page and holds zeros.
    pub buffer: u64,
    pub buffer_size: u64,
    /// The GPU's address of a zeroed wavetap_control for each of its engines.
    pub controls: u64,
}

/// What a stop writes of one engine.
#[repr(C)]
pub struct wavetap_control {
    pub words: [u64; 4],
}

/// Whether an engine's trace is whole.
#[repr(C)]
pub enum wavetap_health {
    Whole,
    /// The buffer filled up, and the rest is lost.
    Full,
    /// The write pointer is past the buffer, so the length cannot be trusted.
    PointerPastEnd,
    /// The GPU could not write to the buffer.
    MemoryFault,
}

/// One engine's part of the buffer.
#[repr(C)]
pub struct wavetap_written {
    pub offset: u64,
    pub length: u64,
    /// The trace is the first header_size bytes of the header, and then the part.
    pub header: [u8; 8],
    pub header_size: usize,
    pub health: wavetap_health,
}

unsafe fn plan(trace: Option<&wavetap_trace>) -> Result<(Plan, Buffers), wavetap_status> {
    let trace @ &wavetap_trace { engines, cu, simds, period, buffer_size, .. } = given(trace)?;
    let streamed: [_; MAX_COUNTERS] = trace.streamed.map(|event| Streamed { event, simds: 15 });
    let counters = streamed.get(..trace.streamed_count.into()).ok_or(wavetap_status::BadCounters)?;
    let settings = Settings { engines, cu, simds, period, buffer_size, counters, ..Settings::default() };
    // SAFETY: the caller vouches for it.
    let plan = Plan::new(unsafe { wavetap_gpu::get(trace.gpu) }?, &settings)?;
    plan.engines().next().ok_or(wavetap_status::BadEngines)?;
    Ok((plan, Buffers::new(trace.buffer, trace.controls)?))
}

/// Starts the trace. It takes at most 2,048 words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_trace_start(
    trace: Option<&wavetap_trace>,
    commands: Option<&mut wavetap_commands>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { plan(trace).and_then(|(plan, to)| wavetap_commands::append(commands, |it| plan.start(to, it))) })
}

/// Waits for the queue's kernels, stops the trace, and fills the controls. It takes at most 2,048 words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_trace_stop(
    trace: Option<&wavetap_trace>,
    commands: Option<&mut wavetap_commands>,
) -> wavetap_status {
    // SAFETY: the caller keeps the header's contracts.
    status(|| unsafe { plan(trace).and_then(|(plan, to)| wavetap_commands::append(commands, |it| plan.stop(to, it))) })
}

/// Reads one engine's control, once the stop has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavetap_trace_written(
    trace: Option<&wavetap_trace>,
    engine: u8,
    control: Option<&wavetap_control>,
    out: Option<&mut MaybeUninit<wavetap_written>>,
) -> wavetap_status {
    status(|| {
        // SAFETY: the caller keeps the header's contracts, and any bits are a `Control`.
        let ((plan, buffers), control) =
            unsafe { (plan(trace)?, core::mem::transmute::<[u64; 4], Control>(given(control)?.words)) };
        plan.engines().find(|&traced| traced == engine).ok_or(wavetap_status::BadEngines)?;
        let written = plan.written(buffers, engine, &control);
        let health = match written.health {
            Health::Whole => wavetap_health::Whole,
            Health::Full => wavetap_health::Full,
            Health::PointerPastEnd(_) => wavetap_health::PointerPastEnd,
            Health::MemoryFault => wavetap_health::MemoryFault,
        };
        let (header, header_size) = written.header.map_or(([0; 8], 0), |word| (word.to_le_bytes(), 8));
        given(out)?.write(wavetap_written {
            offset: written.offset,
            length: written.length,
            header,
            header_size,
            health,
        });
        Ok(())
    })
}
