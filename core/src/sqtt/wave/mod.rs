//! The third layer: each wave's events become timed instructions and a timeline of states.

mod gfx9;
mod rdna;
mod rewind;
mod timeline;
mod track;
mod types;

pub use types::*;

use super::event::{EventSink, Gfx9Event, RdnaEvent, SLOTS};
use super::{Record, RecordSink};
use crate::Cycles;
use track::Track;
use zerocopy::FromZeros;

/// Receives records, and each traced wave in stretches. The stretches of waves that run together are interleaved.
pub trait WaveSink: RecordSink {
    /// A wave begins.
    fn begin(&mut self, wave: &Wave);

    /// Takes what it can of a stretch. What it leaves comes again, at the start of the wave's next stretch.
    fn advance(&mut self, stretch: Stretch<'_>) -> Taken;

    /// An instruction that was already taken has turned out longer.
    fn amend(&mut self, wave: &Wave, amendment: Amendment);

    /// A wave has no more stretches.
    fn end(&mut self, wave: &Wave);
}

/// The next part of a wave. The times in it are final, save for an [`Amendment`].
pub struct Stretch<'a> {
    /// Whose it is.
    pub wave: &'a Wave,
    /// How many of the wave's instructions came before these.
    pub first: u64,
    /// The instructions, without sites.
    pub instructions: &'a mut [Instruction],
    /// The addresses that the trace gives, for these instructions and perhaps for later ones.
    pub anchors: &'a [Anchor],
    /// The states that the wave went through.
    pub states: &'a mut [Span],
    /// Whether it is the wave's last stretch, which must be taken whole.
    pub is_last: bool,
}

impl Stretch<'_> {
    /// A sink must take at least this many instructions, if the stretch has them. They do not come again.
    pub const MIN_INSTRUCTIONS: usize = 32;
    /// A sink may leave at most this many states.
    pub const MAX_STATES_LEFT: usize = 192;
}

/// How much of a [`Stretch`] a sink has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taken {
    /// The number of instructions.
    pub instructions: usize,
    /// The number of states.
    pub states: usize,
}

/// Models the waves in the traced slots.
#[derive(FromZeros)]
pub struct Waves {
    shared: gfx9::Shared,
    tracks: [Track; SLOTS],
}

impl Waves {
    /// The event sink that feeds `sink`.
    pub fn connect<'a>(&'a mut self, sink: &'a mut impl WaveSink) -> impl EventSink {
        Connected { waves: self, sink }
    }
}

struct Connected<'a, K> {
    waves: &'a mut Waves,
    sink: &'a mut K,
}

impl<K: WaveSink> RecordSink for Connected<'_, K> {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        if let Record::Header(header) = record {
            self.waves.shared = gfx9::Shared::new(header);
        }
        self.sink.record(record);
    }
}

impl<K: WaveSink> EventSink for Connected<'_, K> {
    #[inline(always)]
    fn gfx9(&mut self, slot: usize, time: Cycles, event: Gfx9Event) {
        let Waves { shared, tracks } = self.waves;
        if let Some(track) = tracks.get_mut(slot) {
            track.gfx9(shared, slot, time, event, self.sink);
        }
    }

    #[inline(always)]
    fn rdna(&mut self, slot: usize, time: Cycles, event: RdnaEvent) {
        if let Some(track) = self.waves.tracks.get_mut(slot) {
            track.rdna(&self.waves.shared.header, time, event, self.sink);
        }
    }

    fn is_running(&self, slot: usize) -> bool {
        self.waves.tracks.get(slot).is_some_and(Track::is_running)
    }

    fn finish(&mut self) {
        self.waves.tracks.iter_mut().for_each(|track| track.retire(self.sink));
    }
}
