//! What a stopped trace left in its buffer.

use super::{Buffers, Plan};
use crate::Generation;
use crate::sqtt::Header;
use core::cmp::Ordering;
use core::fmt;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The write pointer counts in units of this many bytes.
const UNIT: u64 = 32;

/// What a stop writes for each engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Control {
    /// The trace unit's status register.
    pub status: u32,
    /// Its counter register.
    pub counter: u32,
    /// Its write pointer.
    pub pointer: u32,
    /// Not written.
    pub reserved: u32,
    /// On gfx9, the real-time clock at the start, for the die with this record's number.
    pub start_clock: u64,
    /// The same at the stop.
    pub stop_clock: u64,
}

/// Whether an engine's trace is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// It is.
    Whole,
    /// The buffer filled up, and what came later is lost.
    Full,
    /// The write pointer is this many bytes past the end of the buffer, so the trace's length is unknown.
    PointerPastEnd(u64),
    /// The GPU could not write to the buffer.
    MemoryFault,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => f.write_str("the trace is whole"),
            Self::Full => f.write_str("the trace buffer filled up and the rest is lost; use a larger one"),
            Self::PointerPastEnd(bytes) => {
                write!(f, "the write pointer is {bytes} bytes past the buffer; trace another engine")
            }
            Self::MemoryFault => {
                f.write_str("the GPU could not write to the trace buffer; look for a page fault in dmesg")
            }
        }
    }
}

/// What one engine wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// Where it starts in the data buffer.
    pub offset: u64,
    /// Its length in bytes, which never exceeds [`Plan::capacity`].
    pub length: u64,
    /// The word that must be put before it. Only gfx9 does not write its own.
    pub header: Option<u64>,
    /// Whether it is whole.
    pub health: Health,
}

impl Plan {
    /// Reads an engine's control record.
    pub fn written(&self, buffers: Buffers, engine: u8, control: &Control) -> Written {
        let ((offset, capacity), pointer) = (self.part(engine), u64::from(control.pointer));
        let (length, fault, full) = match self.generation() {
            Generation::Gfx9 => (pointer % (1 << 30) * UNIT, 1 << 28, 1 << 31),
            // The pointer is an address there.
            Generation::Gfx11 => {
                ((pointer * UNIT).wrapping_sub(buffers.data).wrapping_sub(offset) % (1 << 29), 1 << 24, 0)
            }
            _ => (pointer % (1 << 29) * UNIT, 1 << 24, 0),
        };
        let health = match length.cmp(&capacity) {
            _ if control.status & fault != 0 => Health::MemoryFault,
            _ if control.status & full != 0 => Health::Full,
            Ordering::Less => Health::Whole,
            Ordering::Equal => Health::Full,
            Ordering::Greater => Health::PointerPastEnd(length.wrapping_sub(capacity)),
        };
        let header = (self.generation() == Generation::Gfx9).then(|| Header::of_gfx9_host(engine, self.settings.cu));
        Written { offset, length: length.min(capacity), header, health }
    }
}
