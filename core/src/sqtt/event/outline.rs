//! The dispatches of a trace that arrives in chunks, and what a cut from it needs in order to stand alone.

use super::loads::Loads;
use super::markers::{self, Marker, Markers, Trust, channel, heading, tail};
use super::registers::{Registers, Write};
use super::{gfx9, rdna};
use crate::sqtt::token::{self, Token, TokenSink, Tokenizer};
use crate::sqtt::{Cause, Error, Event, EventKind, Header, Pc, Pipe, Record, RecordSink};
use crate::storage::Storage;
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

/// What the chunks so far have set: compute registers and code objects. It knows nothing of waves or of time.
pub struct Outline<S: Storage> {
    /// The trace's first eight bytes.
    word: u64,
    header: Header,
    registers: Registers,
    markers: Markers,
    loads: Loads<S>,
}

impl<S: Storage> Clone for Outline<S>
where
    Loads<S>: Clone,
{
    fn clone(&self) -> Self {
        Self { registers: self.registers.clone(), markers: self.markers.clone(), loads: self.loads.clone(), ..*self }
    }
}

struct Scan<'a, S: Storage, K> {
    outline: &'a mut Outline<S>,
    sink: &'a mut K,
}

impl<S: Storage> Outline<S> {
    /// The state just after a trace's header.
    pub fn new(word: u64) -> Result<Self, Error> {
        let (registers, markers) = (Registers::new_zeroed(), Markers::new_zeroed());
        Ok(Self { word, header: Header::parse(word)?, registers, markers, loads: Loads::default() })
    }

    /// The trace's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Follows bytes that begin with a token. The sink gets their dispatches and the command processor's events,
    /// with no times, and with offsets into these bytes.
    pub fn scan(&mut self, bytes: &[u8], tokenizer: &mut Tokenizer, sink: &mut impl RecordSink) {
        let (word, mut scan) = (self.word.to_le_bytes(), Scan { outline: self, sink });
        // Only a header can fail, and `new` has read this one.
        _ = (tokenizer.feed(&word, &mut scan), tokenizer.feed(bytes, &mut scan), tokenizer.finish(&mut scan));
    }

    /// Gives the header, and tokens that bring a decoder to this state. A cut from here can follow them, on gfx9 and
    /// gfx12, whose tokens begin on whole bytes.
    pub fn restate(&self, mut out: impl FnMut(&[u8])) {
        out(&self.word.to_le_bytes());
        let mut put = |write, is_compute| {
            let (bits, size) = match self.header.generation {
                Generation::Gfx9 => gfx9::token_of(write, is_compute),
                generation => (rdna::token_of(generation, write, is_compute), 8),
            };
            out(bits.to_le_bytes().get(..size).unwrap_or_default());
        };
        self.registers.restate(|write| put(write, true));
        let mut word =
            |data: u64| put(Write { pipe: Pipe::default(), address: markers::REGISTER, data: data as u32 }, false);
        if self.markers.trust != Trust::Unknown {
            word(markers::ENABLE.into());
        }
        for load in self.loads.all() {
            for (channel, value) in [
                (channel::ID_LOW, load.id),
                (channel::ID_HIGH, load.id >> 32),
                (channel::SIZE_LOW, load.size),
                (channel::SIZE_HIGH, load.size >> 32),
                (channel::ADDRESS_LOW, load.address),
                (channel::ADDRESS_HIGH, load.address >> 32),
                (channel::TAIL, tail::IS_EARLY.put(1)),
            ] {
                word(heading::CODE_OBJECT | heading::CHANNEL.put(channel.into()));
                word(value);
            }
        }
    }

    fn dispatch(&mut self, token: &Token, pipe: Pipe) -> Record {
        let address = self.registers.entry(pipe);
        let entry = self.loads.find(address).unwrap_or(Pc::absolute(address));
        Record::Dispatch(self.registers.dispatch(&self.header, token, pipe, entry))
    }

    fn mark(&mut self, token: &Token, write: Write) -> Option<Record> {
        match self.markers.write(write)? {
            Marker::Load(load) => self.loads.load(load).err().map(|_| token.loss(Cause::StorageFull)),
            Marker::Unload(id) => (self.loads.unload(id), None).1,
        }
    }

    fn gfx9(&mut self, token: &Token) -> Option<Record> {
        match gfx9::compute(token.bits) {
            gfx9::Compute::Dispatch(pipe) => Some(self.dispatch(token, pipe)),
            gfx9::Compute::Flush(pipe) => {
                Some(Record::Event(Event { pipe, ..Event::at(token, EventKind::PartialFlush) }))
            }
            gfx9::Compute::Write(write) => (self.registers.write(write), None).1,
        }
    }

    fn rdna(&mut self, kind: token::rdna::Kind, token: &Token) -> Option<Record> {
        match kind {
            token::rdna::Kind::Event => rdna::command_event(token),
            token::rdna::Kind::Initiator => Some(self.dispatch(token, rdna::dispatching_pipe(token.bits)?)),
            _ => {
                rdna::compute_write(token.bits).into_iter().for_each(|write| self.registers.write(write));
                self.mark(token, rdna::user_write(self.header.generation, token.bits)?)
            }
        }
    }
}

impl<S: Storage, K> RecordSink for Scan<'_, S, K> {
    fn record(&mut self, _: Record) {}
}

impl<S: Storage, K: RecordSink> TokenSink for Scan<'_, S, K> {
    fn tokens(&mut self, tokens: &[Token]) {
        use token::{gfx9::Kind as Gfx9, rdna::Kind as Rdna};
        let generation = self.outline.header.generation;
        let format = token::rdna::Format::of(generation);
        for &Token { bits, offset, .. } in tokens {
            let token = || Token { time: Cycles::ZERO, bits, offset: offset.wrapping_sub(8) };
            let record = match (generation, Gfx9::of(bits), format.kind(bits)) {
                (Generation::Gfx9, Gfx9::ComputeRegister | Gfx9::PrivateComputeRegister, _) => {
                    self.outline.gfx9(&token())
                }
                (Generation::Gfx9, Gfx9::Register, _) => {
                    gfx9::user_write(bits).and_then(|it| self.outline.mark(&token(), it))
                }
                (Generation::Gfx9, ..) => continue,
                (_, _, kind @ (Rdna::Register | Rdna::Initiator | Rdna::Event)) => self.outline.rdna(kind, &token()),
                _ => continue,
            };
            record.into_iter().for_each(|record| self.sink.record(record));
        }
    }
}
