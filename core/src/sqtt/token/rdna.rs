//! RDNA's tokens: a whole number of nibbles, with the kind in a prefix of three to eight bits.

#![allow(missing_docs)]

pub use super::rdna_recent::{Recent, VECTOR_CODE};

use super::rdna_formats::{FLAGS, GFX10, GFX11, GFX12, GFX1250, Layouts};
use crate::Generation;
use crate::bits::{Field, bit, bits};

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A wave issued a vector instruction of one cycle.
    Vector,
    /// A wave issued any other instruction.
    Instruction,
    /// One wave finished an instruction that needs no unit, such as a wait.
    Immediate,
    /// Several waves did.
    Immediates,
    /// Waves have an instruction ready, and cannot issue it.
    Ready,
    /// The target of a wave's jump.
    Pc,
    WaveStart,
    /// A wave start with its workgroup or its allocation.
    LongWaveStart,
    WaveAlloc,
    WaveEnd,
    ShaderData,
    ShortShaderData,
    /// Something happened in the trace unit.
    Misc,
    Event,
    SyncEvent,
    Register,
    /// A write that starts work, such as a dispatch.
    Initiator,
    /// A long time passes, tokens were lost, or the real-time clock was read.
    Timestamp,
    /// A short time passes.
    Time,
    /// A longer time passes (gfx1250).
    LongTime,
    /// How two WGPs split their LDS (gfx1250).
    LdsSplit,
    Padding,
    Header,
    Utilisation,
    /// The number of active lanes.
    LaneCount,
    /// An ALU finished an instruction. ROCm turns this token off; other runtimes do not.
    AluExecuted,
    /// A memory unit finished an instruction. Likewise.
    MemoryExecuted,
    /// No token begins like this.
    Invalid,
}

impl Kind {
    /// The cycles between what the token reports and its place in the stream.
    pub const fn lateness(self, generation: Generation) -> i64 {
        matches!((self, generation), (Self::Ready, Generation::Gfx10 | Generation::Gfx11)) as i64
    }
}

/// What a token's first byte says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(8))]
pub struct Layout {
    pub kind: Kind,
    /// The bits that identify it.
    pub prefix: u8,
    /// Its length.
    pub nibbles: u8,
    /// The cycles since the previous token. A timestamp has [`Timestamp::value`] instead.
    pub delta: Field,
    /// The cycles that it adds to its delta.
    pub bias: u8,
}

/// The wave slots in a SIMD.
pub const SLOTS: u8 = 32;

/// One generation's tokens, and the fields that move between generations.
#[derive(Debug)]
pub struct Format {
    pub(super) layouts: Layouts,
    /// The slot in [`Kind::Immediate`].
    pub immediate: Field,
    /// Where [`Kind::Misc`] has the first two and the last five of the flags in [`misc`].
    pub(super) flags: [Field; 2],
    /// Of [`Kind::Instruction`].
    pub slot: Field,
    pub operation: Field,
    /// Of [`Kind::Pc`]: the address in 4-byte words.
    pub pc: Field,
    pub start: Start,
    pub end: Place,
    pub data: Data,
    pub timestamp: Timestamp,
}

/// The fields that say where a wave runs.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub array: Field,
    pub simd: Field,
    pub wgp: Field,
    pub slot: Field,
}

#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub place: Place,
    pub pipe: Field,
    pub engine: Field,
    /// The wave's threads. Values from 66 mark a context save or restore.
    pub count: Field,
    /// In a long start, the workgroup. It is there unless `is_allocation` is set.
    pub workgroup: Field,
    pub is_allocation: Field,
}

#[derive(Clone, Copy, Debug)]
pub struct Data {
    pub place: Place,
    /// The value and the privilege of a long token, and then of a short one.
    pub value: [Field; 2],
    pub privilege: [Field; 2],
    /// Set if the token is not from `s_ttracedata`.
    pub is_other: Field,
}

#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    pub value: Field,
    /// Says what the value is, by one of the next three codes.
    pub code: Field,
    pub is_delta: u8,
    pub is_realtime: u8,
    pub is_delta_after_loss: Option<u8>,
}

/// The four commonest kinds have the same prefixes in every generation, so these need no table.
#[inline(always)]
pub const fn is_vector_or_instruction(bits: u64) -> bool {
    bits & 0b110 == 0b010
}

/// Tells those two apart.
#[inline(always)]
pub const fn is_vector(bits: u64) -> bool {
    bits & 1 != 0
}

#[inline(always)]
pub const fn is_immediate(bits: u64) -> bool {
    bits & 0b1111 == 0b1101
}

#[inline(always)]
pub const fn is_ready(bits: u64) -> bool {
    bits & 0b11111 == 0b10100
}

/// Whether it is any of the four.
#[inline(always)]
pub(crate) const fn is_common(bits: u64) -> bool {
    is_vector_or_instruction(bits) | is_immediate(bits) | is_ready(bits)
}

/// The slot in [`Kind::Vector`], except on gfx1250.
pub const SLOT: Field = bits(7, 11);
/// The set of slots in [`Kind::Immediates`] and [`Kind::Ready`].
pub const SLOT_SET: Field = bits(8, 23);
/// The slot in [`Kind::Pc`].
pub const PC_SLOT: Field = bits(11, 15);

/// The flags that [`Format::misc_flags`] gives.
pub mod misc {
    use super::*;
    /// Packet loss on gfx10, and a sample of the streaming monitor later.
    pub const LOSS_OR_SAMPLE: Field = bit(16);
    pub const RINSE: Field = bit(17);
    pub const SAVE_CONTEXT: Field = bit(19);
    pub const TRACE_STALL_BEGIN: Field = bit(20);
    pub const TRACE_STALL_END: Field = bit(21);
    pub const POWER_STALL_BEGIN: Field = bit(22);
    pub const POWER_STALL_END: Field = bit(23);
    pub const ANY: Field = bits(16, 23);
}

/// In gfx1250's [`Kind::Misc`]: the waves that start next are the first, or one is the last, of a cluster.
pub mod cluster {
    use super::*;
    pub const IS_FIRST: Field = bit(17);
    pub const IS_LAST: Field = bit(18);
    pub const ID: Field = bits(19, 22);
}

pub mod register {
    use super::*;
    pub const PIPE: Field = bits(7, 8);
    pub const ENGINE: Field = bits(9, 10);
    pub const IS_COMPUTE: Field = bit(15);
    pub const ADDRESS: Field = bits(16, 31);
    pub const DATA: Field = bits(32, 63);
}

/// Events and initiators.
pub mod command {
    use super::*;
    pub const BOTTOM_OF_PIPE: Field = bit(11);
    pub const PIPE: Field = bits(14, 15);
    pub const ENGINE: Field = bits(16, 17);
    pub const EVENT: Field = bits(18, 23);
    /// An initiator's type, and the enable bit of its value.
    pub const INITIATES: Field = bits(18, 20);
    pub const DISPATCH: u64 = 0b110;
}

impl Format {
    /// The format of an RDNA generation. gfx9 has none, and gets gfx10's.
    pub const fn of(generation: Generation) -> &'static Self {
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => &GFX10,
            Generation::Gfx11 => &GFX11,
            Generation::Gfx12 => &GFX12,
            Generation::Gfx1250 => &GFX1250,
        }
    }

    /// The layout of the token that begins with `bits`.
    #[inline(always)]
    pub const fn layout(&self, bits: u64) -> &Layout {
        &self.layouts.by_byte[bits as u8 as usize]
    }

    /// The kind of the token that begins with `bits`.
    #[inline(always)]
    pub const fn kind(&self, bits: u64) -> Kind {
        self.layout(bits).kind
    }

    /// The layout of a kind, if this generation has it.
    pub fn find(&self, kind: Kind) -> Option<&Layout> {
        self.layouts.by_kind[kind as usize].as_ref().filter(|layout| self.kind(layout.prefix.into()) == kind)
    }

    /// The flags of a [`Kind::Misc`] token, laid out as in [`misc`].
    #[inline(always)]
    pub const fn misc_flags(&self, bits: u64) -> u64 {
        FLAGS[0].put(self.flags[0].get(bits)) | FLAGS[1].put(self.flags[1].get(bits))
    }

    /// The fields of the token that has those flags.
    pub const fn misc_fields(&self, flags: u64) -> u64 {
        self.flags[0].put(FLAGS[0].get(flags)) | self.flags[1].put(FLAGS[1].get(flags))
    }
}
