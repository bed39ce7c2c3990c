//! gfx9's wave model. An issue token gives an instruction's start; a later token gives its operation and its length.

use super::track::{CAPACITY, Status, Track};
use super::{Amendment, Category, Instruction, State, Wave, WaveSink};
use crate::Cycles;
use crate::sqtt::event::{Action, Gfx9Event, Gfx9Operation};
use crate::sqtt::token::gfx9::{SLOTS, TICK};
use crate::sqtt::{Header, Pc, Pipe, Place};
use zerocopy::FromZeros;

/// What all waves share.
#[derive(FromZeros)]
pub(super) struct Shared {
    pub header: Header,
    /// Where in a tick SIMD 0 issues, which decides whether a token's delay carries it into the next tick.
    /// The trace does not say. A wrong guess makes instructions overlap, so each overlap moves the guess on by one.
    phase: u8,
}

impl Shared {
    pub fn new(header: Header) -> Self {
        Self { header, phase: 3 }
    }

    /// The whole ticks, in cycles, that an operation token with this delay comes late.
    #[inline(always)]
    fn lateness(&self, simd: u8, delay: u8) -> i64 {
        ((self.phase.wrapping_add(simd) & 3).wrapping_add(delay) & !3).into()
    }
}

/// The kinds of memory access that can be replayed, and a place for all other operations.
const STREAMS: usize = 8;

/// What a wave's instructions still wait for.
#[derive(FromZeros)]
#[repr(C)]
pub(super) struct Pending {
    /// When the wave last failed to issue, if no instruction has issued since. Otherwise it is zero.
    stalled: Cycles,
    /// How many instructions have no operation yet. Until they get one, their `stall` is the time since the stall
    /// token before them.
    untyped: usize,
    /// For each stream, one more than the index of its last instruction, or zero.
    last: [u64; STREAMS],
    /// Those of them that have left the window.
    released: [Instruction; STREAMS],
}

impl Pending {
    pub fn clear(&mut self) {
        (self.stalled, self.untyped, self.last) = (Cycles::ZERO, 0, [0; STREAMS]);
    }

    /// Keeps a copy of each instruction that leaves the window and may yet be replayed.
    pub fn release(&mut self, first: u64, instructions: &[Instruction]) {
        for (last, copy) in self.last.iter().zip(&mut self.released) {
            if let Some(instruction) = instructions.get(last.wrapping_sub(1).wrapping_sub(first) as usize) {
                *copy = *instruction;
            }
        }
    }
}

/// Shortens an instruction that would overlap the next one, which starts at `next`.
#[inline(always)]
fn trim(instruction: &mut Instruction, next: Cycles) {
    if next < instruction.end() {
        instruction.duration = (next - instruction.time).max(TICK.into());
        instruction.stall = instruction.stall.min(instruction.duration);
    }
}

impl Track {
    #[inline(always)]
    pub(super) fn gfx9(
        &mut self,
        shared: &mut Shared,
        slot: usize,
        time: Cycles,
        event: Gfx9Event,
        sink: &mut impl WaveSink,
    ) {
        match event {
            Gfx9Event::Operation(operation) => {
                // Nearly always it is for one of the last two instructions, and there is no overlap to resolve.
                let (length, untyped) = (self.instructions.len(), self.gfx9.untyped);
                let at = length.wrapping_sub(untyped);
                let previous_end = self.instructions.at(at.wrapping_sub(1)).end();
                if matches!(untyped, 1 | 2)
                    && at > 0
                    && self.instructions.at(at).category == Category::Unfinished
                    && self.instructions.at(length.wrapping_sub(1)).category == Category::Unfinished
                    && previous_end <= self.instructions.at(at).time
                    && self.is_running()
                    && operation.action == Action::Issue
                {
                    return self.complete(at, previous_end, shared, time, operation);
                }
                return self.rare_operation(shared, slot, time, operation, sink);
            }
            Gfx9Event::Issue if self.instructions.len() < self.plain_until => {
                self.timeline.reach(time);
                return self.issue_untyped(time, Cycles::ZERO);
            }
            Gfx9Event::Issue | Gfx9Event::Stall | Gfx9Event::Immediate if !self.is_running() => return,
            Gfx9Event::Issue => {
                let stalled = core::mem::take(&mut self.gfx9.stalled);
                self.issue_untyped(time, if stalled == Cycles::ZERO { stalled } else { time - stalled });
                self.timeline.change(State::Executing, time);
                self.plain_until = CAPACITY - 1;
            }
            Gfx9Event::Stall => {
                self.timeline.change(State::Stalled, time);
                (self.gfx9.stalled, self.plain_until) = (time, 0);
            }
            Gfx9Event::Immediate => self.finish_wait(time),
            _ => self.gfx9_rare(time, event, sink),
        }
        self.make_room(sink);
    }

    #[inline(always)]
    fn issue_untyped(&mut self, time: Cycles, stall: Cycles) {
        self.gfx9.untyped = self.gfx9.untyped.wrapping_add(1);
        self.instructions.push_if(true, Instruction::new(Category::Unfinished, time, 0, stall));
    }

    /// Gives the untyped instruction at position `at` its operation and its times.
    #[inline(always)]
    fn complete(&mut self, at: usize, previous_end: Cycles, shared: &Shared, time: Cycles, operation: Gfx9Operation) {
        self.gfx9.untyped = self.gfx9.untyped.wrapping_sub(1);
        self.gfx9.last[usize::from(operation.stream) % STREAMS] = self.released.wrapping_add(at as u64).wrapping_add(1);
        let instruction = self.instructions.at(at);
        let issued = instruction.time;
        let end = (time - shared.lateness(self.wave.place.simd, operation.delay)).max(issued) + TICK;
        (instruction.category, instruction.duration) = (operation.category, end - issued);
        if instruction.stall != Cycles::ZERO {
            instruction.time = (issued - instruction.stall.max(Cycles::ZERO)).max(previous_end);
            instruction.stall = (issued - instruction.time).max(Cycles::ZERO);
            instruction.duration = (end - instruction.time).max(TICK.into());
        }
    }

    /// The position of the oldest instruction that has no operation.
    #[inline(always)]
    pub(super) fn first_untyped(&self) -> Option<usize> {
        let mut untyped =
            self.instructions.iter().enumerate().rev().filter(|(_, it)| it.category == Category::Unfinished);
        Some(untyped.nth(self.gfx9.untyped.checked_sub(1)?)?.0)
    }

    /// Ends the instruction before position `at` where that one starts, and returns this end.
    fn resolve_overlap(&mut self, at: usize, shared: &mut Shared) -> Cycles {
        let time = self.instructions.at(at).time;
        if let [.., before_last, _] = &*self.instructions {
            shared.phase = shared.phase.wrapping_add((time < before_last.end()).into());
        }
        let Some(previous) = self.instructions.get_mut(at.wrapping_sub(1)) else { return Cycles::ZERO };
        trim(previous, time);
        previous.end()
    }

    /// Its token marks the end, so it is taken to have waited since the instruction before it.
    #[inline(always)]
    fn finish_wait(&mut self, time: Cycles) {
        let mut start = time;
        if let Some(last) = self.instructions.last_mut().filter(|last| last.category != Category::Unfinished) {
            trim(last, time);
            start = last.end().min(time);
        }
        let duration = time + TICK - start;
        self.instructions.push_if(true, Instruction::new(Category::Immediate, start, duration, duration));
        self.timeline.wait_in_full(start, time + TICK);
    }

    #[inline(never)]
    fn gfx9_rare(&mut self, time: Cycles, event: Gfx9Event, sink: &mut impl WaveSink) {
        self.plain_until = 0;
        match (event, self.status) {
            (Gfx9Event::Start(wave), Status::Vacant) => self.begin(wave, sink),
            (_, Status::Vacant) => {}
            (Gfx9Event::Pc(pc), _) => self.take_pc(*pc, sink),
            (Gfx9Event::End, Status::Running) => {
                // A wave that did nothing has no timeline.
                if self.count() > 0 && self.timeline.seen > self.wave.begin {
                    self.timeline.reach(time + TICK);
                }
                (self.wave.end, self.wave.is_complete) = (time + TICK, true);
                self.retire(sink);
            }
            (Gfx9Event::SaveRequest, _) => self.status = Status::SaveRequested,
            (Gfx9Event::Restart, Status::SaveRequested) => {
                self.instructions.push(Instruction::new(Category::Context, time, TICK, 0));
                (self.status, self.wave.has_trapped) = (Status::Away, true);
                self.wave.contexts = self.wave.contexts.saturating_add(1);
            }
            (Gfx9Event::Restart, Status::Away) => self.status = Status::Returning,
            _ => {}
        }
    }

    #[inline(never)]
    fn rare_operation(
        &mut self,
        shared: &mut Shared,
        slot: usize,
        time: Cycles,
        operation: Gfx9Operation,
        sink: &mut impl WaveSink,
    ) {
        let at = match (self.status, self.first_untyped()) {
            (Status::Running, Some(at)) => at,
            (Status::Vacant, _) => {
                // The wave began before the trace, or its start was dropped.
                let place = Place { cu: shared.header.cu, simd: slot as u8 / SLOTS, slot: slot as u8 % SLOTS };
                return self.begin(&Wave::new(slot, place, time, Pc::NONE, Pipe::default(), 0), sink);
            }
            (Status::Returning, _) if operation.action == Action::Jump => {
                if let Some(absence) = self.absence() {
                    absence.duration = time + TICK - absence.time;
                }
                return self.resume(sink);
            }
            _ => return,
        };
        let previous_end = self.resolve_overlap(at, shared);
        match operation.action {
            Action::Issue | Action::Jump | Action::Trap => self.complete(at, previous_end, shared, time, operation),
            _ => self.withdraw(at),
        }
        match operation.action {
            Action::Jump => self.expect_pc(self.released.wrapping_add(at as u64).wrapping_add(1), sink),
            Action::Trap => {
                (self.status, self.wave.has_trapped, self.plain_until) = (Status::Returning, true, 0);
                // An address that was meant for the next instruction is not the trap's.
                let count = self.count();
                let displaced = self.anchors.iter_mut().filter(|anchor| anchor.index.wrapping_add(1) == count);
                displaced.for_each(|anchor| anchor.index = count);
            }
            Action::Replay => self.replay(at, usize::from(operation.stream) % STREAMS, time, sink),
            _ => {}
        }
    }

    /// The issue at position `at` repeated an earlier access, which was therefore stalled until now.
    fn replay(&mut self, at: usize, stream: usize, time: Cycles, sink: &mut impl WaveSink) {
        let Some(index) = self.gfx9.last.get_mut(stream).and_then(|last| core::mem::take(last).checked_sub(1)) else {
            return;
        };
        let prolong = |instruction: &mut Instruction| {
            let added = instruction.extend_to(time + TICK);
            instruction.stall += added;
            Amendment { index, instruction: *instruction, added }
        };
        match index.checked_sub(self.released) {
            // An access that is replayed straight away is left as it is.
            Some(position) if position.wrapping_add(1) >= at as u64 => {}
            Some(position) => _ = self.instructions.get_mut(position as usize).map(prolong),
            None => {
                self.gfx9.released.get_mut(stream).map(prolong).into_iter().for_each(|it| sink.amend(&self.wave, it))
            }
        }
    }

    /// Removes an issue that was no instruction. Its stall passes to the next one.
    fn withdraw(&mut self, at: usize) {
        let Some(withdrawn) = self.instructions.get(at).copied() else { return };
        self.instructions.remove(at);
        let index = self.released.wrapping_add(at as u64);
        self.anchors
            .iter_mut()
            .filter(|anchor| anchor.index > index)
            .for_each(|it| it.index = it.index.wrapping_sub(1));
        (self.gfx9.untyped, self.plain_until) = (self.gfx9.untyped.wrapping_sub(1), 0);
        if withdrawn.stall != Cycles::ZERO {
            let stalled = withdrawn.time - withdrawn.stall;
            match self.first_untyped().and_then(|next| self.instructions.get_mut(next)) {
                Some(next) if next.stall == Cycles::ZERO => next.stall = next.time - stalled,
                None if self.gfx9.stalled == Cycles::ZERO => self.gfx9.stalled = stalled,
                _ => {}
            }
        }
    }

    /// Leaves the first `count` instructions of the window without an operation for good.
    pub(super) fn abandon_operations(&mut self, count: usize) {
        while let Some(at) = self.first_untyped().filter(|&at| at < count) {
            self.instructions.get_mut(at).into_iter().for_each(|it| it.stall = Cycles::ZERO);
            self.gfx9.untyped = self.gfx9.untyped.wrapping_sub(1);
        }
    }
}
