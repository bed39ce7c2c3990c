//! Tables that let the scanner take RDNA's tokens without branching on them. They are computed from the layouts.

use super::rdna::{Format, Kind};
use crate::Generation;
use crate::bits::word_at;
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
    /// A token starts here, whose length is large or depends on more than five bits.
    const UNCERTAIN: Self = Self(Self::ODD);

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

    /// `bits` are a byte, and the first bit of the next.
    const fn after(format: &Format, remaining: usize, bits: u64) -> Self {
        let byte = bits as u8;
        let is_odd = match (remaining, byte & 15, byte >> 4) {
            (2.., ..) => return Self::skipping(remaining - 2),
            (0, 1.., _) => false,
            (.., 0) => return Self::skipping(0),
            _ if format.layout(0).nibbles == 2 => return Self::skipping(0),
            _ => true,
        };
        let nibbles = format.layout(if is_odd { bits >> 4 } else { bits }).nibbles as usize;
        let mut rest = 0;
        while is_odd && rest < 8 {
            if format.layout(rest << 5 | bits >> 4).nibbles as usize != nibbles {
                return Self::UNCERTAIN;
            }
            rest += 1;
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

/// The walk stands at a token that the table cannot measure.
pub(super) struct Uncertain;

pub(super) struct Steps {
    pub format: &'static Format,
    /// For each byte and the bit after it, the step after each of the eight numbers of remaining nibbles.
    rows: [u64; 512],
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
        let format = Format::of(generation);
        let mut steps = Self { format, rows: [0; 512], timings: [Timing::of(generation, 0); 256] };
        let mut at = 0;
        while at < 512 * 8 {
            let (bits, remaining) = (at / 8, at % 8);
            steps.rows[bits] |= (Step::after(format, remaining, bits as u64).0 as u64) << (8 * remaining);
            steps.timings[bits % 256] = Timing::of(generation, bits as u8);
            at += 1;
        }
        steps
    }

    /// Marks the bytes from `at`, `N` at a time, while there are that many before `end`. `N` is at most 7.
    #[inline(always)]
    pub fn walk<const N: usize>(
        &self,
        bytes: &[u8],
        end: usize,
        marks: &mut [u8],
        at: &mut usize,
        step: &mut Step,
    ) -> Result<(), Uncertain> {
        while let Some(marks) = marks.get_mut(*at..end).and_then(<[u8]>::first_chunk_mut::<N>) {
            let mut word = word_at(bytes, *at);
            for mark in marks {
                let next = Step(self.rows[word as usize % 512].wrapping_shr(step.0.into()) as u8);
                if next == Step::UNCERTAIN {
                    return Err(Uncertain);
                }
                (*mark, *step, *at, word) = (next.0, next, at.wrapping_add(1), word >> 8);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn timing(&self, bits: u64) -> &Timing {
        &self.timings[usize::from(bits as u8)]
    }
}
