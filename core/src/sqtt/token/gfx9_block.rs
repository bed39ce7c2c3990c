//! Finds the tokens in 64 words of a gfx9 trace at once.
//!
//! Half of all tokens only carry time, in no order that a processor can predict. So nothing here branches on a token:
//! vector compares give one bit for each word, and arithmetic on those bits gives the boundaries.

use super::Token;
use super::gfx9::{Kind, misc};
use crate::Cycles;
use crate::bits::word_at;
use wide::{i8x16, i16x8, i16x16};

pub(super) const WORDS: usize = 64;

/// The words, and room to read eight bytes at any of them.
pub(super) type Bytes = [u8; 2 * WORDS + 6];

/// Sets of words, one bit each. The first word starts a token.
pub(super) struct Block {
    /// Those that start a token which does more than carry time.
    pub wanted: u64,
    /// Those that start a reset or a time token. Everything from the first of them on is meaningless.
    pub resets: u64,
    /// Those that start a write to a register.
    pub registers: u64,
    /// The number of words up to the end of the last token.
    pub length: usize,
    /// For each word, the ticks from the start of the block to the token that it belongs to.
    pub ticks: [i16; WORDS],
}

impl Block {
    #[inline(always)]
    pub fn read(bytes: &Bytes) -> Self {
        let mut deltas = [0; WORDS];
        let (mut longer_than, mut time_only, mut resets, mut registers) = ([0u64; 3], 0, 0, 0);
        let groups = bytes.as_chunks::<32>().0.iter().zip(deltas.as_chunks_mut::<16>().0);
        for (first, (chunk, deltas)) in [0, 16, 32, 48].into_iter().zip(groups) {
            let pairs: [[u8; 2]; 16] = zerocopy::transmute!(*chunk);
            let words = i16x16::from_array(pairs.map(i16::from_le_bytes));
            let kinds = i8x16::from_i16x16_saturate(words & i16x16::splat(15));
            let types = i8x16::from_i16x16_saturate(words >> misc::TYPE.shift) & i8x16::splat(misc::TYPE.max() as i8);
            let is = |kind: Kind| kinds.simd_eq(i8x16::splat(kind as i8));
            let is_misc = |what: u64| is(Kind::Misc) & types.simd_eq(i8x16::splat(what as i8));
            let set = |lanes: i8x16| u64::from(lanes.to_bitmask()).wrapping_shl(first);

            let four = is(Kind::Time) | is(Kind::Register) | is(Kind::Pc) | is(Kind::Counters);
            let three = four | is(Kind::PrivateComputeRegister) | is(Kind::ComputeRegister) | is(Kind::ShaderData);
            longer_than[0] |= set(three | is(Kind::WaveStart) | is(Kind::Issue));
            longer_than[1] |= set(three);
            longer_than[2] |= set(four);
            registers |= set(is(Kind::Register) | is(Kind::ComputeRegister) | is(Kind::PrivateComputeRegister));
            time_only |= set(is_misc(misc::TIME));
            resets |= set(is_misc(misc::TIME_RESET) | is(Kind::Time));

            let wide_delta =
                (words & i16x16::splat(15)).simd_eq(i16x16::ZERO) & i16x16::splat(Kind::Misc.delta().max() as i16);
            *deltas = ((words >> Kind::Misc.delta().shift) & (wide_delta | i16x16::ONE)).to_array();
        }

        // A word starts a token unless one before it does and covers it. Each round settles at least one more word,
        // and two or three rounds usually settle them all.
        let (mut starts, mut covered) = (0, 0);
        while starts != !covered {
            starts = !covered;
            covered = (starts & longer_than[0]) << 1 | (starts & longer_than[1]) << 2 | (starts & longer_than[2]) << 3;
        }
        let overhang =
            (starts & longer_than[0]) >> 63 | (starts & longer_than[1]) >> 62 | (starts & longer_than[2]) >> 61;
        Self {
            wanted: starts & !time_only,
            resets: starts & resets,
            registers: starts & registers,
            length: WORDS | usize::from([0u8, 1, 2, 2, 3, 3, 3, 3][overhang as usize % 8]),
            ticks: running_sums(deltas, starts),
        }
    }
}

/// Gives only the writes to registers, with no times. It is several times faster than finding every token.
pub(crate) fn each_register(bytes: &[u8], mut take: impl FnMut(Token)) {
    let (mut at, mut padded) = (0, [0; size_of::<Bytes>()]);
    while let Some(rest @ [_, ..]) = bytes.get(at..) {
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded.iter_mut().zip(rest.iter().chain(core::iter::repeat(&0))).for_each(|(place, byte)| *place = *byte);
            &padded
        });
        let Block { mut registers, length, .. } = Block::read(block);
        while registers != 0 {
            let start = 2 * registers.trailing_zeros() as usize;
            let bits = word_at(rest, start);
            if start.wrapping_add(Kind::of(bits).size()) <= rest.len() {
                take(Token { time: Cycles::ZERO, bits, offset: at.wrapping_add(start) as u64 });
            }
            registers &= registers.wrapping_sub(1);
        }
        at = at.wrapping_add(length.wrapping_mul(2));
    }
}

/// The running sums of the chosen values, eight at a time. No sum overflows, since a value has at most eight bits.
#[inline(always)]
fn running_sums(mut values: [i16; WORDS], mut chosen: u64) -> [i16; WORDS] {
    let (lane_bits, mut total) = (i16x8::from_array([1, 2, 4, 8, 16, 32, 64, 128]), i16x8::ZERO);
    for eight in values.as_chunks_mut().0 {
        let mut sums = i16x8::from_array(*eight) & (i16x8::splat(chosen as i16) & lane_bits).simd_eq(lane_bits);
        let [a, b, c, d, e, f, g, _] = sums.to_array();
        sums += i16x8::from_array([0, a, b, c, d, e, f, g]);
        let [a, b, c, d, e, f, ..] = sums.to_array();
        sums += i16x8::from_array([0, 0, a, b, c, d, e, f]);
        let [a, b, c, d, ..] = sums.to_array();
        sums += i16x8::from_array([0, 0, 0, 0, a, b, c, d]);
        *eight = (sums + total).to_array();
        (total, chosen) = (total + i16x8::splat(sums.to_array()[7]), chosen >> 8);
    }
    values
}
