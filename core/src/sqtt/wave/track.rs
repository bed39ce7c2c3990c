//! One wave slot: the window of instructions that may still change, and how they leave it.

use super::rewind::Rewinds;
use super::timeline::Timeline;
use super::{Anchor, Category, Instruction, Stretch, Wave, WaveSink, gfx9};
use crate::Cycles;
use crate::sqtt::{Cause, Pc, WINDOW};
use crate::window::Window;
use zerocopy::FromZeros;

/// The instructions in a full window.
pub(super) const CAPACITY: usize = 2 * WINDOW;

/// Later events can change the last two instructions.
const OPEN: usize = 2;

/// Where a wave is in its life.
#[derive(Clone, Copy, PartialEq, FromZeros)]
#[repr(u8)]
pub(super) enum Status {
    /// There is no wave.
    Vacant,
    /// It runs the kernel's code. In every status below, its instructions are the trap handler's and are not kept.
    Running,
    /// It has been asked to save its context (gfx9).
    SaveRequested,
    /// It is in the trap handler, or its context is saved.
    Away,
    /// Its next jump is the return to the kernel (gfx9).
    Returning,
}

#[derive(FromZeros)]
#[repr(C)]
pub(super) struct Track {
    pub status: Status,
    /// RDNA: nothing but an instruction's own token decides its times.
    pub is_steady: bool,
    /// Until the window has this many instructions, a plain one neither stalls nor fills it.
    pub plain_until: usize,
    /// RDNA before gfx12: the last instruction is a barrier, which lasts until the wave's next event.
    pub is_at_barrier: bool,
    /// How many instructions have left the window.
    pub released: u64,
    pub timeline: Timeline,
    pub gfx9: gfx9::Pending,
    pub instructions: Window<Instruction, CAPACITY>,
    pub wave: Wave,
    pub rewinds: Rewinds,
    pub anchors: Window<Anchor, { WINDOW + 8 }>,
    /// The number of anchors, from the first, that no longer wait for an address.
    resolved: usize,
    /// Addresses that may still come for anchors that have been given up.
    overdue: u64,
    has_anchors: bool,
}

impl Track {
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// The number of instructions so far.
    pub fn count(&self) -> u64 {
        self.released.wrapping_add(self.instructions.len() as u64)
    }

    pub fn begin(&mut self, wave: &Wave, sink: &mut impl WaveSink) {
        self.retire(sink);
        (self.status, self.wave, self.is_at_barrier) = (Status::Running, *wave, false);
        (self.released, self.resolved, self.overdue, self.has_anchors) = (0, 0, 0, false);
        self.gfx9.clear();
        self.rewinds.zero();
        self.instructions.clear();
        self.anchors.clear();
        self.timeline.reset(wave.begin);
        sink.begin(wave);
        if wave.entry != Pc::NONE {
            self.expect_pc(0, sink);
            self.take_pc(wave.entry, sink);
        }
    }

    /// Delivers the rest of the wave, if there is one, and frees the slot.
    pub fn retire(&mut self, sink: &mut impl WaveSink) {
        if self.status != Status::Vacant {
            self.abandon_operations(self.instructions.len());
            self.release(self.instructions.len(), true, sink);
            self.wave.is_away = !self.is_running();
            sink.end(&self.wave);
            (self.status, self.is_steady, self.plain_until) = (Status::Vacant, false, 0);
        }
    }

    /// The instruction with this index is at an address that a later token gives.
    pub fn expect_pc(&mut self, index: u64, sink: &mut impl WaveSink) {
        // An address that has not come by the next jump was lost, and must not cost that jump its own.
        (self.has_anchors, self.overdue) = (true, 0);
        self.anchors.push(Anchor { index, pc: Pc::NONE });
        if self.anchors.is_full() {
            self.release(self.settled(), false, sink);
        }
        if self.anchors.is_full() {
            sink.record(Cause::WindowOverflow.at(self.timeline.seen));
            self.overdue = self.overdue.wrapping_add((self.resolved == 0).into());
            self.drop_anchors(1);
        }
    }

    /// Gives the oldest jump its target. With no jump waiting, it is the address of the next instruction.
    #[inline]
    pub fn take_pc(&mut self, pc: Pc, sink: &mut impl WaveSink) {
        if !self.has_anchors || !self.is_running() {
            return;
        }
        if let Some(overdue) = self.overdue.checked_sub(1) {
            self.overdue = overdue;
            return;
        }
        if self.resolved == self.anchors.len() {
            self.expect_pc(self.count(), sink);
        }
        if let Some(anchor) = self.anchors.get_mut(self.resolved) {
            anchor.pc = pc;
            self.resolved = self.resolved.wrapping_add(1);
        }
        if self.wave.entry == Pc::NONE {
            self.wave.entry = pc;
        }
    }

    /// The trap handler returns, to an address that a later token gives.
    pub fn resume(&mut self, sink: &mut impl WaveSink) {
        self.status = Status::Running;
        self.expect_pc(self.count(), sink);
    }

    /// The last instruction, if it stands for time in the trap handler.
    pub fn absence(&mut self) -> Option<&mut Instruction> {
        self.instructions.last_mut().filter(|last| last.category == Category::Context)
    }

    /// Call this after every event that adds instructions or spans. No event adds more than one instruction.
    #[inline(always)]
    pub fn make_room(&mut self, sink: &mut impl WaveSink) {
        if self.instructions.is_full() || self.timeline.is_crowded() {
            self.drain(sink);
        }
    }

    #[cold]
    #[inline(never)]
    fn drain(&mut self, sink: &mut impl WaveSink) {
        if self.instructions.is_full() && self.settled() < Stretch::MIN_INSTRUCTIONS {
            self.give_up(sink);
        }
        self.release(self.settled(), false, sink);
    }

    /// Stops waiting for the tokens of instructions that are older than the window.
    fn give_up(&mut self, sink: &mut impl WaveSink) {
        sink.record(Cause::WindowOverflow.at(self.instructions.first().map_or(Cycles::ZERO, |first| first.time)));
        self.abandon_operations(WINDOW);
        while self.waiting_anchor().is_some_and(|at| at < WINDOW) {
            self.resolved = self.resolved.wrapping_add(1);
            self.overdue = self.overdue.wrapping_add(1);
        }
    }

    /// The position in the window of the first instruction whose address is still to come.
    fn waiting_anchor(&self) -> Option<usize> {
        self.anchors.get(self.resolved).map(|anchor| anchor.index.saturating_sub(self.released) as usize)
    }

    /// How many instructions, from the first, no later token can change.
    fn settled(&self) -> usize {
        let typed = self.first_untyped().unwrap_or(self.instructions.len());
        typed.saturating_sub(OPEN.max(self.rewinds.reach)).min(self.waiting_anchor().unwrap_or(usize::MAX))
    }

    fn release(&mut self, count: usize, is_last: bool, sink: &mut impl WaveSink) {
        self.timeline.close_if(true);
        let settled = self.timeline.spans.len().saturating_sub(if is_last { 0 } else { self.rewinds.reach << 1 });
        let taken = sink.advance(Stretch {
            wave: &self.wave,
            first: self.released,
            instructions: self.instructions.get_mut(..count).unwrap_or_default(),
            anchors: &self.anchors,
            states: self.timeline.spans.get_mut(..settled).unwrap_or_default(),
            is_last,
        });
        let count = taken.instructions.max(Stretch::MIN_INSTRUCTIONS).min(count);
        self.gfx9.release(self.released, self.instructions.get(..count).unwrap_or_default());
        self.instructions.drop_front(count);
        let overdue = self.timeline.spans.len().saturating_sub(Stretch::MAX_STATES_LEFT);
        self.timeline.spans.drop_front(taken.states.max(overdue));
        self.released = self.released.wrapping_add(count as u64);
        self.drop_anchors(self.anchors.iter().take_while(|anchor| anchor.index < self.released).count());
    }

    fn drop_anchors(&mut self, count: usize) {
        self.anchors.drop_front(count);
        self.resolved = self.resolved.saturating_sub(count);
    }
}
