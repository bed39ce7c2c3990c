//! Finds RDNA's tokens and their times, in two passes over each stretch of bytes: one for boundaries, one for times.

use super::rdna::{Format, Kind};
use super::rdna_steps::{Step, Steps, Uncertain};
use super::{Batch, Piece, Token, TokenSink, padding};
use crate::bits::word_at;
use crate::sqtt::{Cause, WINDOW};
use crate::{Cycles, Generation};
use core::hint::cold_path;
use core::num::NonZero;
use core::ops::Range;
use wide::i32x4;
use zerocopy::{FromZeros, transmute};

/// The most bytes in one stretch.
const STRETCH: usize = 256;

#[derive(FromZeros)]
pub(super) struct Scanner {
    generation: Generation,
    now: Cycles,
    /// How many nibbles at the start of the next piece belong to the previous token.
    overhang: usize,
    /// Whether the previous token was a long wave start, which from gfx12 on bytes with the low bit set extend.
    is_extensible: bool,
}

/// The bytes of a stretch, and enough after them to read any token that starts in it.
type Bytes = [u8; STRETCH + 16];

/// The [`Step`] at each byte of a stretch.
type Marks = [u8; STRETCH];

/// A stretch whose boundaries are known.
struct Marked<'a> {
    bytes: &'a Bytes,
    marks: Marks,
    /// A bit for each byte in which a token starts that has no time yet.
    starts: [u64; STRETCH / 64],
    offset: u64,
}

/// The 64 bits from a nibble on.
#[inline(always)]
fn bits_at(bytes: &[u8], nibble: usize) -> u64 {
    let at = nibble >> 1;
    if nibble & 1 == 0 { word_at(bytes, at) } else { word_at(bytes, at) >> 4 | word_at(bytes, at.wrapping_add(1)) << 4 }
}

impl Scanner {
    pub fn new(generation: Generation) -> Self {
        Self { generation, ..Self::new_zeroed() }
    }

    pub fn scan(&mut self, piece: Piece, start: usize, batch: &mut Batch, sink: &mut impl TokenSink) -> usize {
        let mut at = (start << 1).wrapping_add(self.overhang);
        let mut padded;
        loop {
            at = self.skip(piece, at);
            let first = at >> 1;
            let (Some(rest), length @ 1..) = (piece.bytes.get(first..), piece.stop.saturating_sub(first)) else {
                break;
            };
            let bytes = match rest.first_chunk() {
                Some(bytes) => bytes,
                None => {
                    padded = [0; size_of::<Bytes>()];
                    padded.iter_mut().zip(rest).for_each(|(place, byte)| *place = *byte);
                    &padded
                }
            };
            let offset = piece.offset.wrapping_add(first as u64);
            let mut marked = Marked { bytes, marks: [0; _], starts: [0; _], offset };
            at = (first << 1).wrapping_add(self.find(bytes, length, at & 1, &mut marked.marks));
            let cut = if at > piece.bytes.len() << 1 { unmark_last(&mut marked.marks) } else { None };
            if batch.spare().len() < 2 * STRETCH {
                flush_settled(batch, sink);
            }
            self.time(&mut marked, piece.every_token, batch, sink);
            if let Some(byte) = cut {
                super::flush(batch, sink);
                let token = Token { time: self.now, bits: 0, offset: offset.wrapping_add(byte as u64) };
                sink.record(token.loss(Cause::CutToken));
            }
        }
        self.overhang = at & 1;
        at >> 1
    }

    /// Passes over long padding, and over the extensions of a wave start.
    fn skip(&mut self, piece: Piece, mut at: usize) -> usize {
        while at >> 1 < piece.stop {
            let bits = bits_at(piece.bytes, at);
            at = at.wrapping_add(match bits {
                0 => padding(piece.bytes.get(at >> 1..).unwrap_or_default()).saturating_sub(1).max(1) << 1,
                _ if self.is_extensible && bits & 15 == 0 => Format::of(self.generation).layout(0).nibbles.into(),
                _ if self.is_extensible && bits & 1 != 0 => 2,
                _ => {
                    self.is_extensible = false;
                    break;
                }
            });
        }
        at.min(piece.bytes.len() << 1)
    }

    /// Marks the tokens that start in the first `length` bytes, from nibble `end`. Returns where the last one ends.
    #[inline(never)]
    fn find(&mut self, bytes: &Bytes, length: usize, end: usize, marks: &mut Marks) -> usize {
        let (steps, length) = (Steps::of(self.generation), length.min(STRETCH));
        let (mut at, mut step) = (end >> 1, Step::skipping(end & 1));
        for run in runs(bytes) {
            // Here the walk stops depending on the tokens before, so the processor can take several runs at once.
            if at + 4 <= run.start.min(length) {
                cold_path();
                (at, step) = (run.start.min(length), Step::skipping(0));
            }
            let last = run.end.min(length);
            while let Err(Uncertain) = steps
                .walk::<7>(bytes, last, marks, &mut at, &mut step)
                .and_then(|()| steps.walk::<1>(bytes, last, marks, &mut at, &mut step))
            {
                let is_odd = step.remaining() != 0 || bytes[at % STRETCH] & 15 == 0;
                let layout =
                    steps.format.layout(if is_odd { word_at(bytes, at) >> 4 } else { bytes[at % STRETCH].into() });
                let end = (at << 1 | usize::from(is_odd)) + usize::from(layout.nibbles);
                marks[at % STRETCH] = Step::starting(is_odd).0;
                // An invalid token can share its byte with the next, and a byte has only one mark.
                if matches!(layout.kind, Kind::LongWaveStart | Kind::Invalid) {
                    self.is_extensible = self.generation >= Generation::Gfx12 && layout.kind == Kind::LongWaveStart;
                    return end;
                }
                (at, step) = (end >> 1, Step::skipping(end & 1));
            }
        }
        (at << 1).wrapping_add(step.remaining())
    }

    /// Gives each marked token its time, and adds it to the batch, which has room for them all.
    #[inline(always)]
    fn time(&mut self, marked: &mut Marked, all: bool, batch: &mut Batch, sink: &mut impl TokenSink) {
        marked.starts.iter_mut().zip(marked.marks.as_chunks().0).for_each(|(set, marks)| *set = Step::starts(marks));
        while !if all { self.time_in_order::<true>(marked, batch) } else { self.time_in_order::<false>(marked, batch) }
        {
            if let Some(&late) = batch.last()
                && !move_back(batch)
            {
                super::flush(batch, sink);
                sink.record(late.loss(Cause::WindowOverflow));
            }
        }
    }

    /// Takes tokens until they run out, or one is earlier than the clock. Returns false in that case.
    #[inline(never)]
    fn time_in_order<const ALL: bool>(&mut self, marked: &mut Marked, batch: &mut Batch) -> bool {
        let (steps, bytes, tokens) = (Steps::of(self.generation), marked.bytes, batch.spare());
        let (mut now, mut count, mut is_in_order) = (self.now, 0_usize, true);
        let Some(tokens) = tokens.first_chunk_mut::<STRETCH>() else { return true };
        'groups: for (group, starts) in [0, 64, 128, 192].into_iter().zip(&mut marked.starts) {
            let mut left = core::mem::take(starts);
            while left != 0 {
                let at = usize::from(group | left.trailing_zeros() as u8);
                let (step, token) = (Step(marked.marks[at]), &mut tokens[count % STRETCH]);
                let bits = word_at(bytes, at) >> step.shift();
                let (timing, offset) = (steps.timing(bits), marked.offset.wrapping_add(at as u64));
                let (delta, late) = (timing.delta(bits), i64::from(timing.late));
                (left, now) = (left & left.wrapping_sub(1), now + delta);
                (*token, count) =
                    (Token { time: now - late, bits, offset }, count.wrapping_add((ALL || timing.is_wanted).into()));
                if delta < late {
                    if !timing.is_long() {
                        (*starts, is_in_order) = (left, false);
                        break 'groups;
                    }
                    token.bits = bits_at(bytes, at << 1 | usize::from(step.is_odd()));
                    now += long_delta(steps.format, token.bits);
                    token.time = now;
                }
            }
        }
        self.now = now;
        batch.grow(count);
        is_in_order
    }
}

/// The parts of a stretch between its gaps, which are eight or more zero bytes. An idle GPU leaves one in every line.
#[inline(always)]
fn runs(bytes: &Bytes) -> impl Iterator<Item = Range<usize>> {
    let zeros = |&lanes: &[u8; 16]| i32x4::from_array(transmute!(lanes)).simd_eq(i32x4::ZERO).to_bitmask();
    let zeros = bytes.as_chunks().0[..STRETCH / 16].iter().rev().fold(0, |all, it| all << 4 | u64::from(zeros(it)));
    let mut left = !(zeros & (zeros << 1 | zeros >> 1));
    core::iter::from_fn(move || {
        let (start, carried) = (NonZero::new(left)?.trailing_zeros(), left.wrapping_add(left & left.wrapping_neg()));
        left &= carried;
        Some(4 * start as usize..4 * carried.trailing_zeros() as usize)
    })
}

/// The delta of a token that the timing table cannot describe.
#[inline(always)]
fn long_delta(format: &Format, bits: u64) -> i64 {
    let (layout, stamp) = (format.layout(bits), &format.timestamp);
    let is_delta = |code| code == stamp.is_delta || Some(code) == stamp.is_delta_after_loss;
    match layout.kind {
        Kind::Timestamp if is_delta(stamp.code.byte(bits)) => stamp.value.get(bits) as i64,
        Kind::Timestamp => 0,
        _ => layout.delta.get(bits) as i64,
    }
}

/// Removes the last token's mark, and returns its position.
fn unmark_last(marks: &mut Marks) -> Option<usize> {
    let (at, mark) = marks.iter_mut().enumerate().rfind(|(_, mark)| **mark >= Step::starting(false).0)?;
    *mark = 0;
    Some(at)
}

/// Moves the last token before those of a later cycle. Returns false if there are more of them than the window holds.
fn move_back(mut tokens: &mut [Token]) -> bool {
    for _ in 0..=WINDOW {
        match tokens {
            [.., before, last] if before.time > last.time => core::mem::swap(before, last),
            _ => return true,
        }
        tokens = tokens.split_last_mut().map(|(_, rest)| rest).unwrap_or_default();
    }
    false
}

/// Delivers all but the tokens that a late one may yet be moved before.
fn flush_settled(batch: &mut Batch, sink: &mut impl TokenSink) {
    let now = batch.last().map(|token| token.time);
    let held = batch.iter().rev().take(WINDOW + 1).take_while(|token| Some(token.time) == now).count();
    let count = batch.len().wrapping_sub(held);
    sink.tokens(batch.get(..count).unwrap_or_default());
    batch.drop_front(count);
}
