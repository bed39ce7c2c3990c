//! Writes traces, for tests and simulation. One set of calls serves every generation.
//!
//! ```
//! use wavetap_core::Generation;
//! use wavetap_core::sqtt::encode::Encoder;
//! use wavetap_core::sqtt::{Category, Header, Place};
//!
//! let wave = Place { cu: 0, simd: 0, slot: 3 };
//! let mut encoder = Encoder::new(Header::new(Generation::Gfx11), Vec::new());
//! encoder.dispatch(0x1000).at(100).start(wave);
//! encoder.at(120).stall(wave).at(128).issue(wave, Category::Valu).at(140).end(wave);
//! let trace: Vec<u8> = encoder.finish();
//! ```

mod profiler;
mod tokens;
mod waves;

use super::Header;
use super::token::rdna::Recent;
use crate::{Cycles, Generation};

/// Builds a trace. Each call writes at the current time, which gfx9 rounds down to a multiple of four cycles.
pub struct Encoder<W> {
    header: Header,
    out: W,
    /// The time of the next token.
    now: Cycles,
    /// The time that the tokens so far add up to.
    written: Cycles,
    /// The nibbles written, and the last of them if it only half fills a byte.
    nibbles: u64,
    half: u8,
    recent: Recent,
}

impl<W: Extend<u8>> Encoder<W> {
    /// Starts a trace with this header.
    pub fn new(header: Header, out: W) -> Self {
        let mut encoder = Self {
            header,
            out,
            now: Cycles::ZERO,
            written: Cycles::ZERO,
            nibbles: 0,
            half: 0,
            recent: Recent::default(),
        };
        encoder.put(header.word(), 16);
        encoder
    }

    /// Moves the clock on to `time`. It never goes back.
    pub fn at(&mut self, time: i64) -> &mut Self {
        self.now = self.now.max(time.into());
        self
    }

    /// Moves the clock on by `cycles`.
    pub fn after(&mut self, cycles: i64) -> &mut Self {
        self.at((self.now + cycles).0)
    }

    /// The current time.
    pub fn now(&self) -> Cycles {
        self.now
    }

    /// Pads the trace as a GPU does, to a multiple of 32 bytes after any header that the host adds.
    pub fn finish(mut self) -> W {
        while self.nibbles % 64 != if self.is_gfx9() { 16 } else { 0 } {
            self.put(0, 1);
        }
        self.out
    }

    fn is_gfx9(&self) -> bool {
        self.header.generation == Generation::Gfx9
    }

    /// Writes the low nibbles of `bits`, and zeros if they are more than sixteen.
    fn put(&mut self, mut bits: u64, nibbles: u8) {
        for _ in 0..nibbles {
            if self.nibbles % 2 == 1 {
                self.out.extend([self.half | (bits as u8) << 4]);
            }
            (self.half, self.nibbles, bits) = (bits as u8 & 15, self.nibbles.wrapping_add(1), bits >> 4);
        }
    }
}
