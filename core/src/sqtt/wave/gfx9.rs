//! gfx9's wave model. An issue token gives an instruction's start; a later token gives its operation and its length.

use super::track::{Status, Track};
use super::{Amendment, Category, Instruction, State, Wave, WaveSink};
use crate::Cycles;
use crate::sqtt::event::{Action, Gfx9Event, Gfx9Operation};
use crate::sqtt::token::gfx9::{SLOTS, TICK};
use crate::sqtt::{Header, Pc, Pipe, Place};
use zerocopy::FromZeros;

/// Where in a tick SIMD 0 issues, which decides whether a token's delay carries it into the next tick.
///
/// The trace does not say. A wrong guess makes instructions overlap, so each overlap moves the guess on by one.
#[derive(FromZeros)]
pub(super) struct Phase(u8);

impl Phase {
    /// The whole ticks, in cycles, that an operation token with this delay comes late.
    #[inline(always)]
    fn lateness(&self, simd: u8, delay: u8) -> i64 {
        ((self.0.wrapping_add(simd).wrapping_sub(1) & 3).wrapping_add(delay) & !3).into()
    }
}

pub(super) struct Moment<'a> {
    pub header: &'a Header,
    pub phase: &'a mut Phase,
    pub slot: usize,
    pub time: Cycles,
}

/// The kinds of memory access that can be replayed, and a place for all other operations.
const STREAMS: usize = 8;

/// What a wave's instructions still wait for.
#[derive(FromZeros)]
#[repr(C)]
pub(super) struct Pending {
    /// How many instructions have no operation yet. Until then, `stall` is the time since their last stall token.
    untyped: usize,
    /// When the wave last failed to issue, if no instruction has issued since. Otherwise it is zero.
    stalled: Cycles,
    /// For each stream, one more than the index of its last instruction, or zero.
    last: [u64; STREAMS],
    /// Those of them that have left the window.
    released: [Instruction; STREAMS],
}

impl Pending {
    /// The position of the oldest instruction that has no operation.
    #[inline(always)]
    pub fn first_untyped(&self, instructions: &[Instruction]) -> Option<usize> {
        let untyped = instructions.iter().enumerate().rev().filter(|(_, it)| it.category == Category::Unfinished);
        Some(untyped.take(self.untyped).last()?.0)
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
    pub(super) fn gfx9(&mut self, now: Moment, event: Gfx9Event, sink: &mut impl WaveSink) {
        match event {
            Gfx9Event::Operation(operation) if self.is_running() && operation.action == Action::Issue => {
                self.finish_issue(now, operation);
                return;
            }
            Gfx9Event::Issue if self.is_running() => self.start_issue(now.time),
            Gfx9Event::Stall if self.is_running() => {
                self.gfx9.stalled = now.time;
                self.timeline.change(State::Stalled, now.time);
            }
            Gfx9Event::Immediate if self.is_running() => self.finish_wait(now.time),
            _ => self.gfx9_rare(now, event, sink),
        }
        self.make_room(sink);
    }

    #[inline(always)]
    fn start_issue(&mut self, time: Cycles) {
        let mut stall = Cycles::ZERO;
        if self.gfx9.stalled != Cycles::ZERO && self.gfx9.stalled < time {
            stall = time - core::mem::take(&mut self.gfx9.stalled);
        }
        self.gfx9.untyped = self.gfx9.untyped.wrapping_add(1);
        self.instructions.push(Instruction::new(Category::Unfinished, time, 0, stall));
        if self.timeline.state == State::Executing {
            self.timeline.reach(time);
        } else {
            self.timeline.change(State::Executing, time);
        }
    }

    /// Gives the oldest untyped instruction its operation and its times, and returns its position.
    #[inline(always)]
    fn finish_issue(&mut self, now: Moment, operation: Gfx9Operation) -> Option<usize> {
        let at = self.take_untyped(now.phase)?;
        let (earlier, [instruction, ..]) = self.instructions.split_at_mut_checked(at)? else { return None };
        let late = now.phase.lateness(self.wave.place.simd, operation.delay);
        instruction.category = operation.category;
        instruction.duration = (now.time - instruction.time - late).max(Cycles::ZERO) + TICK;
        if instruction.stall != Cycles::ZERO {
            let (issued, end) = (instruction.time, instruction.end());
            instruction.time = (issued - instruction.stall).max(earlier.last().map_or(Cycles::ZERO, Instruction::end));
            instruction.stall = (issued - instruction.time).max(Cycles::ZERO);
            instruction.duration = (end - instruction.time).max(TICK.into());
        }
        self.gfx9.last[usize::from(operation.stream) % STREAMS] = self.released.wrapping_add(at as u64).wrapping_add(1);
        Some(at)
    }

    /// Finds the oldest untyped instruction, and ends the one before it where it starts.
    #[inline(always)]
    fn take_untyped(&mut self, phase: &mut Phase) -> Option<usize> {
        let at = self.gfx9.first_untyped(&self.instructions)?;
        self.gfx9.untyped = self.gfx9.untyped.wrapping_sub(1);
        let time = self.instructions.get(at)?.time;
        if let [.., before_last, _] = *self.instructions {
            phase.0 = phase.0.wrapping_add((time < before_last.end()).into());
        }
        if let Some(previous) = self.instructions.get_mut(at.wrapping_sub(1)) {
            trim(previous, time);
        }
        Some(at)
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
        self.instructions.push(Instruction::new(Category::Immediate, start, duration, duration));
        self.timeline.wait(start, time + TICK);
    }

    #[inline(never)]
    fn gfx9_rare(&mut self, now: Moment, event: Gfx9Event, sink: &mut impl WaveSink) {
        let time = now.time;
        match (event, self.status) {
            (Gfx9Event::Start(wave), Status::Vacant) => self.begin(wave, sink),
            (Gfx9Event::Operation(_), Status::Vacant) => {
                // The wave began before the trace, or its start was dropped.
                let place = Place { cu: now.header.cu, simd: now.slot as u8 / SLOTS, slot: now.slot as u8 % SLOTS };
                self.begin(&Wave::new(now.slot, place, time, Pc::NONE, Pipe::default(), 0), sink);
            }
            (_, Status::Vacant) => {}
            (Gfx9Event::Operation(operation), Status::Running) => self.rare_operation(now, operation, sink),
            (Gfx9Event::Operation(Gfx9Operation { action: Action::Jump, .. }), Status::Returning) => {
                if let Some(absence) = self.absence() {
                    absence.duration = time + TICK - absence.time;
                }
                self.resume(sink);
            }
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

    fn rare_operation(&mut self, now: Moment, operation: Gfx9Operation, sink: &mut impl WaveSink) {
        match operation.action {
            Action::Jump => {
                if let Some(at) = self.finish_issue(now, operation) {
                    self.expect_pc(self.released.wrapping_add(at as u64).wrapping_add(1), sink);
                }
            }
            Action::Trap => {
                if self.finish_issue(now, operation).is_some() {
                    (self.status, self.wave.has_trapped) = (Status::Returning, true);
                    // An address that was meant for the next instruction is not the trap's.
                    let count = self.count();
                    let displaced = self.anchors.iter_mut().filter(|anchor| anchor.index.wrapping_add(1) == count);
                    displaced.for_each(|anchor| anchor.index = count);
                }
            }
            _ => {
                if let Some(at) = self.take_untyped(now.phase) {
                    if operation.action == Action::Replay {
                        self.replay(at, usize::from(operation.stream) % STREAMS, now.time, sink);
                    }
                    self.withdraw(at);
                }
            }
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
        if withdrawn.stall != Cycles::ZERO {
            let stalled = withdrawn.time - withdrawn.stall;
            match self.gfx9.first_untyped(&self.instructions).and_then(|next| self.instructions.get_mut(next)) {
                Some(next) if next.stall == Cycles::ZERO => next.stall = next.time - stalled,
                None if self.gfx9.stalled == Cycles::ZERO => self.gfx9.stalled = stalled,
                _ => {}
            }
        }
    }

    /// Leaves the first `count` instructions of the window without an operation for good.
    pub(super) fn abandon_operations(&mut self, count: usize) {
        while let Some(at) = self.gfx9.first_untyped(&self.instructions).filter(|&at| at < count) {
            self.instructions.get_mut(at).into_iter().for_each(|it| it.stall = Cycles::ZERO);
            self.gfx9.untyped = self.gfx9.untyped.wrapping_sub(1);
        }
    }
}
