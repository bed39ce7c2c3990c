//! Finds RDNA's tokens and their times, in two passes over each stretch of bytes: one for boundaries, one for times.

use super::rdna::{Format, Kind};
use super::rdna_steps::{Step, Steps};
use super::{Batch, Piece, Token, TokenSink, padding};
use crate::bits::word_at;
use crate::sqtt::{Cause, WINDOW};
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

/// The most bytes in one stretch.
const STRETCH: usize = 224;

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
type Bytes = [u8; 256 + 16];

#[derive(Clone, Copy)]
struct Stretch<'a> {
    bytes: &'a Bytes,
    /// Its position in the trace, in nibbles.
    origin: u64,
    every_token: bool,
}

impl Stretch<'_> {
    #[inline(always)]
    fn position(&self, start: &Start) -> u64 {
        self.origin.wrapping_add(start.nibble() as u64)
    }
}

/// Where in a stretch a token starts.
#[derive(Clone, Copy)]
struct Start {
    byte: u8,
    step: Step,
}

impl Start {
    #[inline(always)]
    fn nibble(&self) -> usize {
        usize::from(self.byte) << 1 | usize::from(self.step.is_odd())
    }
}

struct Starts {
    found: [Start; 256],
    count: u8,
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
        let mut starts = Starts { found: [Start { byte: 0, step: Step(0) }; 256], count: 0 };
        let mut padded;
        loop {
            at = self.skip(piece, at);
            let first = at >> 1;
            let (Some(rest), length @ 1..) = (piece.bytes.get(first..), piece.stop.saturating_sub(first)) else { break };
            let bytes = match rest.first_chunk() {
                Some(bytes) => bytes,
                None => {
                    padded = [0; size_of::<Bytes>()];
                    padded.iter_mut().zip(rest).for_each(|(place, byte)| *place = *byte);
                    &padded
                }
            };
            at = (first << 1).wrapping_add(self.find(bytes, length.min(STRETCH), at & 1, &mut starts));
            let is_cut = at > piece.bytes.len() << 1;
            starts.count = starts.count.saturating_sub(is_cut.into());
            let origin = piece.offset.wrapping_add(first as u64) << 1;
            let stretch = Stretch { bytes, origin, every_token: piece.every_token };
            if batch.spare().len() < 256 + usize::from(starts.count) {
                flush_settled(batch, sink);
            }
            self.time(stretch, &starts, batch, sink);
            if is_cut {
                let nibble = stretch.position(&starts.found[usize::from(starts.count)]);
                super::flush(batch, sink);
                sink.record(Token { time: self.now, bits: 0, nibble }.loss(Cause::CutToken));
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

    /// Finds the tokens that start in the first `length` bytes, from nibble `first`. Returns where the last one ends.
    #[inline(always)]
    fn find(&mut self, bytes: &Bytes, length: usize, first: usize, starts: &mut Starts) -> usize {
        let (format, steps) = (Format::of(self.generation), Steps::of(self.generation));
        let (mut at, mut step, mut count) = (0, Step::skipping(first), 0u8);
        while let Some(&byte) = bytes.get(..length).and_then(|bytes| bytes.get(at)) {
            let next = steps.next(step, byte);
            if next == Step::UNCERTAIN {
                let is_odd = step.remaining() != 0 || byte & 15 == 0;
                let start = at << 1 | usize::from(is_odd);
                let layout = format.layout(bits_at(bytes, start));
                let end = start.wrapping_add(layout.nibbles.into());
                starts.found[usize::from(count)] = Start { byte: at as u8, step: Step::starting(is_odd) };
                count = count.wrapping_add(1);
                self.is_extensible = self.generation == Generation::Gfx12 && layout.kind == Kind::LongWaveStart;
                // Two invalid tokens can share a byte, so they end the stretch before they outnumber its bytes.
                if self.is_extensible || layout.kind == Kind::Invalid {
                    starts.count = count;
                    return end;
                }
                (at, step) = (end >> 1, Step::skipping(end & 1));
            } else {
                starts.found[usize::from(count)] = Start { byte: at as u8, step: next };
                count = count.wrapping_add(next.starts().into());
                (at, step) = (at.wrapping_add(1), next);
            }
        }
        starts.count = count;
        (at << 1).wrapping_add(step.remaining())
    }

    /// Gives each token its time, and adds it to the batch, which has room for them all.
    #[inline(always)]
    fn time(&mut self, stretch: Stretch, starts: &Starts, batch: &mut Batch, sink: &mut impl TokenSink) {
        let steps = Steps::of(self.generation);
        let mut rest = starts.found.iter().take(starts.count.into());
        while let Some(tokens) = batch.spare().first_chunk_mut::<256>() {
            let (mut now, mut count) = (self.now, 0u8);
            let special = rest.find(|start| {
                let bits = word_at(stretch.bytes, start.byte.into()) >> (u8::from(start.step.is_odd()) * 4);
                let timing = steps.timing(bits);
                let (delta, late) = (timing.delta(bits), i64::from(timing.late));
                if delta < late {
                    return true;
                }
                now += delta;
                tokens[usize::from(count)] = Token { time: now - late, bits, nibble: stretch.position(start) };
                count = count.wrapping_add((timing.is_wanted | stretch.every_token).into());
                false
            });
            self.now = now;
            batch.grow(count.into());
            let Some(start) = special else { break };
            self.time_special(bits_at(stretch.bytes, start.nibble()), stretch.position(start), batch, sink);
        }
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
