//! What RDNA's tokens mean.

use super::registers::{INITIATOR, Write};
use super::{Action, Connected, EventSink, Events, Operation, Wave};
use crate::sqtt::token::Token;
use crate::sqtt::token::rdna::{self, Format, Kind, PC_SLOT, Recent, SLOT, SLOT_SET, cluster, command, misc, register};
use crate::sqtt::{
    Category, Cause, Dispatch, DispatchFlags, Event, EventKind, Header, Occupancy, OtherSimd, Pc, Pipe, Place,
    Realtime, Record, ShaderData,
};
use crate::storage::Storage;
use crate::{Cycles, Generation};
use core::hint::select_unpredictable;
use zerocopy::FromZeros;

/// Something that a traced RDNA wave did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RdnaEvent<'a> {
    /// It started.
    Start(&'a Wave),
    /// It ended. The target of its last jump may still follow.
    End,
    /// It issued an instruction.
    Operation(Operation),
    /// It has an instruction ready, and cannot issue it.
    Ready,
    /// It finished an instruction that needs no unit, such as a wait.
    Immediate,
    /// Its oldest jump without a target went here.
    Pc(&'a Pc),
    /// It is asked to save its context.
    SaveRequest,
    /// Its context is saved.
    Save,
    /// Its context is restored. If the trace has not seen it before, it is this wave.
    Restore(&'a Wave),
}

#[derive(FromZeros)]
pub(super) struct State {
    /// What each code means in an instruction token, and the same bits in a vector token.
    operations: [[Operation; 2]; 256],
    /// Tokens were dropped, and the event that says so is still to be reported.
    owes_loss_event: bool,
    /// gfx12's last clock reading, held back in case the next one repeats it.
    reading: Realtime,
    recent: Recent,
    /// On gfx1250, the cluster of the waves that start next, and whether only one more does.
    cluster: u8,
    is_cluster_ending: bool,
}

impl State {
    pub fn reset(&mut self, header: &Header) {
        self.operations = Operation::table(header).map(|operation| [operation, Operation::VECTOR]);
        (self.owes_loss_event, self.reading) = (false, Realtime::new_zeroed());
        (self.recent, self.cluster, self.is_cluster_ending) = Default::default();
    }

    /// The slot and the operation of a vector or an instruction token.
    #[inline(always)]
    fn operation<const GENERATION: usize>(&mut self, bits: u64) -> (usize, Operation) {
        let (format, is_vector) = (Format::of(Generation::ALL[GENERATION]), rdna::is_vector(bits));
        let (code, slot) = (format.operation.byte(bits), format.slot.byte(bits));
        let operation = self.operations[usize::from(code)][usize::from(is_vector)];
        if Generation::ALL[GENERATION] != Generation::Gfx1250 {
            return (select_unpredictable(is_vector, SLOT.get(bits), format.slot.get(bits)) as usize, operation);
        }
        if is_vector {
            let slot = self.recent.slot(rdna::VECTOR_CODE.byte(bits));
            self.recent.note(slot);
            return (slot.into(), operation);
        }
        self.recent.note_operation(slot, code);
        // The codes of block stores, which count their cycles, go on past one byte.
        let cycles = (format.operation.get(bits) as u16).wrapping_sub(221);
        let store = Operation { category: Category::Vmem, action: Action::Issue, cycles };
        (slot.into(), if format.operation.get(bits) > 255 { store } else { operation })
    }

    /// The cluster of a wave that starts now.
    fn take_cluster(&mut self) -> u8 {
        if core::mem::take(&mut self.is_cluster_ending) { core::mem::take(&mut self.cluster) } else { self.cluster }
    }
}

fn place(fields: &rdna::Place, bits: u64) -> Place {
    let cu = fields.array.byte(bits) << 7 | fields.wgp.byte(bits);
    Place { cu, simd: fields.simd.byte(bits), slot: fields.slot.byte(bits) }
}

fn write(bits: u64) -> Write {
    let pipe = Pipe { engine: register::ENGINE.byte(bits), pipe: register::PIPE.byte(bits) };
    Write { pipe, address: register::ADDRESS.get(bits) as u16, data: register::DATA.get(bits) as u32 }
}

/// The write in a token, if it may be to a register other than the compute ones. gfx10 does not tell them apart.
#[inline(always)]
pub(super) fn user_write(generation: Generation, bits: u64) -> Option<Write> {
    let is_register = Format::of(generation).kind(bits) == Kind::Register;
    (is_register && (generation == Generation::Gfx10 || !register::IS_COMPUTE.is_set(bits))).then(|| write(bits))
}

fn command_pipe(bits: u64) -> Pipe {
    Pipe { engine: command::ENGINE.byte(bits), pipe: command::PIPE.byte(bits) }
}

/// The write in a register's token, if it is to a compute register.
pub(super) fn compute_write(bits: u64) -> Option<Write> {
    register::IS_COMPUTE.is_set(bits).then(|| write(bits))
}

/// The token of a write, which has eight bytes.
pub(super) fn token_of(generation: Generation, Write { pipe, address, data }: Write, is_compute: bool) -> u64 {
    use register::*;
    let prefix = Format::of(generation).find(Kind::Register).map_or(0, |layout| layout.prefix.into());
    let pipe = PIPE.put(pipe.pipe.into()) | ENGINE.put(pipe.engine.into());
    prefix | pipe | IS_COMPUTE.put(is_compute.into()) | ADDRESS.put(address.into()) | DATA.put(data.into())
}

/// The pipe of an initiator's token, if it launches a kernel.
pub(super) fn dispatching_pipe(bits: u64) -> Option<Pipe> {
    (command::INITIATES.get(bits) == command::DISPATCH).then(|| command_pipe(bits))
}

pub(super) fn command_event(token: &Token) -> Option<Record> {
    let kind = match command::EVENT.get(token.bits) {
        0x07 => EventKind::PartialFlush,
        0x04 | 0x06 | 0x14 | 0x16 => EventKind::CacheFlush,
        0x28 => EventKind::Timestamp,
        0x36 => EventKind::TraceFlush,
        _ => return None,
    };
    let (pipe, bottom_of_pipe) = (command_pipe(token.bits).first_two(), command::BOTTOM_OF_PIPE.is_set(token.bits));
    Some(Record::Event(Event { pipe, per_pipe: true, bottom_of_pipe, ..Event::at(token, kind) }))
}

impl<S: Storage, K: EventSink> Connected<'_, S, K> {
    /// `GENERATION` is a position in [`Generation::ALL`]. As a constant, it makes every field's position one too.
    #[inline(never)]
    pub(super) fn rdna_tokens<const GENERATION: usize>(&mut self, mut tokens: &[Token]) {
        let format = Format::of(Generation::ALL[GENERATION]);
        while let [token, rest @ ..] = tokens {
            let (time, bits) = (token.time, token.bits);
            // Vector and other instructions come in no predictable order, so they share a path.
            if rdna::is_vector_or_instruction(bits) {
                let (slot, operation) = self.events.rdna.operation::<GENERATION>(bits);
                if operation.action == Action::OtherSimd {
                    let Operation { category, cycles, .. } = operation;
                    self.sink.record(Record::OtherSimd(OtherSimd {
                        time,
                        cu: self.events.header.cu,
                        category,
                        cycles,
                    }));
                } else {
                    self.sink.rdna(slot, time, RdnaEvent::Operation(operation));
                }
            } else if rdna::is_ready(bits) {
                self.each_slot(SLOT_SET.get(bits), time, RdnaEvent::Ready);
            } else if rdna::is_immediate(bits) {
                self.sink.rdna(format.immediate.get(bits) as usize, time, RdnaEvent::Immediate);
            } else {
                tokens = self.rdna_others::<GENERATION>(tokens);
                continue;
            }
            tokens = rest;
        }
    }

    /// Takes a token and those after it, up to the next of the four commonest kinds. Returns the rest.
    #[inline(never)]
    fn rdna_others<'t, const GENERATION: usize>(&mut self, mut tokens: &'t [Token]) -> &'t [Token] {
        let format = Format::of(Generation::ALL[GENERATION]);
        while let [token, rest @ ..] = tokens {
            let bits = token.bits;
            match format.kind(bits) {
                Kind::Misc if format.misc_flags(bits) == 0 && Generation::ALL[GENERATION] != Generation::Gfx1250 => {}
                Kind::Immediates => self.each_slot(SLOT_SET.get(bits), token.time, RdnaEvent::Immediate),
                Kind::WaveEnd => self.rdna_end(token, place(&format.end, bits)),
                kind @ (Kind::WaveStart | Kind::LongWaveStart) => self.rdna_start::<GENERATION>(kind, token),
                Kind::Timestamp => self.timestamp::<GENERATION>(token),
                Kind::Pc => {
                    let pc = self.locate(token, format.pc.get(bits) << 2);
                    self.sink.rdna(PC_SLOT.get(bits) as usize, token.time, RdnaEvent::Pc(&pc));
                }
                Kind::Register => {
                    compute_write(bits).into_iter().for_each(|write| self.compute(token, write));
                    user_write(Generation::ALL[GENERATION], bits)
                        .into_iter()
                        .for_each(|write| self.register(token, write));
                }
                Kind::WaveAlloc
                | Kind::Utilisation
                | Kind::SyncEvent
                | Kind::LaneCount
                | Kind::LongTime
                | Kind::LdsSplit
                | Kind::AluExecuted
                | Kind::MemoryExecuted => self.report_loss_event(token),
                kind => self.rdna_rare(format, kind, token),
            }
            tokens = rest;
            if rest.first().is_some_and(|next| rdna::is_common(next.bits)) {
                break;
            }
        }
        tokens
    }

    #[inline(always)]
    fn each_slot(&mut self, mut slots: u64, time: Cycles, event: RdnaEvent) {
        while slots != 0 {
            self.sink.rdna(slots.trailing_zeros() as usize, time, event);
            slots &= slots.wrapping_sub(1);
        }
    }

    #[inline(never)]
    fn rdna_rare(&mut self, format: &Format, kind: Kind, token: &Token) {
        let bits = token.bits;
        match kind {
            Kind::ShaderData | Kind::ShortShaderData => self.shader_data(&format.data, kind, token),
            Kind::Misc => self.rdna_misc(format, token),
            Kind::Initiator => dispatching_pipe(bits).into_iter().for_each(|pipe| self.dispatch(token, pipe)),
            Kind::Event => command_event(token).into_iter().for_each(|event| self.sink.record(event)),
            Kind::Header if Header::parse(bits) != Ok(self.events.header) => {
                self.sink.record(token.loss(Cause::BadToken))
            }
            Kind::Invalid => self.sink.record(token.loss(Cause::BadToken)),
            _ => {}
        }
    }

    #[inline(always)]
    fn compute(&mut self, token: &Token, write: Write) {
        let Events { header, registers, .. } = &mut *self.events;
        registers.write(write);
        if header.generation == Generation::Gfx10 && write.address == INITIATOR && write.data & 1 != 0 {
            let launch = registers.dispatch(header, token, write.pipe, self.loads);
            self.sink.record(Record::Dispatch(Dispatch { flags: launch.flags | DispatchFlags::IS_INFERRED, ..launch }));
        }
    }

    /// AMD's decoder dates a loss's event by the next token that it makes no other record of.
    fn report_loss_event(&mut self, token: &Token) {
        if core::mem::take(&mut self.events.rdna.owes_loss_event) {
            self.event(token, EventKind::PacketLoss);
        }
    }

    fn traced_slot(&self, place: Place) -> Option<usize> {
        (place.cu == self.events.header.cu && place.simd == self.events.header.simd).then_some(place.slot.into())
    }

    #[inline(always)]
    fn rdna_start<const GENERATION: usize>(&mut self, kind: Kind, token: &Token) {
        let fields = &Format::of(Generation::ALL[GENERATION]).start;
        let (time, bits) = (token.time, token.bits);
        let place = place(&fields.place, bits);
        let pipe = Pipe { engine: fields.engine.byte(bits), pipe: fields.pipe.byte(bits) };
        let has_workgroup =
            kind == Kind::LongWaveStart && fields.workgroup.width > 0 && !fields.is_allocation.is_set(bits);
        let workgroup = has_workgroup.then(|| fields.workgroup.byte(bits));
        let start = Occupancy { time, place, is_start: true, entry: Pc::NONE, pipe, workgroup, cluster: 0 };
        let wave = |entry| Wave::new(place.slot.into(), place, time, entry, pipe, workgroup.unwrap_or(0));
        let (traced, residents) = (self.traced_slot(place), &mut self.events.residents);
        match fields.count.byte(bits) {
            66 | 67 | 70 | 71 => {
                traced.into_iter().for_each(|slot| self.sink.rdna(slot, time, RdnaEvent::Save));
                // The slot stays taken until the end token of the wave that does the saving.
                if let Some(entry) = residents.running.get(place) {
                    residents.saved.replace(place, Some(entry));
                    self.sink.record(Record::Occupancy(Occupancy { is_start: false, entry, ..start }));
                }
            }
            68 | 69 | 72..=75 => {
                traced.into_iter().for_each(|slot| self.sink.rdna(slot, time, RdnaEvent::Restore(&wave(Pc::NONE))));
                let entry = residents.saved.replace(place, None).unwrap_or(Pc::NONE);
                residents.running.replace(place, Some(entry));
                self.sink.record(Record::Occupancy(Occupancy { entry, ..start }));
            }
            76..90 => {}
            _ => {
                let entry = self.entry(token, pipe);
                if self.events.residents.running.replace(place, Some(entry)).is_some()
                    && self.events.rdna.owes_loss_event
                {
                    self.sink.record(Record::Occupancy(Occupancy { time: time - 1, place, ..Occupancy::default() }));
                }
                let cluster = if Generation::ALL[GENERATION] == Generation::Gfx1250 {
                    self.events.rdna.take_cluster()
                } else {
                    0
                };
                self.sink.record(Record::Occupancy(Occupancy { entry, cluster, ..start }));
                traced
                    .into_iter()
                    .for_each(|slot| self.sink.rdna(slot, time, RdnaEvent::Start(&Wave { cluster, ..wave(entry) })));
            }
        }
    }

    #[inline(always)]
    fn rdna_end(&mut self, token: &Token, place: Place) {
        if let Some(slot) = self.traced_slot(place) {
            self.sink.rdna(slot, token.time, RdnaEvent::End);
        }
        let end = Occupancy { place, ..Occupancy::default() };
        let entry = self.events.residents.running.replace(place, None).unwrap_or_else(|| {
            self.sink.record(Record::Occupancy(Occupancy { is_start: true, ..end }));
            Pc::NONE
        });
        self.sink.record(Record::Occupancy(Occupancy { time: token.time, entry, ..end }));
    }

    fn shader_data(&mut self, fields: &rdna::Data, kind: Kind, token: &Token) {
        let (bits, is_immediate) = (token.bits, kind == Kind::ShortShaderData);
        if !fields.is_other.is_set(bits) {
            self.sink.record(Record::ShaderData(ShaderData {
                time: token.time,
                place: place(&fields.place, bits),
                value: fields.value[usize::from(is_immediate)].get(bits) as u32,
                is_immediate,
                is_privileged: fields.privilege[usize::from(is_immediate)].is_set(bits),
            }));
        }
    }

    #[inline]
    fn timestamp<const GENERATION: usize>(&mut self, token: &Token) {
        let format = Format::of(Generation::ALL[GENERATION]);
        let code = format.timestamp.code.byte(token.bits);
        let new = Realtime { time: token.time, ticks: format.timestamp.value.get(token.bits) };
        if Some(code) == format.timestamp.is_delta_after_loss {
            self.events.rdna.owes_loss_event = true;
            self.dropped(token);
        } else if code == format.timestamp.is_realtime && new.ticks != 0 {
            let held = &mut self.events.rdna.reading;
            // gfx12 sometimes reads the clock twice at one moment. Such readings are averaged.
            let repeats = held.ticks >= new.ticks || held.time >= new.time;
            if held.ticks != 0 && repeats && Generation::ALL[GENERATION] >= Generation::Gfx12 {
                *held =
                    Realtime { time: Cycles(held.time.0.midpoint(new.time.0)), ticks: held.ticks.midpoint(new.ticks) };
            } else {
                self.rdna_finish();
                self.events.rdna.reading = new;
            }
        }
    }

    /// Delivers the clock reading that is held back.
    pub(super) fn rdna_finish(&mut self) {
        if self.events.rdna.reading.ticks != 0 {
            self.sink.record(Record::Realtime(self.events.rdna.reading));
        }
    }

    fn rdna_misc(&mut self, format: &Format, token: &Token) {
        let (is_first, is_last) = (cluster::IS_FIRST.is_set(token.bits), cluster::IS_LAST.is_set(token.bits));
        if self.events.header.generation == Generation::Gfx1250 && (is_first || is_last) {
            (self.events.rdna.cluster, self.events.rdna.is_cluster_ending) = (cluster::ID.byte(token.bits), is_last);
        }
        let is_gfx10 = self.events.header.generation == Generation::Gfx10;
        let kinds = [
            (misc::LOSS_OR_SAMPLE, if is_gfx10 { EventKind::PacketLoss } else { EventKind::MonitorSample }),
            (misc::SAVE_CONTEXT, EventKind::SaveContext),
            (misc::TRACE_STALL_BEGIN, EventKind::TraceStallBegin),
            (misc::TRACE_STALL_END, EventKind::TraceStallEnd),
            (misc::POWER_STALL_BEGIN, EventKind::PowerStallBegin),
            (misc::POWER_STALL_END, EventKind::PowerStallEnd),
            (misc::RINSE, EventKind::CacheRinse),
        ];
        for (_, kind) in kinds.into_iter().filter(|(flag, _)| flag.is_set(format.misc_flags(token.bits))) {
            self.event(token, kind);
            match kind {
                EventKind::PacketLoss => self.dropped(token),
                EventKind::SaveContext => self.each_slot((1 << rdna::SLOTS) - 1, token.time, RdnaEvent::SaveRequest),
                _ => {}
            }
        }
    }
}
