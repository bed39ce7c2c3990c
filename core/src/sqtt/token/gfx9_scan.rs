//! Finds gfx9's tokens and their times.

use super::gfx9::{Kind, TICK, misc, time};
use super::gfx9_block::{self, Block, WORDS};
use super::{Batch, Piece, Token, TokenSink, flush, padding};
use crate::Cycles;
use crate::bits::word_at;
use crate::sqtt::{Cause, WINDOW};
use zerocopy::FromZeros;

#[derive(FromZeros)]
pub(super) struct Scanner {
    now: Cycles,
    /// The absolute time of the trace's cycle zero, once a reset has given it.
    origin: Cycles,
    reset: Reset,
}

/// The hardware's delta counter overflows now and then. It reports a reset, and the absolute time a few tokens later.
#[derive(Clone, Copy, PartialEq, FromZeros)]
#[repr(u8)]
enum Reset {
    None,
    /// The next time token has been read ahead and applied.
    Applied,
    /// The next time token was beyond the window.
    Overdue,
}

fn is_misc(bits: u64, what: u64) -> bool {
    Kind::of(bits) == Kind::Misc && misc::TYPE.get(bits) == what
}

fn concerns_reset(bits: u64) -> bool {
    Kind::of(bits) == Kind::Time || is_misc(bits, misc::TIME_RESET)
}

fn delta(bits: u64) -> i64 {
    (Kind::of(bits).delta().get(bits) as i64).wrapping_mul(TICK)
}

impl Scanner {
    pub fn scan(&mut self, piece: Piece, mut at: usize, batch: &mut Batch, sink: &mut impl TokenSink) -> usize {
        while at < piece.stop {
            let block = piece.bytes.get(at..).and_then(<[u8]>::first_chunk).filter(|_| !piece.every_token);
            at = match block.and_then(|block| self.block(block, piece.offset.wrapping_add(at as u64), batch)) {
                Some(length @ 1..) => at.wrapping_add(length),
                _ => self.step(piece, at, batch, sink),
            };
            if batch.len() >= 256 {
                flush(batch, sink);
            }
        }
        at
    }

    /// Takes a block's tokens up to the first that concerns a reset, and returns their length. Leaves padding alone.
    #[inline(always)]
    fn block(&mut self, bytes: &gfx9_block::Bytes, offset: u64, batch: &mut Batch) -> Option<usize> {
        let tokens = batch.spare().first_chunk_mut::<WORDS>().filter(|_| word_at(bytes, 0) != 0)?;
        let Block { mut wanted, resets, length, ticks, .. } = Block::read(bytes);
        let time_at = |word: usize| self.now + i64::from(ticks[word % WORDS]).wrapping_mul(TICK);
        let (length, last) = match resets.trailing_zeros() as usize {
            0 => return None,
            WORDS => (length, WORDS - 1),
            reset => (reset, reset.wrapping_sub(1)),
        };
        wanted &= !resets & resets.wrapping_sub(1);
        let mut count = 0;
        while wanted != 0 {
            let word = wanted.trailing_zeros() as usize;
            let offset = offset.wrapping_add(2 * word as u64);
            tokens[count % WORDS] = Token { time: time_at(word), bits: word_at(bytes, 2 * word), offset };
            (wanted, count) = (wanted & wanted.wrapping_sub(1), count.wrapping_add(1));
        }
        self.now = time_at(last);
        batch.grow(count);
        Some(length.wrapping_mul(2))
    }

    /// Takes any one token, or a run of padding.
    fn step(&mut self, piece: Piece, at: usize, batch: &mut Batch, sink: &mut impl TokenSink) -> usize {
        let bits = word_at(piece.bytes, at);
        let next = at.wrapping_add(Kind::of(bits).size());
        let mut token = Token { time: self.now, bits, offset: piece.offset.wrapping_add(at as u64) };
        if bits as u16 == 0 {
            return next.max(at.wrapping_add(padding(piece.bytes.get(at..).unwrap_or_default())));
        }
        if next > piece.bytes.len() {
            flush(batch, sink);
            sink.record(token.loss(Cause::CutToken));
            return piece.bytes.len();
        }
        if !concerns_reset(bits) {
            self.now += delta(bits);
        } else if !self.follow_reset(bits, piece.bytes.get(next..).unwrap_or_default()) {
            flush(batch, sink);
            sink.record(token.loss(Cause::WindowOverflow));
        }
        token.time = self.now;
        if piece.every_token || !(concerns_reset(bits) || is_misc(bits, misc::TIME)) {
            batch.push(token);
        }
        next
    }

    /// Takes a reset or a time token. Returns false if a reset's time is beyond the window.
    fn follow_reset(&mut self, bits: u64, mut ahead: &[u8]) -> bool {
        match core::mem::replace(&mut self.reset, Reset::None) {
            Reset::Applied => return true,
            Reset::Overdue => self.set_time(bits),
            Reset::None => {
                self.now += delta(bits);
                if Kind::of(bits) == Kind::Time {
                    return true;
                }
                for _ in 0..=WINDOW {
                    let bits = word_at(ahead, 0);
                    let Some(rest) = ahead.get(Kind::of(bits).size()..) else { return true };
                    if concerns_reset(bits) {
                        self.set_time(bits);
                        self.reset = Reset::Applied;
                        return true;
                    }
                    ahead = rest;
                }
                self.reset = Reset::Overdue;
                return false;
            }
        }
        true
    }

    fn set_time(&mut self, bits: u64) {
        if Kind::of(bits) != Kind::Time {
            return;
        }
        let absolute = Cycles(time::CYCLES.get(bits) as i64);
        if self.origin == Cycles::ZERO {
            self.origin = absolute - self.now + TICK;
        }
        if absolute > self.origin {
            self.now = Cycles((absolute - self.origin).0 & !(TICK - 1));
        }
    }
}
