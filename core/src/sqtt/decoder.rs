//! The four layers, joined.

use super::event::{Events, Loads, Trace};
use super::stitch::{Code, Sink, Sites, Stitcher};
use super::token::Tokenizer;
use super::wave::Waves;
use super::{Error, Site};
use crate::storage::{Storage, Supply};
use zerocopy::FromZeros;

/// The part of a decoder's memory that depends on the traced program.
///
/// It remembers every instruction that [`Code`] gave, so traces of one program can share it.
pub struct Tables<S: Storage> {
    loads: Loads<S>,
    sites: Sites<S>,
}

impl<S: Storage> Default for Tables<S> {
    fn default() -> Self {
        Self { loads: Loads::default(), sites: Sites::default() }
    }
}

impl<S: Storage> Tables<S> {
    /// Empty tables in the lists that `supply` makes.
    pub fn supplied(supply: &mut impl Supply<S>) -> Self {
        Self { loads: Loads::supplied(supply), sites: Sites::supplied(supply) }
    }

    /// What each [`SiteId`](super::SiteId) stands for.
    pub fn sites(&self) -> &[Site] {
        self.sites.as_slice()
    }

    /// Forgets the code and keeps the memory, before a trace of another program.
    pub fn clear(&mut self) {
        self.sites.clear();
    }
}

/// Turns one shader engine's trace into records, and into waves whose instructions have addresses.
///
/// It is large, so make it in place: [`Decoder::boxed`], or any zeroed memory.
#[derive(FromZeros)]
pub struct Decoder {
    tokenizer: Tokenizer,
    events: Events,
    waves: Waves,
    stitcher: Stitcher,
}

impl Decoder {
    /// A decoder on the heap, or `None` if the allocator refuses.
    #[cfg(feature = "alloc")]
    pub fn boxed() -> Option<alloc::boxed::Box<Self>> {
        Self::new_box_zeroed().ok()
    }

    /// Decodes a whole trace. If a wave runs in code that no marker has announced, it reads the trace once more to
    /// look for later markers.
    pub fn decode<S: Storage>(
        &mut self,
        trace: &dyn Trace,
        tables: &mut Tables<S>,
        code: &mut impl Code,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        trace.read(&mut |bytes| self.run(Some(bytes), Some(trace), tables, code, sink).is_ok() && !sink.is_done());
        self.run(None, Some(trace), tables, code, sink)
    }

    /// Takes the next piece of a trace. The records are the same wherever the trace is split.
    pub fn feed<S: Storage>(
        &mut self,
        bytes: &[u8],
        tables: &mut Tables<S>,
        code: &mut impl Code,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        self.run(Some(bytes), None, tables, code, sink)
    }

    /// Ends the trace that was fed, delivers all that was held back, and makes the decoder ready for another.
    /// Call it after an error too.
    pub fn finish<S: Storage>(
        &mut self,
        tables: &mut Tables<S>,
        code: &mut impl Code,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        self.run(None, None, tables, code, sink)
    }

    fn run<S: Storage>(
        &mut self,
        bytes: Option<&[u8]>,
        whole: Option<&dyn Trace>,
        tables: &mut Tables<S>,
        code: &mut impl Code,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        let mut stitcher = self.stitcher.connect(&mut tables.sites, code, sink);
        let mut waves = self.waves.connect(&mut stitcher);
        let mut events = self.events.connect(&mut tables.loads, whole, &mut waves);
        match bytes {
            Some(bytes) => self.tokenizer.feed(bytes, &mut events),
            None => self.tokenizer.finish(&mut events),
        }
    }
}
