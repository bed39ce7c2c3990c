//! Finds RDNA's tokens and their times, in two passes over each stretch of bytes: one for boundaries, one for times.

use super::rdna::{Format, Kind};
use super::rdna_steps::{Step, Steps};
use super::{Batch, Piece, Token, TokenSink, padding};
use crate::bits::word_at;
use crate::sqtt::{Cause, WINDOW};
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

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

/// A quarter of a stretch.
#[derive(Clone, Copy)]
struct Group<'a> {
    bytes: &'a [u8; 64 + 16],
    marks: &'a [u8; 64],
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
            let (offset, mut marks) = (piece.offset.wrapping_add(first as u64), [0; STRETCH]);
            at = (first << 1).wrapping_add(self.find(bytes, length, at & 1, &mut marks));
            let cut = if at > piece.bytes.len() << 1 { unmark_last(&mut marks) } else { None };
            if batch.spare().len() < STRETCH + 64 {
                flush_settled(batch, sink);
            }
            self.time(bytes, &marks, offset, piece.every_token, batch, sink);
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
        let (format, steps, length) = (Format::of(self.generation), Steps::of(self.generation), length.min(STRETCH));
        let (mut at, mut step) = (end >> 1, Step::skipping(end & 1));
        while at < length {
            let next = steps.next(step, bytes[at]);
            if next != Step::UNCERTAIN {
                (marks[at], step, at) = (next.0, next, at + 1);
                continue;
            }
            let is_odd = step.remaining() != 0 || bytes[at] & 15 == 0;
            let layout = format.layout(if is_odd { word_at(bytes, at) >> 4 } else { bytes[at].into() });
            let end = (at << 1 | usize::from(is_odd)) + usize::from(layout.nibbles);
            marks[at] = Step::starting(is_odd).0;
            // An invalid token can share its byte with the next, and a byte has only one mark.
            if matches!(layout.kind, Kind::LongWaveStart | Kind::Invalid) {
                self.is_extensible = self.generation >= Generation::Gfx12 && layout.kind == Kind::LongWaveStart;
                return end;
            }
            (at, step) = (end >> 1, Step::skipping(end & 1));
            // An idle GPU writes a few long tokens, then padding, over and over.
            while at < length.saturating_sub(7) && word_at(bytes, at) == 0 {
                (at, step) = (at + 8, Step::skipping(0));
            }
        }
        (at << 1).wrapping_add(step.remaining())
    }

    /// Gives each marked token its time, and adds it to the batch, which has room for them all.
    #[inline(always)]
    fn time(
        &mut self,
        bytes: &Bytes,
        marks: &Marks,
        offset: u64,
        all: bool,
        batch: &mut Batch,
        sink: &mut impl TokenSink,
    ) {
        for (first, marks) in [0, 64, 128, 192].into_iter().zip(marks.as_chunks().0) {
            let Some(bytes) = bytes.get(first..).and_then(<[u8]>::first_chunk) else { break };
            let group = Group { bytes, marks, offset: offset.wrapping_add(first as u64) };
            let mut starts = Step::starts(marks);
            while starts != 0 {
                let is_in_order = match all {
                    true => self.time_group::<true>(&group, &mut starts, batch),
                    false => self.time_group::<false>(&group, &mut starts, batch),
                };
                if !is_in_order
                    && let Some(&late) = batch.last()
                    && !move_back(batch)
                {
                    super::flush(batch, sink);
                    sink.record(late.loss(Cause::WindowOverflow));
                }
            }
        }
    }

    /// Takes tokens from `starts` until they run out, or one is earlier than the clock. Returns false in that case.
    #[inline(never)]
    fn time_group<const ALL: bool>(&mut self, group: &Group, starts: &mut u64, batch: &mut Batch) -> bool {
        let (Group { bytes, marks, offset }, mut left) = (*group, core::mem::take(starts));
        let Some(tokens) = batch.spare().first_chunk_mut::<64>() else { return true };
        let (steps, mut now, mut count, mut is_in_order) = (Steps::of(self.generation), self.now, 0, true);
        while left != 0 {
            let at = left.trailing_zeros() as usize;
            left &= left.wrapping_sub(1);
            let mut bits = word_at(bytes, at) >> Step(marks[at]).shift();
            let timing = steps.timing(bits);
            let (mut delta, mut late) = (timing.delta(bits), i64::from(timing.late));
            if delta < late {
                if timing.is_long() {
                    bits = bits_at(bytes, at << 1 | usize::from(Step(marks[at]).is_odd()));
                    (delta, late) = (long_delta(Format::of(self.generation), bits), 0);
                } else {
                    (*starts, left, is_in_order) = (left, 0, false);
                }
            }
            now += delta;
            tokens[count % 64] = Token { time: now - late, bits, offset: offset.wrapping_add(at as u64) };
            count = count.wrapping_add((ALL || timing.is_wanted).into());
        }
        self.now = now;
        batch.grow(count);
        is_in_order
    }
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
