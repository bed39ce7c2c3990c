//! What the profiler itself writes into a trace, through a user-data register: code objects and clock rates.
//!
//! Other drivers use the same register for their own data. So the words count only after the enable word, or once
//! they have spelled out a whole, well-formed load.

use super::loads::Load;
use super::registers::{Halves, PerPipe, Write};
use crate::bits::{Field, bit, bits};
use zerocopy::FromZeros;

pub(crate) const REGISTER: u16 = 0xc342;
pub(crate) const ENABLE: u32 = u32::from_le_bytes(*b"\0ROC");

/// A heading says what the next word is, or holds a small value itself.
pub(crate) mod heading {
    use super::*;
    pub const OPCODE: Field = bits(0, 7);
    pub const CHANNEL: Field = bits(8, 11);
    pub const VALUE: Field = bits(12, 31);
    pub const CODE_OBJECT: u64 = 4;
    pub const CLOCK: u64 = 5;
    pub const AGENT: u64 = 6;
    pub const SHORT_CLOCK: u64 = 7;
}

/// The channels of [`heading::CODE_OBJECT`], and then of [`heading::AGENT`].
pub(crate) mod channel {
    pub const TAIL: u8 = 0;
    pub const SIZE_LOW: u8 = 1;
    pub const ADDRESS_LOW: u8 = 2;
    pub const ADDRESS_HIGH: u8 = 3;
    pub const SIZE_HIGH: u8 = 4;
    pub const ID_LOW: u8 = 5;
    pub const ID_HIGH: u8 = 6;
    /// No word follows.
    pub const NONE: u8 = 7;

    pub const KILOHERTZ: u8 = 0;
    pub const COUNTER_INTERVAL: u8 = 1;
}

/// The last word of a marker.
pub(crate) mod tail {
    use super::*;
    pub const IS_UNLOAD: Field = bit(0);
    pub const IS_EARLY: Field = bit(1);
    pub const SMALL_ID: Field = bits(2, 31);
}

/// What a profiler tells a trace about a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Announcement {
    /// It is loaded.
    Load {
        /// The id that the decoder gives its addresses.
        id: u64,
        /// The address at which its ELF address 0 lies.
        address: u64,
        /// The bytes that it covers from there.
        size: u64,
        /// Whether it was loaded before the trace began.
        is_early: bool,
    },
    /// The one with this id is gone.
    Unload(u64),
}

impl Announcement {
    /// Gives each heading and its value, in the order in which they are written to [`REGISTER`].
    pub(crate) fn words(self, mut write: impl FnMut(u32, u32)) {
        let mut field = |channel: u8, value: u64| {
            write((heading::CODE_OBJECT | heading::CHANNEL.put(channel.into())) as u32, value as u32);
        };
        let (id, flags) = match self {
            Self::Unload(id) => (id, tail::IS_UNLOAD.put(1)),
            Self::Load { id, address, size, is_early } => {
                field(channel::ADDRESS_LOW, address);
                field(channel::ADDRESS_HIGH, address >> 32);
                field(channel::SIZE_LOW, size);
                field(channel::SIZE_HIGH, size >> 32);
                (id, tail::IS_EARLY.put(is_early.into()))
            }
        };
        if id <= tail::SMALL_ID.max() {
            return field(channel::TAIL, flags | tail::SMALL_ID.put(id));
        }
        field(channel::ID_LOW, id);
        field(channel::ID_HIGH, id >> 32);
        field(channel::TAIL, flags);
    }
}

pub(super) enum Marker {
    Load(Load),
    Unload(u64),
}

#[derive(Clone, Copy, PartialEq, FromZeros)]
#[repr(u8)]
pub(super) enum Trust {
    Unknown,
    /// A well-formed load came without the enable word, so what came before it counts too.
    Inferred,
    /// The enable word came, so only what follows it counts.
    Enabled,
}

#[derive(Clone, FromZeros)]
struct Fields {
    id: Halves,
    address: Halves,
    size: Halves,
}

#[derive(Clone, FromZeros)]
pub(super) struct Markers {
    pub trust: Trust,
    pub expects_value: bool,
    channel: u8,
    /// The channels that have been written without interruption, one bit each.
    written: u16,
    fields: PerPipe<Fields>,
    kilohertz: u32,
    counter_interval: u32,
}

impl Markers {
    pub fn realtime_frequency(&self) -> Option<u64> {
        Some(u64::from(self.kilohertz).wrapping_mul(1000)).filter(|&hertz| hertz != 0 && self.trust != Trust::Unknown)
    }

    /// The cycles between readings of the streamed counters.
    pub fn counter_interval(&self) -> Option<i64> {
        Some(self.counter_interval.into()).filter(|&cycles| cycles != 0 && self.trust != Trust::Unknown)
    }

    pub fn write(&mut self, write: Write) -> Option<Marker> {
        if write.address != REGISTER {
            return None;
        }
        if self.trust == Trust::Unknown && write.data == ENABLE {
            *self = Self { trust: Trust::Enabled, ..Self::new_zeroed() };
        } else if core::mem::take(&mut self.expects_value) {
            return self.value(write);
        } else {
            self.heading(write.data.into());
        }
        None
    }

    fn heading(&mut self, word: u64) {
        let (channel, value) = (heading::CHANNEL.byte(word), heading::VALUE.get(word) as u32);
        match (heading::OPCODE.get(word), channel) {
            (heading::CODE_OBJECT, _) if value == 0 && channel != channel::NONE => {
                (self.expects_value, self.channel) = (true, channel);
                return;
            }
            (heading::AGENT, channel::KILOHERTZ) => self.kilohertz = value,
            (heading::AGENT, channel::COUNTER_INTERVAL) => self.counter_interval = value,
            _ => {}
        }
        self.written = 0;
    }

    fn value(&mut self, write: Write) -> Option<Marker> {
        let fields = self.fields.of(write.pipe);
        self.written |= 1u16.wrapping_shl(self.channel.into());
        *match self.channel {
            channel::TAIL => return self.tail(write),
            channel::SIZE_LOW => &mut fields.size.low,
            channel::SIZE_HIGH => &mut fields.size.high,
            channel::ADDRESS_LOW => &mut fields.address.low,
            channel::ADDRESS_HIGH => &mut fields.address.high,
            channel::ID_LOW => &mut fields.id.low,
            channel::ID_HIGH => &mut fields.id.high,
            _ => return None,
        } = write.data;
        None
    }

    fn tail(&mut self, write: Write) -> Option<Marker> {
        let (fields, word) = (self.fields.of(write.pipe), u64::from(write.data));
        let id = Some(tail::SMALL_ID.get(word)).filter(|&id| id != 0).unwrap_or(fields.id.get());
        let load =
            Load { id, address: fields.address.get(), size: fields.size.get(), is_early: tail::IS_EARLY.is_set(word) };
        let is_whole = matches!(core::mem::take(&mut self.written), 0b1_1111 | 0b111_1111) && id != 0 && load.size != 0;
        match (self.trust, tail::IS_UNLOAD.is_set(word)) {
            (Trust::Unknown, false) if is_whole => self.trust = Trust::Inferred,
            (Trust::Unknown, _) => return None,
            (_, true) => return Some(Marker::Unload(id)),
            (_, false) => {}
        }
        Some(Marker::Load(load))
    }
}
