//! What gfx1250 adds to RDNA's wave model: a wave may go back to a memory instruction, and load scales ahead.

use super::track::Track;
use super::{Category, State, WaveSink};
use crate::sqtt::event::Operation;
use crate::sqtt::{Cause, WINDOW};
use crate::{Cycles, Generation};
use zerocopy::FromZeros;

#[derive(FromZeros)]
pub(super) struct Rewinds {
    /// How many instructions, and twice as many spans, stay in the window for a rewind to take back.
    pub reach: usize,
    /// The wave has gone back, and has not issued since.
    is_back: bool,
    /// When it last issued after going back.
    reissued: Cycles,
    pub has_scale: bool,
}

impl Rewinds {
    pub fn new(generation: Generation) -> Self {
        Self { reach: if generation == Generation::Gfx1250 { WINDOW } else { 0 }, ..Self::new_zeroed() }
    }

    /// Whether a ready token at this time only repeats the stall that a rewind began.
    pub fn hides_stall(&self, time: Cycles) -> bool {
        self.is_back || self.reissued >= time && self.reissued > Cycles::ZERO
    }

    pub fn is_steady(&self, time: Cycles) -> bool {
        !self.has_scale && !self.hides_stall(time)
    }

    pub fn reissue(&mut self, time: Cycles) {
        if core::mem::take(&mut self.is_back) {
            self.reissued = time;
        }
    }

    /// An operation, with the cycle before it in which its scales were loaded.
    pub fn scale(&mut self, time: Cycles, operation: Operation) -> (Cycles, Operation) {
        match core::mem::take(&mut self.has_scale) {
            true => (time - 1, Operation { cycles: operation.cycles.saturating_add(1), ..operation }),
            false => (time, operation),
        }
    }
}

impl Track {
    /// Takes back the last memory instruction and the waits after it. The wave stalls from just before it.
    pub(super) fn rewind(&mut self, sink: &mut impl WaveSink) {
        let kept = self.instructions.iter().rposition(|it| it.category != Category::Immediate);
        let last = kept.and_then(|at| self.instructions.get(at).copied());
        let is_whole = match last {
            Some(last) => self.timeline.rewind(last.time - 1, self.wave.begin),
            None => self.released == 0,
        };
        if !is_whole {
            sink.record(Cause::WindowOverflow.at(self.timeline.seen));
        }
        let stays = last.is_some_and(|it| !matches!(it.category, Category::Vmem | Category::Lds | Category::Smem));
        self.instructions.truncate(kept.unwrap_or(0).wrapping_add(stays.into()));
        self.timeline.close_if(true);
        (self.timeline.state, self.rewinds.is_back) = (State::Stalled, true);
    }
}
