//! The last layer: walks the code beside each wave's instructions, and gives each its address.

mod barrier;
mod cursor;
mod fit;
mod sites;

pub use sites::{Site, Sites};

use super::event::SLOTS;
use super::wave::{Stretch, Taken, WaveSink};
use super::{Amendment, Cause, Header, Instruction, Pc, Record, RecordSink, SiteId, Span, Wave};
use crate::Generation;
use crate::isa::Shape;
use crate::storage::Storage;
use cursor::Cursor;
use zerocopy::FromZeros;

/// The traced program. Each address is asked for once, and only near instructions that ran.
pub trait Code {
    /// The instruction at `pc`, or `None` if there is no code there. `generation` is the trace's.
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<Shape>;
}

impl<F: FnMut(Generation, Pc) -> Option<Shape>> Code for F {
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<Shape> {
        self(generation, pc)
    }
}

/// Receives records, and each traced wave piece by piece. The pieces of waves that run together are interleaved.
///
/// `sites` is the table that every [`Instruction::site`] so far points into.
#[allow(unused_variables)]
pub trait Sink: RecordSink {
    /// A wave begins.
    fn begin(&mut self, wave: &Wave) {}

    /// Takes a wave's next instructions.
    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {}

    /// Takes a wave's next states.
    fn states(&mut self, wave: &Wave, states: &[Span]) {}

    /// An instruction that was already delivered has turned out longer.
    fn amend(&mut self, wave: &Wave, amendment: Amendment) {}

    /// A wave has no more instructions or states.
    fn end(&mut self, wave: &Wave, sites: &[Site]) {}

    /// Whether [`Decoder::decode`](super::Decoder::decode) may leave the rest of the trace unread.
    fn is_done(&self) -> bool {
        false
    }
}

/// Keeps each wave's place in the code.
#[derive(FromZeros)]
pub struct Stitcher {
    header: Header,
    cursors: [Cursor; SLOTS],
}

impl Stitcher {
    /// The wave sink that feeds `sink`.
    pub fn connect<'a, S: Storage>(
        &'a mut self,
        sites: &'a mut Sites<S>,
        code: &'a mut impl Code,
        sink: &'a mut impl Sink,
    ) -> impl WaveSink {
        Connected { cursors: &mut self.cursors, context: Context { header: &mut self.header, sites, code, sink } }
    }
}

struct Connected<'a, S: Storage, C, K> {
    cursors: &'a mut [Cursor; SLOTS],
    context: Context<'a, S, C, K>,
}

/// All that a cursor needs besides its own wave.
struct Context<'a, S: Storage, C, K> {
    header: &'a mut Header,
    sites: &'a mut Sites<S>,
    code: &'a mut C,
    sink: &'a mut K,
}

impl<S: Storage, C: Code, K: Sink> Context<'_, S, C, K> {
    fn deliver(&mut self, wave: &Wave, instructions: &[Instruction]) {
        if !instructions.is_empty() {
            self.sink.instructions(wave, instructions, self.sites.as_slice());
        }
    }

    /// Why a site has no step.
    fn missing(&self, site: SiteId) -> Cause {
        if site == SiteId::NONE { Cause::StorageFull } else { Cause::MissingCode(self.sites.pc(site)) }
    }
}

impl<S: Storage, C: Code, K: Sink> RecordSink for Connected<'_, S, C, K> {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        if let Record::Header(header) = record {
            *self.context.header = header;
            self.context.sites.set_generation(header.generation);
        }
        self.context.sink.record(record);
    }
}

impl<S: Storage, C: Code, K: Sink> WaveSink for Connected<'_, S, C, K> {
    fn begin(&mut self, wave: &Wave) {
        self.cursors[wave.index % SLOTS] = Cursor::new(wave);
        self.context.sink.begin(wave);
    }

    fn advance(&mut self, stretch: Stretch<'_>) -> Taken {
        self.cursors[stretch.wave.index % SLOTS].advance(stretch, &mut self.context)
    }

    fn amend(&mut self, wave: &Wave, amendment: Amendment) {
        self.cursors[wave.index % SLOTS].cover(&amendment.instruction);
        self.context.sink.amend(wave, amendment);
    }

    fn end(&mut self, wave: &Wave) {
        let wave = self.cursors[wave.index % SLOTS].conclude(wave);
        self.context.sink.end(&wave, self.context.sites.as_slice());
    }
}
