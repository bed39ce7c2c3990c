//! Reading a trace ahead, for markers that come after the waves that need them.

use super::loads::Loads;
use super::markers::{self, Marker, Markers, heading};
use super::{gfx9, rdna};
use crate::Generation;
use crate::sqtt::token::{Token, TokenSink, Tokenizer};
use crate::sqtt::{Record, RecordSink};
use crate::storage::{Full, Storage};
use memchr::memmem::Finder;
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

/// Whether a marker may end at or after `offset`. It is many times faster than finding the tokens.
#[inline(never)]
pub(super) fn may_hold_marker(trace: &dyn Trace, offset: u64) -> bool {
    // In every format, the token that announces a marker's last word has the register and then the value.
    const TAIL: u64 = markers::REGISTER as u64 | heading::CODE_OBJECT << 16;
    let (aligned, odd) = ((TAIL as u32).to_le_bytes(), ((TAIL >> 4) as u32).to_le_bytes());
    let finders = [Finder::new(&aligned), Finder::new(&odd)];
    let holds = |bytes: &[u8]| finders.iter().any(|finder| finder.find(bytes).is_some());
    let (mut skip, mut recent, mut found) = (offset, u32::MAX, false);
    trace.read(&mut |piece| {
        let bytes = piece.get(usize::try_from(skip).unwrap_or(usize::MAX)..).unwrap_or_default();
        skip = skip.saturating_sub(piece.len() as u64);
        // A pattern may straddle two pieces.
        let (first, last) = (bytes.iter().take(3), bytes.iter().skip(bytes.len().saturating_sub(3).max(3)));
        for (at, &byte) in first.chain(last).enumerate() {
            recent = recent >> 8 | u32::from(byte) << 24;
            found |= at < 3 && [aligned, odd].contains(&recent.to_le_bytes());
        }
        found = found || holds(bytes);
        !found
    });
    found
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
