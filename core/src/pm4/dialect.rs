//! How the same commands differ between generations.

use crate::Generation;

/// A register's address, in words.
pub(crate) type Register = u32;

/// Chooses the engine, array and instance that later register accesses reach.
pub(crate) const GRBM_INDEX: Register = 0xc200;
pub(crate) const COUNTING_ENABLE: Register = 0x2e0b;
pub(crate) const PERFMON_CONTROL: Register = 0xd808;
/// gfx9's clock for the counters.
pub(crate) const PERFMON_CLOCK: Register = 0xdcbf;
pub(crate) const SQ_CONTROL: Register = 0xd9e0;
pub(crate) const SQ_MASK: Register = 0xd9e1;
pub(crate) const SQ_CONTROL_2: Register = 0xd9e2;
pub(crate) const SQ_SELECT: Register = 0xd9c0;

/// The values of [`PERFMON_CONTROL`].
pub(crate) mod perfmon {
    pub const RESET: u32 = 0;
    pub const START: u32 = 1;
    pub const STOP: u32 = 2;
    /// Latches the counts, so that they can be read.
    pub const SAMPLE: u32 = 0x400;
}

/// The control words of `COPY_DATA`, and the like.
pub(crate) struct Dialect {
    /// From a constant to a register that user queues cannot set directly.
    pub privileged_write: u32,
    /// From a register to memory, confirmed.
    pub read: u32,
    /// The same, unconfirmed.
    pub read_counter: u32,
    pub poll_interval: u32,
    /// The valid bit and the cache policy of a jump to more commands.
    pub jump: u32,
}

impl Dialect {
    pub fn of(generation: Generation) -> Self {
        let (privileged_write, read, read_counter, poll_interval) = match generation {
            Generation::Gfx9 => (0x5, 0x0210_2500, 0x0200_2500, 4),
            Generation::Gfx10 => (0x405, 0x0010_0204, 0x200, 4),
            Generation::Gfx11 => (0x5, 0x0010_0200, 0x200, 16),
            Generation::Gfx12 | Generation::Gfx1250 => (0x0600_6005, 0x0610_6200, 0x0600_6200, 4),
        };
        let jump = if generation == Generation::Gfx12 { 0x3080_0000 } else { 0x1080_0000 };
        Self { privileged_write, read, read_counter, poll_interval, jump }
    }
}
