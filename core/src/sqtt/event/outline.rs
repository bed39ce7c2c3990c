//! The dispatches of a trace that arrives in chunks, and what a cut from it needs in order to stand alone.

use super::loads::{Load, Loads, splice};
use super::markers::{self, Marker, Markers, Trust, channel, heading, tail};
use super::registers::{Registers, Write};
use super::{gfx9, rdna};
use crate::sqtt::token::{self, Token, TokenSink, Tokenizer};
use crate::sqtt::{Cause, Error, Header, Pipe, Record, RecordSink};
use crate::storage::{List, Storage};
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
    /// The same in the order in which they came, which decides between those that overlap.
    announced: S::Objects<Load>,
}

#[cfg(feature = "alloc")]
impl Clone for Outline<crate::storage::Heap> {
    fn clone(&self) -> Self {
        let Self { registers, markers, loads, announced, .. } = self;
        Self {
            registers: registers.clone(),
            markers: markers.clone(),
            loads: loads.clone(),
            announced: announced.clone(),
            ..*self
        }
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
        Ok(Self {
            word,
            header: Header::parse(word)?,
            registers,
            markers,
            loads: Loads::default(),
            announced: Default::default(),
        })
    }

    /// The trace's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Follows bytes that begin with a token. The sink gets their dispatches and the command processor's events,
    /// with no times, and with offsets into these bytes.
    pub fn scan(&mut self, bytes: &[u8], tokenizer: &mut Tokenizer, sink: &mut impl RecordSink) {
        if self.header.generation == Generation::Gfx9 {
            return token::each_gfx9_register(bytes, |token| {
                self.gfx9(&token).into_iter().for_each(|it| sink.record(it))
            });
        }
        let (word, mut scan) = (self.word.to_le_bytes(), Scan { outline: self, sink });
        // Only a header can fail, and `new` has read this one.
        _ = (tokenizer.feed(&word, &mut scan), tokenizer.feed(bytes, &mut scan), tokenizer.finish(&mut scan));
    }

    /// Gives the header, and tokens that bring a decoder to this state. A cut from here can follow them, on gfx9 and
    /// from gfx12 on, whose tokens begin on whole bytes.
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
        for load in self.announced.iter() {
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
        Record::Dispatch(self.registers.dispatch(&self.header, token, pipe, &self.loads))
    }

    fn mark(&mut self, token: &Token, write: Write) -> Option<Record> {
        let result = match self.markers.write(write)? {
            Marker::Load(load) => {
                self.loads.load(load).and_then(|is_new| if is_new { self.announced.try_push(load) } else { Ok(()) })
            }
            Marker::Unload(id) => {
                let at = self.announced.iter().position(|load| load.id == id).filter(|_| self.loads.unload(id))?;
                splice(&mut self.announced, at, 1, None)
            }
        };
        result.err().map(|_| token.loss(Cause::StorageFull))
    }

    fn gfx9(&mut self, token: &Token) -> Option<Record> {
        if token::gfx9::Kind::of(token.bits) == token::gfx9::Kind::Register {
            return self.mark(token, gfx9::user_write(token.bits)?);
        }
        match gfx9::compute(token) {
            gfx9::Compute::Dispatch(pipe) => Some(self.dispatch(token, pipe)),
            gfx9::Compute::Flush(event) => Some(Record::Event(event)),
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
        use token::rdna::{Format, Kind};
        let format = Format::of(self.outline.header.generation);
        for &Token { bits, offset, .. } in tokens {
            if let kind @ (Kind::Register | Kind::Initiator | Kind::Event) = format.kind(bits) {
                let token = Token { time: Cycles::ZERO, bits, offset: offset.wrapping_sub(8) };
                self.outline.rdna(kind, &token).into_iter().for_each(|record| self.sink.record(record));
            }
        }
    }
}
