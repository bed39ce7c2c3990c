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
    /// Whether the previous token was gfx12's long wave start, which bytes with the low bit set extend.
    is_extensible: bool,
}

/// The bytes of a stretch, and enough after them to read any token that starts in it.
type Bytes = [u8; STRETCH + 16];

/// The [`Step`] at each byte of a stretch.
type Marks = [u8; STRETCH];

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
            let (origin, mut marks) = (piece.offset.wrapping_add(first as u64) << 1, [0; STRETCH]);
            at = (first << 1).wrapping_add(self.find(bytes, length.min(STRETCH), at & 1, &mut marks));
            let cut = if at > piece.bytes.len() << 1 { unmark_last(&mut marks) } else { None };
            if batch.spare().len() < STRETCH + 64 {
                flush_settled(batch, sink);
            }
            self.time(bytes, &marks, origin, piece.every_token, batch, sink);
            if let Some(nibble) = cut {
                super::flush(batch, sink);
                let token = Token { time: self.now, bits: 0, nibble: origin.wrapping_add(nibble as u64) };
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
                _ if self.is_extensible && bits & 15 == 0 => 1,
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
    fn find(&mut self, bytes: &Bytes, length: usize, mut end: usize, marks: &mut Marks) -> usize {
        let (format, steps) = (Format::of(self.generation), Steps::of(self.generation));
        while let Some(rest @ [_, ..]) = marks.get_mut(end >> 1..length) {
            let mut step = Step::skipping(end & 1);
            let uncertain = rest.iter_mut().zip(bytes.iter().skip(end >> 1)).position(|(mark, &byte)| {
                let next = steps.next(step, byte);
                if next != Step::UNCERTAIN {
                    (step, *mark) = (next, next.0);
                }
                next == Step::UNCERTAIN
            });
            let Some(uncertain) = uncertain else { return (length << 1).wrapping_add(step.remaining()) };
            let at = (end >> 1).wrapping_add(uncertain) % STRETCH;
            let is_odd = step.remaining() != 0 || bytes[at] & 15 == 0;
            let layout = format.layout(word_at(bytes, at) >> (u8::from(is_odd) * 4));
            marks[at] = Step::starting(is_odd).0;
            end = (at << 1 | usize::from(is_odd)).wrapping_add(layout.nibbles.into());
            self.is_extensible = self.generation == Generation::Gfx12 && layout.kind == Kind::LongWaveStart;
            // An invalid token can share its byte with the next, and a byte has only one mark.
            if self.is_extensible || layout.kind == Kind::Invalid {
                break;
            }
        }
        end
    }

    /// Gives each marked token its time, and adds it to the batch, which has room for them all.
    #[inline(always)]
    fn time(
        &mut self,
        bytes: &Bytes,
        marks: &Marks,
        origin: u64,
        all: bool,
        batch: &mut Batch,
        sink: &mut impl TokenSink,
    ) {
        for (first, marks) in (0..STRETCH).step_by(64).zip(marks.as_chunks().0) {
            let Some(bytes) = bytes.get(first..).and_then(<[u8]>::first_chunk) else { break };
            let (origin, mut starts) = (origin.wrapping_add(2 * first as u64), Step::starts(marks));
            while starts != 0 {
                starts = self.time_plain(bytes, marks, starts, origin, all, batch);
                if let Some(&mark) = marks.get(starts.trailing_zeros() as usize) {
                    let nibble = (starts.trailing_zeros() as usize) << 1 | usize::from(Step(mark).is_odd());
                    self.time_special(bits_at(bytes, nibble), origin.wrapping_add(nibble as u64), batch, sink);
                    starts &= starts.wrapping_sub(1);
                }
            }
        }
    }

    /// Takes the tokens at `starts` up to the first that the timing table cannot handle, and returns those left.
    #[inline(never)]
    fn time_plain(
        &mut self,
        bytes: &[u8; 80],
        marks: &[u8; 64],
        mut starts: u64,
        origin: u64,
        all: bool,
        batch: &mut Batch,
    ) -> u64 {
        let Some(tokens) = batch.spare().first_chunk_mut::<64>() else { return starts };
        let (steps, mut now, mut count) = (Steps::of(self.generation), self.now, 0);
        while starts != 0 {
            let at = starts.trailing_zeros() as usize;
            let is_odd = Step(marks[at]).is_odd();
            let bits = word_at(bytes, at) >> (u8::from(is_odd) * 4);
            let timing = steps.timing(bits);
            let (delta, late) = (timing.delta(bits), i64::from(timing.late));
            if delta < late {
                break;
            }
            now += delta;
            let nibble = origin.wrapping_add(2 * at as u64 + u64::from(is_odd));
            tokens[count % 64] = Token { time: now - late, bits, nibble };
            count = count.wrapping_add((timing.is_wanted | all).into());
            starts &= starts.wrapping_sub(1);
        }
        self.now = now;
        batch.grow(count);
        starts
    }

    /// Takes a token that is long, that may not be a delta, or that may be out of order.
    fn time_special(&mut self, bits: u64, nibble: u64, batch: &mut Batch, sink: &mut impl TokenSink) {
        let format = Format::of(self.generation);
        let (layout, code) = (format.layout(bits), format.timestamp.code.byte(bits));
        let is_delta = code == format.timestamp.is_delta || Some(code) == format.timestamp.is_delta_after_loss;
        if layout.kind != Kind::Timestamp || is_delta {
            self.now += layout.delta.get(bits) as i64;
        }
        let token = Token { time: self.now - layout.kind.lateness(self.generation), bits, nibble };
        batch.push(token);
        if layout.kind == Kind::Ready && !move_back(batch) {
            super::flush(batch, sink);
            sink.record(token.loss(Cause::WindowOverflow));
        }
    }
}

/// Removes the last token's mark, and returns the nibble at which that token starts.
fn unmark_last(marks: &mut Marks) -> Option<usize> {
    let (at, mark) = marks.iter_mut().enumerate().rfind(|(_, mark)| **mark >= Step::starting(false).0)?;
    Some(at << 1 | usize::from(Step(core::mem::take(mark)).is_odd()))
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
