//! Reading a trace ahead, for markers that come after the waves that need them.

use super::loads::Loads;
use super::markers::{self, Marker, Markers, heading};
use super::{gfx9, rdna};
use crate::Generation;
use crate::sqtt::token::{Token, TokenSink, Tokenizer};
use crate::sqtt::{Record, RecordSink};
use crate::storage::{Full, Storage};
use crate::window::Window;
use wide::u8x16;
use zerocopy::FromZeros;

/// A whole trace, which can be read more than once.
pub trait Trace {
    /// Gives the trace's bytes to `take` in order, in pieces of any size, until they end or `take` returns false.
    /// `take` may call this function again.
    fn read(&self, take: &mut dyn FnMut(&[u8]) -> bool);
}

impl<T: AsRef<[u8]>> Trace for T {
    fn read(&self, take: &mut dyn FnMut(&[u8]) -> bool) {
        self.as_ref().chunks(1 << 20).all(take);
    }
}

/// In every format, the token that announces a marker's last word has the register and then this heading.
const TAIL: u64 = markers::REGISTER as u64 | heading::CODE_OBJECT << 16;
/// Four bytes of that token, if it starts in the lower and if it starts in the upper half of a byte.
const PATTERNS: [[u8; 4]; 2] = [(TAIL as u32).to_le_bytes(), ((TAIL >> 4) as u32).to_le_bytes()];

/// Whether a marker may end at or after `offset`. It is many times faster than finding the tokens.
#[inline(never)]
pub(super) fn may_hold_marker(trace: &dyn Trace, mut offset: u64) -> bool {
    // The last bytes of the previous piece, and the first of this one.
    let (mut seam, mut found) = (Window::<u8, 6>::new_zeroed(), false);
    trace.read(&mut |piece| {
        let bytes = piece.get(usize::try_from(offset).unwrap_or(usize::MAX)..).unwrap_or_default();
        offset = offset.saturating_sub(piece.len() as u64);
        seam.fill_from(bytes);
        found = holds_pattern(&seam) || holds_pattern(bytes);
        if let Some(last) = bytes.last_chunk::<3>() {
            seam.clear();
            seam.fill_from(last);
        }
        seam.drop_front(seam.len().saturating_sub(3));
        !found
    });
    found
}

fn holds_pattern(mut bytes: &[u8]) -> bool {
    let exactly = |bytes: &[u8]| bytes.array_windows().any(|window| PATTERNS.contains(window));
    while let Some(block) = bytes.first_chunk::<{ 64 + 3 }>() {
        let lanes = |from: usize| block.get(from..).and_then(<[u8]>::first_chunk).map_or(u8x16::ZERO, |&it| it.into());
        let begins = |from, [first, second, ..]: [u8; 4]| {
            lanes(from).simd_eq(u8x16::splat(first)) & lanes(from | 1).simd_eq(u8x16::splat(second))
        };
        let either = |from| begins(from, PATTERNS[0]) | begins(from, PATTERNS[1]);
        if (either(0) | either(16) | either(32) | either(48)).to_bitmask() != 0 && exactly(block) {
            return true;
        }
        bytes = bytes.get(64..).unwrap_or_default();
    }
    exactly(bytes)
}

/// Adds every code object that was loaded before the trace began.
#[inline(never)]
pub(super) fn early_loads<S: Storage>(trace: &dyn Trace, loads: &mut Loads<S>) -> Result<(), Full> {
    let mut tokenizer = Tokenizer::new_zeroed();
    let mut scan = Scan { generation: Generation::Gfx9, markers: Markers::new_zeroed(), loads, result: Ok(()) };
    trace.read(&mut |bytes| tokenizer.feed(bytes, &mut scan).is_ok());
    // The first pass reports what is wrong with the trace.
    _ = tokenizer.finish(&mut scan);
    scan.result
}

struct Scan<'a, S: Storage> {
    generation: Generation,
    markers: Markers,
    loads: &'a mut Loads<S>,
    result: Result<(), Full>,
}

impl<S: Storage> RecordSink for Scan<'_, S> {
    fn record(&mut self, record: Record) {
        if let Record::Header(header) = record {
            self.generation = header.generation;
        }
    }
}

impl<S: Storage> TokenSink for Scan<'_, S> {
    fn tokens(&mut self, tokens: &[Token]) {
        for token in tokens {
            let write = match self.generation {
                Generation::Gfx9 => gfx9::user_write(token.bits),
                generation => rdna::user_write(generation, token.bits),
            };
            if let Some(Marker::Load(load)) = write.and_then(|write| self.markers.write(write)) {
                self.result = self.result.and(self.loads.foresee(load));
            }
        }
    }
}
