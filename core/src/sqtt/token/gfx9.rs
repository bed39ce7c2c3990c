//! gfx9's tokens: one to four 16-bit words, with the kind in the low four bits.

#![allow(missing_docs)]

use crate::bits::{Field, bit, bits};

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Time passes, or something happens in the trace unit: see [`misc`].
    Misc,
    /// The absolute time, for the reset before it.
    Time,
    /// A register write.
    Register,
    WaveStart,
    WaveAlloc,
    /// A write to a compute register.
    ComputeRegister,
    WaveEnd,
    Event,
    ComputeEvent,
    GraphicsEvent,
    /// The type of the oldest instruction that a wave has issued and that has no type yet.
    Instruction,
    /// The target of a wave's jump.
    Pc,
    ShaderData,
    /// What each wave of one SIMD did in its issue cycle.
    Issue,
    Counters,
    /// A write to a privileged compute register.
    PrivateComputeRegister,
}

impl Kind {
    /// The kind of the token that begins with `bits`.
    #[inline(always)]
    pub const fn of(bits: u64) -> Self {
        match bits & 15 {
            0 => Self::Misc,
            1 => Self::Time,
            2 => Self::Register,
            3 => Self::WaveStart,
            4 => Self::WaveAlloc,
            5 => Self::ComputeRegister,
            6 => Self::WaveEnd,
            7 => Self::Event,
            8 => Self::ComputeEvent,
            9 => Self::GraphicsEvent,
            10 => Self::Instruction,
            11 => Self::Pc,
            12 => Self::ShaderData,
            13 => Self::Issue,
            14 => Self::Counters,
            _ => Self::PrivateComputeRegister,
        }
    }

    /// The token's length in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Self::WaveStart | Self::Issue => 4,
            Self::PrivateComputeRegister | Self::ComputeRegister | Self::ShaderData => 6,
            Self::Time | Self::Register | Self::Pc | Self::Counters => 8,
            _ => 2,
        }
    }

    /// The time since the previous token, in units of [`TICK`].
    #[inline(always)]
    pub const fn delta(self) -> Field {
        match self {
            Self::Misc => bits(4, 11),
            _ => bit(4),
        }
    }
}

/// The cycles in one step of the trace's clock. Each SIMD gets to issue once in that time.
pub const TICK: i64 = 4;

/// The wave slots in a SIMD.
pub const SLOTS: u8 = 10;

pub mod misc {
    use super::*;
    pub const TYPE: Field = bits(13, 15);
    pub const TIME: u64 = 0;
    pub const TIME_RESET: u64 = 1;
    pub const PACKET_LOST: u64 = 2;
    pub const STALL_BEGIN: u64 = 4;
    pub const STALL_END: u64 = 5;
    pub const SAVE_CONTEXT: u64 = 6;
}

pub mod time {
    use super::*;
    pub const CYCLES: Field = bits(16, 63);
}

/// Wave starts and ends, and the first word of shader data.
pub mod wave {
    use super::*;
    pub const ARRAY: Field = bit(5);
    pub const CU: Field = bits(6, 9);
    pub const SLOT: Field = bits(10, 13);
    pub const SIMD: Field = bits(14, 15);
    pub const PIPE: Field = bits(16, 17);
    pub const ENGINE: Field = bits(18, 19);
    /// The wave's threads. More than 64 marks a context save or restore.
    pub const COUNT: Field = bits(22, 28);
    pub const WORKGROUP: Field = bits(29, 31);
    pub const DATA: Field = bits(16, 47);
}

pub mod register {
    use super::*;
    pub const PIPE: Field = bits(5, 6);
    /// The micro-engine, less one.
    pub const ENGINE: Field = bits(7, 8);
    /// The kind of register, such as [`USER_DATA`].
    pub const GROUP: Field = bits(10, 12);
    pub const USER_DATA: u64 = 3;
    pub const IS_WRITE: Field = bit(15);
    pub const ADDRESS: Field = bits(16, 31);
    pub const DATA: Field = bits(32, 63);
    pub const COMPUTE_ADDRESS: Field = bits(9, 15);
    pub const COMPUTE_DATA: Field = bits(16, 47);
}

/// Instruction and PC tokens.
pub mod instruction {
    use super::*;
    pub const SLOT: Field = bits(5, 8);
    pub const SIMD: Field = bits(9, 10);
    pub const TYPE: Field = bits(11, 15);
    /// The address in 4-byte words.
    pub const PC: Field = bits(16, 63);
}

pub mod issue {
    use super::*;
    pub const SIMD: Field = bits(5, 6);
    /// Two bits for each slot.
    pub const SLOTS: Field = bits(8, 27);
    pub const STALL: u64 = 1;
    pub const INSTRUCTION: u64 = 2;
    pub const IMMEDIATE: u64 = 3;
}

pub mod counters {
    use super::*;
    pub const ARRAY: Field = bit(5);
    pub const CU: Field = bits(6, 9);
    pub const BANK: Field = bits(10, 11);
    pub const VALUES: [Field; 4] = [bits(12, 24), bits(25, 37), bits(38, 50), bits(51, 63)];
}
