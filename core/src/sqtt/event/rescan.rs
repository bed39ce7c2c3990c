//! Reading a trace ahead, for markers that come after the waves that need them.

use super::loads::Loads;
use super::markers::{Marker, Markers};
use super::{gfx9, rdna};
use crate::Generation;
use crate::sqtt::token::{Token, TokenSink, Tokenizer};
use crate::sqtt::{Record, RecordSink};
use crate::storage::{Full, Storage};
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
