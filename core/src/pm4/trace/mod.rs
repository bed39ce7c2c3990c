//! Starts and stops a thread trace, announces code objects in it, and says what each engine wrote.

mod gfx9;
mod rdna;
mod readback;

pub use readback::{Control, Health, Written};

use super::commands::check_address;
use super::{Commands, Error, Gpu};
use crate::Generation;
use crate::sqtt::Announcement;
use crate::sqtt::event::markers;

/// The highest CU, or on RDNA the highest WGP, that can be traced.
pub const MAX_CU: u8 = 15;
/// The most counters that can be streamed.
pub const MAX_COUNTERS: usize = 8;
/// The longest period of streamed counters.
pub const MAX_PERIOD: u8 = 32;
/// The most words of a start or a stop, on any GPU.
pub const MAX_WORDS: usize = 2048;
/// The most words of an announcement.
pub const MAX_ANNOUNCEMENT_WORDS: usize = 63;

const PAGE: u64 = 4096;
/// The layout sets a page aside for each of this many engines that is not traced.
const LAYOUT_ENGINES: u64 = 64;
const MIN_SHARE: u64 = 128 << 10;
/// The version of the markers, which follows the word that enables them.
const MARKER_VERSION: u32 = 0x0008_0201;

/// An SQ counter whose readings go into a gfx9 trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Streamed {
    /// Its event number.
    pub event: u16,
    /// A bit for each SIMD that it counts.
    pub simds: u8,
}

/// What to trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings<'a> {
    /// The CU of each engine whose instructions are traced. On RDNA it is a WGP.
    pub cu: u8,
    /// A bit for each shader engine. Those that the GPU lacks are ignored.
    pub engines: u32,
    /// On gfx9 a bit for each SIMD. On RDNA its low two bits are the number of the one SIMD.
    pub simds: u8,
    /// The bytes of the buffer that all engines share.
    pub buffer_size: u64,
    /// Whether instructions are traced, and not only the starts and ends of waves.
    pub has_instructions: bool,
    /// Whether gfx9 reads the real-time clock at both ends. RDNA always reads it.
    pub has_clock: bool,
    /// The counters to stream. Only gfx9 can, and RDNA ignores them.
    pub counters: &'a [Streamed],
    /// How seldom they are read, from 1 to [`MAX_PERIOD`].
    pub period: u8,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            cu: 1,
            engines: 1,
            simds: 15,
            buffer_size: 128 << 20,
            has_instructions: true,
            has_clock: true,
            counters: &[],
            period: 0,
        }
    }
}

impl Settings<'_> {
    /// Checks the limits that hold on every GPU.
    pub fn check(&self) -> Result<(), Error> {
        match self {
            Self { cu, .. } if *cu > MAX_CU => Err(Error::Cu),
            Self { simds: 16.., .. } => Err(Error::Simds),
            Self { counters, .. } if counters.len() > MAX_COUNTERS => Err(Error::TooManyCounters),
            Self { counters: [_, ..], period: 0, .. } => Err(Error::Period),
            Self { period, .. } if *period > MAX_PERIOD => Err(Error::Period),
            _ => Ok(()),
        }
    }
}

/// The GPU's addresses of the memory that a trace writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffers {
    data: u64,
    control: u64,
}

impl Buffers {
    /// `data` starts a page and has [`Settings::buffer_size`] bytes. `control` has a [`Control`] for each engine.
    pub fn new(data: u64, control: u64) -> Result<Self, Error> {
        Ok(Self { data: check_address(data, PAGE)?, control: check_address(control, 8)? })
    }

    /// The address of a field of one control record.
    fn field(self, record: u8, offset: usize) -> u64 {
        self.control.wrapping_add(usize::from(record).wrapping_mul(size_of::<Control>()).wrapping_add(offset) as u64)
    }
}

/// Settings that work on one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    gpu: Gpu,
    /// Without its counters.
    settings: Settings<'static>,
    counters: [Option<Streamed>; MAX_COUNTERS],
    /// The bytes of each traced engine.
    share: u64,
}

impl Plan {
    /// Checks the settings against the GPU's limits, and lays the buffer out.
    pub fn new(gpu: Gpu, settings: &Settings) -> Result<Self, Error> {
        gpu.check().and(settings.check())?;
        let (generation, engines) = (gpu.target.generation(), settings.engines & gpu.engine_mask());
        if generation == Generation::Gfx9 && settings.simds == 0 {
            return Err(Error::Simds);
        }
        let traced = u64::from(engines.count_ones().max(1));
        let aside = LAYOUT_ENGINES.wrapping_sub(traced).wrapping_mul(PAGE);
        let share = settings.buffer_size.saturating_sub(aside).checked_div(traced).unwrap_or(0) & !(PAGE - 1);
        let size_for = |share: u64| share.wrapping_mul(traced).wrapping_add(aside);
        // gfx11's write pointer wraps at 512 MiB.
        let too_large = if generation == Generation::Gfx11 { 1 << 29 } else { 1 << 34 };
        if share < MIN_SHARE {
            return Err(Error::BufferTooSmall(size_for(MIN_SHARE)));
        }
        if share >= too_large {
            return Err(Error::BufferTooLarge(size_for(too_large).wrapping_sub(1)));
        }
        let counters = core::array::from_fn(|index| settings.counters.get(index).copied());
        Ok(Self { gpu, settings: Settings { engines, counters: &[], ..*settings }, counters, share })
    }

    /// The traced engines, in rising order.
    pub fn engines(&self) -> impl Iterator<Item = u8> + Clone + use<> {
        let plan = *self;
        (0..self.gpu.engines).filter(move |&engine| plan.traces(engine))
    }

    /// The most bytes that one traced engine can write.
    pub fn capacity(&self) -> u64 {
        self.share
    }

    /// Starts the trace. The GPU has one trace unit, so no other trace may run until the stop.
    pub fn start(&self, buffers: Buffers, commands: &mut Commands) {
        match rdna::Registers::of(self.generation()) {
            Some(registers) => registers.start(self, buffers, commands),
            None => gfx9::start(self, buffers, commands),
        }
    }

    /// Waits for the queue's kernels, stops the trace, and fills the control records.
    pub fn stop(&self, buffers: Buffers, commands: &mut Commands) {
        commands.reach_all().wait_idle();
        match rdna::Registers::of(self.generation()) {
            Some(registers) => registers.stop(self, buffers, commands),
            None => gfx9::stop(self, buffers, commands),
        }
        if self.generation() != Generation::Gfx10 {
            self.flush_control(buffers, commands);
        }
        commands.wait_idle();
    }

    fn generation(&self) -> Generation {
        self.gpu.target.generation()
    }

    fn traces(&self, engine: u8) -> bool {
        self.settings.engines.wrapping_shr(engine.into()) & 1 != 0
    }

    /// The offset and the size of an engine's part of the buffer.
    fn part(&self, engine: u8) -> (u64, u64) {
        let size = |engine| if self.traces(engine) { self.share } else { PAGE };
        ((0..engine).map(size).fold(0, u64::wrapping_add), size(engine))
    }

    /// The page number of an engine's part, and its number of pages.
    fn pages(&self, buffers: Buffers, engine: u8) -> (u64, u32) {
        let (offset, size) = self.part(engine);
        (buffers.data.wrapping_add(offset) / PAGE, (size / PAGE) as u32)
    }

    fn flush_control(&self, buffers: Buffers, commands: &mut Commands) {
        let size = buffers.field(self.gpu.engines, 0).wrapping_sub(buffers.control);
        commands.flush(buffers.control, size);
    }
}

impl Commands<'_> {
    /// Tells a running trace where a code object is, or that it is gone.
    pub fn announce(&mut self, announcement: Announcement) -> &mut Self {
        announcement.words(|heading, value| {
            self.reach_all().set(markers::REGISTER.into(), heading).set(markers::REGISTER.into(), value);
        });
        self
    }

    fn enable_markers(&mut self) -> &mut Self {
        self.wait_idle().set(markers::REGISTER.into(), markers::ENABLE).set(markers::REGISTER.into(), MARKER_VERSION)
    }

    /// Makes register accesses reach the first array of one engine of the die, which has the trace unit.
    fn reach_trace_unit(&mut self, engine: u8) -> &mut Self {
        self.reach(super::commands::Reach { engine: Some(engine), array: Some(0), instance: None })
    }

    /// Copies an engine's status, count of dropped tokens and write pointer, in this order, into its control record.
    fn read_control(&mut self, buffers: Buffers, engine: u8, registers: [u32; 3]) {
        for (register, offset) in registers.into_iter().zip([0, 4, 8]) {
            self.read(register, buffers.field(engine, offset));
        }
    }
}
