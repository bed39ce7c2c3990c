//! gfx9's wave model. An issue token gives an instruction's start; a later token gives its operation and its length.

use super::track::{CAPACITY, Status, Track};
use super::{Amendment, Category, Instruction, State, Wave, WaveSink};
use crate::Cycles;
use crate::sqtt::event::{Action, Gfx9Event, Gfx9Operation};
use crate::sqtt::token::gfx9::{SLOTS, TICK};
use crate::sqtt::{Header, Pc, Pipe, Place};
use core::hint::select_unpredictable;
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
    /// When the wave last failed to issue, if no instruction has issued since. Otherwise it is zero.
    stalled: Cycles,
    /// A queue of the instructions that have no operation yet, by the low byte of their index. Until they get one,
    /// their `stall` is the time since the stall token before them.
    head: u8,
    tail: u8,
    untyped: [u8; CAPACITY],
    /// For each stream, one more than the index of its last instruction, or zero.
    last: [u64; STREAMS],
    /// Those of them that have left the window.
    released: [Instruction; STREAMS],
}

impl Pending {
    pub fn clear(&mut self) {
        (self.stalled, self.head, self.tail, self.last) = (Cycles::ZERO, 0, 0, [0; STREAMS]);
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
                self.complete(now, operation);
                return;
            }
            Gfx9Event::Attempt { issued } if self.is_running() => self.attempt(now.time, issued),
            Gfx9Event::Immediate if self.is_running() => self.finish_wait(now.time),
            Gfx9Event::Attempt { .. } | Gfx9Event::Immediate => return,
            // The arguments are built anew for the call, so that the paths above keep theirs in registers.
            Gfx9Event::Operation(operation) => self.gfx9_rare(Moment { ..now }, Gfx9Event::Operation(operation), sink),
            _ => self.gfx9_rare(now, event, sink),
        }
        self.make_room(sink);
    }

    /// Stalls come in no predictable order, so nothing here branches.
    #[inline(always)]
    fn attempt(&mut self, time: Cycles, issued: bool) {
        let (pending, index) = (&mut self.gfx9, self.released.wrapping_add(self.instructions.len() as u64));
        let stall = select_unpredictable(pending.stalled == Cycles::ZERO, Cycles::ZERO, time - pending.stalled);
        pending.stalled = select_unpredictable(issued, Cycles::ZERO, time);
        pending.untyped[usize::from(pending.tail) % CAPACITY] = index as u8;
        pending.tail = pending.tail.wrapping_add(issued.into());
        self.instructions.push_if(issued, Instruction::new(Category::Unfinished, time, 0, stall));
        self.timeline.change(select_unpredictable(issued, State::Executing, State::Stalled), time);
    }

    /// Gives the oldest untyped instruction its operation and its times, and returns its position.
    #[inline(always)]
    fn complete(&mut self, now: Moment, operation: Gfx9Operation) -> Option<usize> {
        let (at, previous_end) = self.take_untyped(now.phase)?;
        let late = now.phase.lateness(self.wave.place.simd, operation.delay);
        let instruction = self.instructions.at(at);
        let issued = instruction.time;
        let end = (now.time - late).max(issued) + TICK;
        let stalled = (issued - instruction.stall).max(previous_end);
        instruction.time = select_unpredictable(instruction.stall > Cycles::ZERO, stalled, issued);
        instruction.stall = (issued - instruction.time).max(Cycles::ZERO);
        instruction.duration = (end - instruction.time).max(TICK.into());
        instruction.category = operation.category;
        self.gfx9.last[usize::from(operation.stream) % STREAMS] = self.released.wrapping_add(at as u64).wrapping_add(1);
        Some(at)
    }

    /// The position of the oldest instruction that has no operation.
    #[inline(always)]
    pub(super) fn first_untyped(&self) -> Option<usize> {
        let index = self.gfx9.untyped[usize::from(self.gfx9.head) % CAPACITY];
        (self.gfx9.head != self.gfx9.tail).then_some(index.wrapping_sub(self.released as u8).into())
    }

    /// Takes the oldest untyped instruction off the queue, and ends the one before it where it starts.
    /// Returns its position, and that end.
    #[inline(always)]
    fn take_untyped(&mut self, phase: &mut Phase) -> Option<(usize, Cycles)> {
        let at = self.first_untyped()?;
        self.gfx9.head = self.gfx9.head.wrapping_add(1);
        let time = self.instructions.at(at).time;
        if let Some(before_last) = self.instructions.len().checked_sub(2)
            && time < self.instructions.at(before_last).end()
        {
            phase.0 = phase.0.wrapping_add(1);
        }
        let Some(previous) = at.checked_sub(1) else { return Some((at, Cycles::ZERO)) };
        let previous = self.instructions.at(previous);
        trim(previous, time);
        Some((at, previous.end()))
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
                if let Some(at) = self.complete(now, operation) {
                    self.expect_pc(self.released.wrapping_add(at as u64).wrapping_add(1), sink);
                }
            }
            Action::Trap => {
                if self.complete(now, operation).is_some() {
                    (self.status, self.wave.has_trapped) = (Status::Returning, true);
                    // An address that was meant for the next instruction is not the trap's.
                    let count = self.count();
                    let displaced = self.anchors.iter_mut().filter(|anchor| anchor.index.wrapping_add(1) == count);
                    displaced.for_each(|anchor| anchor.index = count);
                }
            }
            _ => {
                if let Some((at, _)) = self.take_untyped(now.phase) {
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
        self.gfx9.untyped.iter_mut().for_each(|later| *later = later.wrapping_sub(1));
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
            self.gfx9.head = self.gfx9.head.wrapping_add(1);
        }
    }
}
