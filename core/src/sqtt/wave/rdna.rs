//! RDNA's wave model. One token gives an instruction's issue time and length; a ready token before it gives its stall.

use super::rewind::Rewinds;
use super::track::{CAPACITY, Status, Track};
use super::{Category, Instruction, State, Wave, WaveSink};
use crate::sqtt::Header;
use crate::sqtt::event::{Action, Operation, RdnaEvent};
use crate::{Cycles, Generation};

impl Track {
    #[inline(always)]
    pub(super) fn rdna(&mut self, header: &Header, time: Cycles, event: RdnaEvent, sink: &mut impl WaveSink) {
        match event {
            RdnaEvent::Operation(Operation { action: Action::Issue, category, cycles })
                if self.instructions.len() < self.plain_until =>
            {
                self.timeline.reach(time);
                return self.instructions.push_if(true, Instruction::new(category, time, i64::from(cycles), 0));
            }
            RdnaEvent::Operation(operation) if self.is_steady && operation.action == Action::Issue => {
                self.issue(time, operation);
                self.plain_until = CAPACITY - 1;
            }
            RdnaEvent::Immediate if self.is_steady => {
                self.immediate(time);
                self.plain_until = CAPACITY - 1;
            }
            RdnaEvent::Ready if self.is_steady => {
                self.timeline.change(State::Stalled, time);
                self.plain_until = 0;
            }
            RdnaEvent::Pc(pc) if self.is_steady => self.take_pc(*pc, sink),
            RdnaEvent::Operation(operation) => self.unsteady_operation(header, time, operation, sink),
            _ => self.rdna_unsteady(header, time, event, sink),
        }
        self.make_room(sink);
    }

    #[inline(always)]
    fn issue(&mut self, time: Cycles, operation: Operation) {
        let start = if self.timeline.state == State::Stalled { self.timeline.seen.min(time) } else { time };
        self.timeline.change(State::Executing, time);
        let (stall, cycles) = (time - start, i64::from(operation.cycles));
        self.instructions.push_if(true, Instruction::new(operation.category, start, stall + cycles, stall));
    }

    /// Its token marks the end, so it is taken to have waited since the instruction before it.
    #[inline(always)]
    fn immediate(&mut self, time: Cycles) {
        let start = self.instructions.last().map_or(time, |last| last.end().min(time));
        self.instructions.push(Instruction::new(Category::Immediate, start, time - start + 1, time - start));
        self.timeline.wait(start, time + 1);
    }

    /// A call of its own lets the caller keep the operation in a register.
    #[inline(never)]
    fn unsteady_operation(&mut self, header: &Header, time: Cycles, operation: Operation, sink: &mut impl WaveSink) {
        if !(self.is_steady && operation.action == Action::Jump) {
            return self.rdna_unsteady(header, time, RdnaEvent::Operation(operation), sink);
        }
        self.issue(time, operation);
        self.expect_pc(self.count(), sink);
        (self.wave.end, self.plain_until) = (time, CAPACITY - 1);
    }

    #[inline(never)]
    fn rdna_unsteady(&mut self, header: &Header, time: Cycles, event: RdnaEvent, sink: &mut impl WaveSink) {
        match event {
            RdnaEvent::Start(wave) => self.rdna_begin(header, wave, sink),
            RdnaEvent::Restore(wave) => {
                if self.status == Status::Vacant || self.wave.is_complete {
                    self.rdna_begin(header, wave, sink);
                }
                self.absence().map(|absence| absence.extend_to(time + 1));
                self.switch_context();
            }
            _ if self.status == Status::Vacant => return,
            RdnaEvent::End => self.end(time),
            RdnaEvent::Operation(Operation { action: Action::Rewind, .. }) => self.rewind(sink),
            RdnaEvent::Operation(Operation { action: Action::Scale, .. }) => self.rewinds.has_scale = true,
            RdnaEvent::Operation(operation) => {
                self.leave_barrier(time);
                let (time, operation) = self.rewinds.scale(time, operation);
                self.operate(header, time, operation, sink);
            }
            RdnaEvent::Ready if self.rewinds.hides_stall(time) => {}
            RdnaEvent::Ready => {
                self.leave_barrier(time - 1);
                self.timeline.change(State::Stalled, time);
            }
            RdnaEvent::Immediate => {
                self.leave_barrier(time);
                if self.is_running() {
                    self.immediate(time);
                }
            }
            RdnaEvent::Pc(pc) => {
                self.leave_barrier(time);
                self.take_pc(*pc, sink);
            }
            RdnaEvent::SaveRequest => self.status = Status::Away,
            RdnaEvent::Save => {
                self.instructions.push(Instruction::new(Category::Context, time, 1, 0));
                self.switch_context();
            }
        }
        self.plain_until = 0;
        self.is_steady =
            self.is_running() && !self.is_at_barrier && !self.wave.is_complete && self.rewinds.is_steady(time);
    }

    fn rdna_begin(&mut self, header: &Header, wave: &Wave, sink: &mut impl WaveSink) {
        self.begin(wave, sink);
        self.rewinds = Rewinds::new(header.generation);
    }

    fn switch_context(&mut self) {
        self.status = Status::Away;
        self.wave.contexts = self.wave.contexts.wrapping_add(1);
    }

    fn operate(&mut self, header: &Header, time: Cycles, operation: Operation, sink: &mut impl WaveSink) {
        match operation.action {
            Action::Return => {
                self.absence().map(|absence| absence.extend_to(time + 1));
                return self.resume(sink);
            }
            Action::Trap => {
                self.status = Status::Away;
                return self.instructions.push(Instruction::new(Category::Context, time, 1, 0));
            }
            _ if !self.is_running() => return,
            Action::Issue | Action::Jump => {
                if self.timeline.state == State::Stalled && self.timeline.seen < time {
                    self.rewinds.reissue(time);
                }
                self.issue(time, operation);
                if operation.action == Action::Jump {
                    self.expect_pc(self.count(), sink);
                }
            }
            Action::Barrier => {
                self.immediate(time);
                self.is_at_barrier = header.generation < Generation::Gfx12;
            }
            Action::OtherSimd | Action::Replay | Action::Ignore | Action::Rewind | Action::Scale => {}
        }
        self.wave.end = time;
    }

    /// Before gfx12 a barrier's token marks the arrival, and only the wave's next event shows the release.
    fn leave_barrier(&mut self, time: Cycles) {
        if core::mem::take(&mut self.is_at_barrier)
            && let Some(barrier) = self.instructions.last_mut().filter(|last| last.category == Category::Immediate)
        {
            let arrived = barrier.end();
            barrier.duration = (time - barrier.time).max(Cycles::ZERO);
            barrier.category = Category::Message;
            self.timeline.wait(arrived, time + 1);
        }
    }

    fn end(&mut self, time: Cycles) {
        self.timeline.change(State::Empty, time);
        (self.wave.end, self.wave.is_complete) = (time, true);
        // `s_endpgm` has no token of its own.
        if let Some(start) = self.instructions.last().map(Instruction::end).filter(|&start| start < time)
            && self.is_running()
        {
            self.instructions.push(Instruction::new(Category::Message, start, time - start, 0));
        }
    }
}
