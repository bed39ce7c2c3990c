//! RDNA's tokens: a whole number of nibbles, with the kind in a prefix of three to eight bits.

#![allow(missing_docs)]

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
}

/// A [`Kind::Time`] token adds this to its delta, since any token can carry less.
pub const TIME_BIAS: i64 = 4;

/// The wave slots in a SIMD.
pub const SLOTS: u8 = 32;

/// One generation's tokens, and the fields that move between generations.
#[derive(Debug)]
pub struct Format {
    layouts: [Layout; 256],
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

/// The slot in [`Kind::Vector`] and [`Kind::Immediate`].
pub const SLOT: Field = bits(7, 11);
/// The set of slots in [`Kind::Immediates`] and [`Kind::Ready`].
pub const SLOT_SET: Field = bits(8, 23);
/// The slot in [`Kind::Pc`].
pub const PC_SLOT: Field = bits(11, 15);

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
        }
    }

    /// The layout of the token that begins with `bits`.
    #[inline(always)]
    pub const fn layout(&self, bits: u64) -> &Layout {
        &self.layouts[bits as u8 as usize]
    }

    /// The kind of the token that begins with `bits`.
    #[inline(always)]
    pub const fn kind(&self, bits: u64) -> Kind {
        self.layout(bits).kind
    }

    /// The layout of a kind, if this generation has it.
    pub fn find(&self, kind: Kind) -> Option<&Layout> {
        self.layouts.iter().find(|layout| layout.kind == kind)
    }
}

/// A kind, its prefix, the prefix's width, the token's length in bits, and its delta.
type Row = (Kind, u8, u8, u8, Field);

/// Adds rows to a table. A later row wins where prefixes overlap.
const fn with(mut layouts: [Layout; 256], mut rows: &[Row]) -> [Layout; 256] {
    while let [(kind, prefix, width, length, delta), rest @ ..] = rows {
        let mut byte = *prefix as usize;
        while byte < 256 {
            layouts[byte] = Layout { kind: *kind, prefix: *prefix, nibbles: *length / 4, delta: *delta };
            byte += 1 << *width;
        }
        rows = rest;
    }
    layouts
}

const fn place(array: u8, wgp_width: u8, slot: u8) -> Place {
    Place {
        array: bit(array),
        simd: bits(array + 1, array + 2),
        wgp: bits(array + 3, array + 2 + wgp_width),
        slot: bits(slot, slot + 4),
    }
}

static GFX10: Format = Format {
    layouts: with(
        [Layout { kind: Kind::Invalid, prefix: 0b0111, nibbles: 1, delta: Field::ABSENT }; 256],
        &[
            (Kind::Instruction, 0b010, 3, 20, bits(4, 6)),
            (Kind::Vector, 0b011, 3, 12, bits(3, 5)),
            (Kind::Padding, 0b0000, 4, 4, Field::ABSENT),
            (Kind::Time, 0b1000, 4, 8, bits(4, 7)),
            (Kind::Register, 0b1001, 4, 64, bits(4, 6)),
            (Kind::Immediate, 0b1101, 4, 12, bits(4, 6)),
            (Kind::AluExecuted, 0b1110, 4, 8, bits(4, 5)),
            (Kind::MemoryExecuted, 0b1111, 4, 8, bits(4, 5)),
            (Kind::Immediates, 0b00100, 5, 24, bits(5, 7)),
            (Kind::Ready, 0b10100, 5, 24, bits(5, 7)),
            (Kind::WaveAlloc, 0b00101, 5, 20, bits(5, 7)),
            (Kind::WaveEnd, 0b10101, 5, 20, bits(5, 7)),
            (Kind::ShaderData, 0b00110, 5, 52, bits(5, 7)),
            (Kind::ShortShaderData, 0b10110, 5, 28, bits(5, 7)),
            (Kind::WaveStart, 0b01100, 5, 32, bits(5, 6)),
            (Kind::LongWaveStart, 0b11100, 5, 48, bits(5, 6)),
            (Kind::Timestamp, 0b0000001, 7, 64, Field::ABSENT),
            (Kind::Header, 0b0010001, 7, 64, Field::ABSENT),
            (Kind::Pc, 0b0100001, 7, 64, bits(8, 10)),
            (Kind::Utilisation, 0b0110001, 7, 64, bits(7, 8)),
            (Kind::Misc, 0b1010001, 7, 24, bits(7, 15)),
            (Kind::Initiator, 0b1110001, 7, 64, bits(7, 9)),
            (Kind::Event, 0b01100001, 8, 24, bits(8, 10)),
            (Kind::SyncEvent, 0b11100001, 8, 32, bits(8, 10)),
        ],
    ),
    slot: bits(8, 12),
    operation: bits(13, 19),
    pc: bits(16, 61),
    start: Start {
        place: place(7, 3, 13),
        pipe: bits(21, 22),
        engine: bit(23),
        count: bits(25, 31),
        workgroup: Field::ABSENT,
        is_allocation: Field::ABSENT,
    },
    end: place(8, 3, 15),
    data: Data {
        place: place(8, 3, 15),
        value: [bits(20, 51), bits(20, 27)],
        privilege: [Field::ABSENT; 2],
        is_other: Field::ABSENT,
    },
    timestamp: Timestamp {
        value: bits(16, 63),
        code: bits(14, 15),
        is_delta: 1,
        is_realtime: 2,
        is_delta_after_loss: None,
    },
};

static GFX11: Format = Format {
    layouts: with(
        GFX10.layouts,
        &[(Kind::Timestamp, 0b0000001, 7, 48, Field::ABSENT), (Kind::Utilisation, 0b0110001, 7, 48, bits(7, 8))],
    ),
    data: Data { is_other: bit(14), ..GFX10.data },
    timestamp: Timestamp {
        value: bits(12, 47),
        code: bits(8, 9),
        is_delta: 0,
        is_realtime: 2,
        is_delta_after_loss: Some(1),
    },
    ..GFX10
};

static GFX12: Format = Format {
    layouts: with(
        GFX11.layouts,
        &[
            (Kind::Instruction, 0b010, 3, 20, bits(3, 5)),
            (Kind::WaveAlloc, 0b00101, 5, 24, bits(5, 7)),
            (Kind::LongWaveStart, 0b11100, 5, 40, bits(5, 6)),
            (Kind::LaneCount, 0b010110, 6, 48, bits(6, 8)),
            (Kind::Timestamp, 0b0000001, 7, 64, Field::ABSENT),
            (Kind::ShaderData, 0b0000110, 7, 56, bits(7, 9)),
            (Kind::Pc, 0b0100001, 7, 72, bits(8, 10)),
            (Kind::ShortShaderData, 0b1000110, 7, 32, bits(7, 9)),
            (Kind::LaneCount, 0b1100110, 7, 24, bits(7, 9)),
        ],
    ),
    slot: SLOT,
    operation: bits(12, 19),
    // The field goes on to bit 70, but no address on these GPUs reaches that far.
    pc: bits(16, 63),
    start: Start {
        place: place(7, 4, 15),
        pipe: bits(20, 21),
        engine: bit(22),
        count: bits(25, 31),
        workgroup: bits(33, 37),
        is_allocation: bit(32),
    },
    end: place(8, 4, 15),
    data: Data {
        place: place(10, 4, 17),
        value: [bits(22, 53), bits(22, 29)],
        privilege: [bits(54, 55), bits(30, 31)],
        is_other: Field::ABSENT,
    },
    timestamp: Timestamp {
        value: bits(12, 63),
        code: bits(7, 8),
        is_delta: 0,
        is_realtime: 1,
        is_delta_after_loss: Some(2),
    },
};
