//! Finds RDNA's tokens and their times.

use super::rdna::{Format, Kind, TIME_BIAS};
use super::{Batch, Piece, Token, TokenSink, padding};
use crate::bits::word_at;
use crate::sqtt::{Cause, WINDOW};
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

#[derive(FromZeros)]
pub(super) struct Scanner {
    generation: Generation,
    now: Cycles,
    /// Whether the next token starts in the upper half of a byte.
    is_odd: bool,
    /// Whether the previous token was gfx12's long wave start, which bytes with the low bit set extend.
    is_extensible: bool,
}

impl Scanner {
    pub fn new(generation: Generation) -> Self {
        Self { generation, ..Self::new_zeroed() }
    }

    pub fn scan(&mut self, piece: Piece, start: usize, batch: &mut Batch, sink: &mut impl TokenSink) -> usize {
        let mut at = start << 1 | usize::from(self.is_odd);
        while at >> 1 < piece.stop {
            at = self.step(piece, at, batch, sink);
            if batch.is_full() {
                flush(batch, sink);
            }
        }
        self.is_odd = at & 1 != 0;
        at >> 1
    }

    /// Takes any one token, or a run of padding. `at` counts nibbles.
    fn step(&mut self, piece: Piece, at: usize, batch: &mut Batch, sink: &mut impl TokenSink) -> usize {
        let rest = piece.bytes.get(at >> 1..).unwrap_or_default();
        let bits = if at & 1 == 0 { word_at(rest, 0) } else { word_at(rest, 0) >> 4 | word_at(rest, 8) << 60 };
        if bits & 15 == 0 {
            let zeros = if bits == 0 { padding(rest).saturating_sub(1) << 1 } else { 0 };
            return at.wrapping_add(zeros.max(bits.trailing_zeros() as usize / 4));
        }
        if self.is_extensible && bits & 1 != 0 {
            return at.wrapping_add(2);
        }
        let format = Format::of(self.generation);
        let layout = format.layout(bits);
        let next = at.wrapping_add(layout.nibbles.into());
        let mut token = Token { time: self.now, bits, nibble: (piece.offset << 1).wrapping_add(at as u64) };
        if next > piece.bytes.len() << 1 {
            sink.tokens(batch);
            batch.clear();
            sink.record(token.loss(Cause::CutToken));
            return next;
        }
        self.is_extensible = self.generation == Generation::Gfx12 && layout.kind == Kind::LongWaveStart;
        let (delta, code) = (layout.delta.get(bits) as i64, format.timestamp.code.byte(bits));
        let is_delta = code == format.timestamp.is_delta || Some(code) == format.timestamp.is_delta_after_loss;
        self.now += match layout.kind {
            Kind::Time => delta.wrapping_add(TIME_BIAS),
            Kind::Timestamp if !is_delta => 0,
            _ => delta,
        };
        token.time = self.now;
        if piece.every_token || layout.kind != Kind::Time {
            batch.push(token);
        }
        if layout.kind == Kind::Ready && self.generation < Generation::Gfx12 && !move_back(batch) {
            sink.record(token.loss(Cause::WindowOverflow));
        }
        next
    }
}

/// Before gfx12 a ready token comes one cycle late. This dates the last token back, and moves it before those of the
/// cycle that it came in. Returns false if there are more of them than the window holds.
fn move_back(mut tokens: &mut [Token]) -> bool {
    if let Some(last) = tokens.last_mut() {
        last.time += -1;
    }
    for _ in 0..=WINDOW {
        match tokens {
            [.., before, ready] if before.time > ready.time => core::mem::swap(before, ready),
            _ => return true,
        }
        tokens = tokens.split_last_mut().map(|(_, rest)| rest).unwrap_or_default();
    }
    false
}

/// Delivers all but the tokens that a ready token may yet be moved before.
fn flush(batch: &mut Batch, sink: &mut impl TokenSink) {
    let now = batch.last().map(|token| token.time);
    let held = batch.iter().rev().take(WINDOW + 1).take_while(|token| Some(token.time) == now).count();
    let count = batch.len().wrapping_sub(held);
    sink.tokens(batch.get(..count).unwrap_or_default());
    batch.drop_front(count);
}
