//! Tables that let the scanner take RDNA's tokens without branching on them. They are computed from the layouts.

use super::rdna::{Format, Kind};
use crate::Generation;
use wide::u8x16;

/// What a byte holds, and how many nibbles of the last token lie beyond it.
///
/// Its low six bits are also the position of the next step in the next byte's row. So from one byte to the next the
/// processor waits for a single shift, where following lengths would have it wait for two loads.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Step(pub u8);

impl Step {
    const STARTS: u8 = 0x80;
    const ODD: u8 = 0x40;
    /// A token starts here, whose length is large or depends on the next byte.
    pub const UNCERTAIN: Self = Self(Self::ODD);

    pub const fn skipping(nibbles: usize) -> Self {
        Self((nibbles as u8 & 7) << 3)
    }

    pub const fn starting(is_odd: bool) -> Self {
        Self(Self::STARTS | if is_odd { Self::ODD } else { 0 })
    }

    pub const fn remaining(self) -> usize {
        self.0 as usize >> 3 & 7
    }

    /// Which of 64 steps start a token, one bit each.
    #[inline(always)]
    pub fn starts(steps: &[u8; 64]) -> u64 {
        // `STARTS` is the bit that vector units gather.
        let sets = steps.as_chunks().0.iter().map(|&lanes| u8x16::from_array(lanes).to_bitmask());
        sets.rev().fold(0, |all, set| all << 16 | u64::from(set))
    }

    /// Whether the token starts in the byte's upper half.
    pub const fn is_odd(self) -> bool {
        self.0 & Self::ODD != 0
    }

    /// The position of the token's first bit in its byte.
    pub const fn shift(self) -> u8 {
        (self.0 & Self::ODD) >> 4
    }

    const fn after(format: &Format, remaining: usize, byte: u8) -> Self {
        let is_odd = match (remaining, byte & 15, byte >> 4) {
            (2.., ..) => return Self::skipping(remaining - 2),
            (0, 1.., _) => false,
            (.., 0) => return Self::skipping(0),
            _ if format.layout(0).nibbles == 2 => return Self::skipping(0),
            _ => true,
        };
        let nibbles = format.layout(if is_odd { byte >> 4 } else { byte } as u64).nibbles as usize;
        let mut next = 0;
        while is_odd && next < 16 {
            if format.layout(next << 4 | byte as u64 >> 4).nibbles as usize != nibbles {
                return Self::UNCERTAIN;
            }
            next += 1;
        }
        match nibbles {
            2..=8 => Self(Self::starting(is_odd).0 | Self::skipping(nibbles + is_odd as usize - 2).0),
            _ => Self::UNCERTAIN,
        }
    }
}

/// How a token moves the clock.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Timing {
    shift: u8,
    bias: u8,
    mask: u16,
    /// The cycles that the token comes late. A token whose delta is less needs more than this table.
    pub late: u16,
    /// Whether it does more than carry time.
    pub is_wanted: bool,
}

impl Timing {
    /// Whether the token is longer than 60 bits, or is a timestamp.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.mask == 0
    }

    #[inline(always)]
    pub fn delta(&self, bits: u64) -> i64 {
        (bits.wrapping_shr(self.shift.into()) as i64 & i64::from(self.mask)).wrapping_add(self.bias.into())
    }

    const fn of(generation: Generation, byte: u8) -> Self {
        let layout = Format::of(generation).layout(byte as u64);
        let late = match (layout.kind, layout.nibbles) {
            (Kind::Timestamp, _) | (_, 16..) => return Self { shift: 0, bias: 0, mask: 0, late: 1, is_wanted: true },
            (kind, _) => kind.lateness(generation),
        };
        Self {
            shift: layout.delta.shift,
            bias: layout.bias,
            mask: layout.delta.max() as u16,
            late: late as u16,
            is_wanted: !matches!(layout.kind, Kind::Time),
        }
    }
}

pub(super) struct Steps {
    /// For each byte, the step after each of the eight numbers of remaining nibbles.
    rows: [u64; 256],
    timings: [Timing; 256],
}

impl Steps {
    pub fn of(generation: Generation) -> &'static Self {
        static ALL: [Steps; 4] = [
            Steps::new(Generation::Gfx10),
            Steps::new(Generation::Gfx11),
            Steps::new(Generation::Gfx12),
            Steps::new(Generation::Gfx1250),
        ];
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => &ALL[0],
            Generation::Gfx11 => &ALL[1],
            Generation::Gfx12 => &ALL[2],
            Generation::Gfx1250 => &ALL[3],
        }
    }

    const fn new(generation: Generation) -> Self {
        let mut steps = Self { rows: [0; 256], timings: [Timing::of(generation, 0); 256] };
        let mut at = 0;
        while at < 256 * 8 {
            let (byte, remaining) = (at / 8, at % 8);
            steps.rows[byte] |=
                (Step::after(Format::of(generation), remaining, byte as u8).0 as u64) << (8 * remaining);
            steps.timings[byte] = Timing::of(generation, byte as u8);
            at += 1;
        }
        steps
    }

    #[inline(always)]
    pub fn next(&self, previous: Step, byte: u8) -> Step {
        Step(self.rows[usize::from(byte)].wrapping_shr(previous.0.into()) as u8)
    }

    #[inline(always)]
    pub fn timing(&self, bits: u64) -> &Timing {
        &self.timings[usize::from(bits as u8)]
    }
}
