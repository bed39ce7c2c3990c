//! What gfx9's tokens mean.

use super::clock::{self, Clock};
use super::markers::Trust;
use super::registers::{self, Write};
use super::{Connected, EventSink, Gfx9Operation, Wave};
use crate::Cycles;
use crate::sqtt::token::Token;
use crate::sqtt::token::gfx9::{Kind, SLOTS, TICK, counters, instruction, issue, misc, register, wave};
use crate::sqtt::{Cause, Counters, Event, EventKind, Occupancy, Pc, Pipe, Place, Record, ShaderData};
use crate::storage::Storage;
use zerocopy::FromZeros;

/// Something that a traced gfx9 wave did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gfx9Event<'a> {
    /// It started.
    Start(&'a Wave),
    /// It ended.
    End,
    /// It issued an instruction, whose operation comes later.
    Issue,
    /// It could not issue an instruction.
    Stall,
    /// Its oldest instruction without an operation has this one.
    Operation(Gfx9Operation),
    /// It finished an instruction that needs no unit, such as a wait.
    Immediate,
    /// Its oldest jump without a target went here.
    Pc(&'a Pc),
    /// It is asked to save its context.
    SaveRequest,
    /// It was started again, to save or to restore its context.
    Restart,
}

#[derive(FromZeros)]
pub(super) struct State {
    clock: Clock,
    /// The last reading of each bank of counters on each CU.
    readings: [[Cycles; 4]; 16],
}

const PARTIAL_FLUSH: u32 = 7;

#[inline(always)]
fn slot(simd: usize, slot: usize) -> Option<usize> {
    (slot < SLOTS.into()).then_some(simd.wrapping_mul(SLOTS.into()).wrapping_add(slot))
}

#[inline(always)]
fn instruction_slot(bits: u64) -> Option<usize> {
    slot(instruction::SIMD.get(bits) as usize, instruction::SLOT.get(bits) as usize)
}

fn place(bits: u64) -> Place {
    Place { cu: wave::CU.byte(bits), simd: wave::SIMD.byte(bits), slot: wave::SLOT.byte(bits) }
}

fn register_pipe(bits: u64) -> Pipe {
    Pipe { engine: !register::ENGINE.byte(bits) & 1, pipe: register::PIPE.byte(bits) }
}

/// The write in a token, if it is to a register other than the compute ones.
pub(super) fn user_write(bits: u64) -> Option<Write> {
    (Kind::of(bits) == Kind::Register && register::IS_WRITE.is_set(bits)).then(|| Write {
        pipe: register_pipe(bits),
        address: register::ADDRESS.get(bits) as u16,
        data: register::DATA.get(bits) as u32,
    })
}

/// What the token of a compute register means.
pub(super) enum Compute {
    Dispatch(Pipe),
    Flush(Event),
    Write(Write),
}

pub(super) fn compute(token: &Token) -> Compute {
    let bits = token.bits;
    let (pipe, address) = (register_pipe(bits), register::COMPUTE_ADDRESS.get(bits) as u16);
    match (address, register::COMPUTE_DATA.get(bits) as u32) {
        (registers::INITIATOR, data) if data & 1 != 0 => Compute::Dispatch(pipe),
        (registers::NOWHERE, PARTIAL_FLUSH) => {
            Compute::Flush(Event { pipe, ..Event::at(token, EventKind::PartialFlush) })
        }
        (_, data) => Compute::Write(Write { pipe, address, data }),
    }
}

/// The token of a write to a compute or a user-data register, and its size in bytes.
pub(super) fn token_of(Write { pipe, address, data }: Write, is_compute: bool) -> (u64, usize) {
    use register::*;
    let (address, data) = (address.into(), data.into());
    let (kind, fields) = match is_compute {
        true => (Kind::ComputeRegister, COMPUTE_ADDRESS.put(address) | COMPUTE_DATA.put(data)),
        false => (Kind::Register, IS_WRITE.put(1) | GROUP.put(USER_DATA) | ADDRESS.put(address) | DATA.put(data)),
    };
    (kind as u64 | PIPE.put(pipe.pipe.into()) | ENGINE.put((!pipe.engine & 1).into()) | fields, kind.size())
}

impl<S: Storage, K: EventSink> Connected<'_, S, K> {
    #[inline(never)]
    pub(super) fn gfx9_tokens(&mut self, tokens: &[Token]) {
        for token in tokens {
            let bits = token.bits;
            // Two plain branches: a third would become a jump table, whose wrong guesses cost more.
            if Kind::of(bits) == Kind::Issue {
                self.issue(token);
            } else if Kind::of(bits) == Kind::Instruction
                && let Some(slot) = instruction_slot(bits)
            {
                self.sink.gfx9(slot, token.time, Gfx9Event::Operation(Gfx9Operation::of(instruction::TYPE.get(bits))));
            } else {
                self.gfx9_other(token);
            }
        }
    }

    #[inline(never)]
    fn gfx9_other(&mut self, token: &Token) {
        let (bits, kind) = (token.bits, Kind::of(token.bits));
        if kind == Kind::Counters {
            self.counters(token);
        } else if kind == Kind::ShaderData && wave::SLOT.byte(bits) < SLOTS {
            let value = wave::DATA.get(bits) as u32;
            let data =
                ShaderData { time: token.time, place: place(bits), value, is_immediate: false, is_privileged: false };
            self.sink.record(Record::ShaderData(data));
        } else if self.gfx9_rare(token).is_none() {
            self.sink.record(token.loss(Cause::BadToken));
        }
    }

    #[inline(always)]
    fn issue(&mut self, token: &Token) {
        let first = usize::from(issue::SIMD.byte(token.bits).wrapping_mul(SLOTS));
        let mut statuses = issue::SLOTS.get(token.bits);
        while statuses != 0 {
            let lowest = statuses.trailing_zeros();
            let slot = first.wrapping_add(lowest as usize / 2);
            // Only an instruction's status has its upper bit alone.
            if lowest % 2 == 1 {
                self.sink.gfx9(slot, token.time, Gfx9Event::Issue);
            } else if statuses.wrapping_shr(lowest) & 3 == issue::STALL {
                self.sink.gfx9(slot, token.time, Gfx9Event::Stall);
            } else {
                self.sink.gfx9(slot, token.time, Gfx9Event::Immediate);
                statuses &= statuses.wrapping_sub(1);
            }
            statuses &= statuses.wrapping_sub(1);
        }
    }

    /// Returns `None` for a token that names a slot which does not exist.
    #[inline(never)]
    fn gfx9_rare(&mut self, token: &Token) -> Option<()> {
        let bits = token.bits;
        let place = place(bits);
        match Kind::of(bits) {
            Kind::WaveStart => self.gfx9_start(token, place, slot(place.simd.into(), place.slot.into())?),
            Kind::WaveEnd => self.gfx9_end(token, place, slot(place.simd.into(), place.slot.into())?),
            Kind::Instruction | Kind::ShaderData => return None,
            Kind::Pc => {
                let slot = instruction_slot(bits)?;
                let pc = self.locate(token, instruction::PC.get(bits) << 2);
                self.sink.gfx9(slot, token.time, Gfx9Event::Pc(&pc));
            }
            Kind::Misc => self.gfx9_misc(token),
            Kind::Register => user_write(bits).into_iter().for_each(|write| self.gfx9_register(token, write)),
            Kind::ComputeRegister | Kind::PrivateComputeRegister => self.compute_register(token),
            _ => {}
        }
        Some(())
    }

    fn is_traced(&self, token: &Token, place: Place) -> bool {
        place.cu == self.events.header.cu && !wave::ARRAY.is_set(token.bits)
    }

    fn gfx9_start(&mut self, token: &Token, place: Place, slot: usize) {
        let (time, bits) = (token.time, token.bits);
        let pipe = Pipe { engine: wave::ENGINE.byte(bits), pipe: wave::PIPE.byte(bits) };
        let (entry, count) = (self.entry(token, pipe), wave::COUNT.byte(bits));
        if self.is_traced(token, place) {
            if count > 64 {
                return self.sink.gfx9(slot, time, Gfx9Event::Restart);
            }
            self.sink.gfx9(slot, time, Gfx9Event::Start(&Wave::new(slot, place, time, entry, pipe, count)));
        }
        if self.events.residents.running.replace(place, Some(entry)).is_none() {
            let workgroup = Some(wave::WORKGROUP.byte(bits));
            self.sink.record(Record::Occupancy(Occupancy {
                time,
                place,
                is_start: true,
                entry,
                pipe,
                workgroup,
                cluster: 0,
            }));
        }
    }

    fn gfx9_end(&mut self, token: &Token, place: Place, slot: usize) {
        if self.is_traced(token, place) {
            if !self.sink.is_running(slot) {
                return;
            }
            self.sink.gfx9(slot, token.time, Gfx9Event::End);
        }
        let end = Occupancy { place, workgroup: Some(0), ..Occupancy::default() };
        if let Some(entry) = self.events.residents.running.replace(place, None) {
            self.sink.record(Record::Occupancy(Occupancy { time: token.time, entry, ..end }));
        } else if !self.events.has_dropped {
            self.sink.record(Record::Occupancy(Occupancy { is_start: true, ..end }));
            self.sink.record(Record::Occupancy(end));
        }
    }

    fn gfx9_misc(&mut self, token: &Token) {
        match misc::TYPE.get(token.bits) {
            misc::PACKET_LOST => {
                self.event(token, EventKind::PacketLoss);
                self.dropped(token);
            }
            misc::SAVE_CONTEXT => {
                self.event(token, EventKind::SaveContext);
                (0..super::SLOTS).for_each(|slot| self.sink.gfx9(slot, token.time, Gfx9Event::SaveRequest));
            }
            misc::STALL_BEGIN => self.event(token, EventKind::TraceStallBegin),
            misc::STALL_END => self.event(token, EventKind::TraceStallEnd),
            _ => {}
        }
    }

    fn gfx9_register(&mut self, token: &Token, write: Write) {
        let before = self.events.markers.trust;
        if write.address == clock::REGISTER {
            return self.events.gfx9.clock.write(token.time, write.data, before, self.sink);
        }
        self.register(token, write);
        match (before, self.events.markers.trust) {
            (Trust::Unknown, Trust::Inferred) => self.events.gfx9.clock.confirm(self.sink),
            (Trust::Unknown, Trust::Enabled) => self.events.gfx9.clock.zero(),
            _ => {}
        }
    }

    fn compute_register(&mut self, token: &Token) {
        match compute(token) {
            Compute::Dispatch(pipe) => self.dispatch(token, pipe),
            Compute::Flush(event) => self.sink.record(Record::Event(event)),
            Compute::Write(write) => self.events.registers.write(write),
        }
    }

    fn counters(&mut self, token: &Token) {
        let bits = token.bits;
        if counters::ARRAY.is_set(bits) {
            return;
        }
        // The CUs are read at once, and report one after another.
        let (cu, bank) = (counters::CU.byte(bits), counters::BANK.byte(bits));
        let time = token.time - i64::from(cu).wrapping_mul(TICK);
        // A reading of all zeros makes no token. One is filled in after each gap, so that plots fall to zero.
        if let Some(interval) = self.events.markers.counter_interval() {
            let last =
                core::mem::replace(&mut self.events.gfx9.readings[usize::from(cu) % 16][usize::from(bank) % 4], time);
            if last > Cycles::ZERO && time > last + interval {
                self.sink.record(Record::Counters(Counters { time, cu, bank, values: [0; 4] }));
            }
        }
        let values = counters::VALUES.map(|field| field.get(bits) as u16);
        self.sink.record(Record::Counters(Counters { time, cu, bank, values }));
    }

    pub(super) fn gfx9_finish(&mut self) {
        let Some(interval) = self.events.markers.counter_interval() else { return };
        for (cu, banks) in (0..16).zip(&self.events.gfx9.readings) {
            for (bank, &last) in (0..4).zip(banks).filter(|(_, last)| **last != Cycles::ZERO) {
                self.sink.record(Record::Counters(Counters { time: last + interval, cu, bank, values: [0; 4] }));
            }
        }
    }
}
