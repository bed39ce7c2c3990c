//! The second layer: tokens become [`Record`]s, and events of the traced waves.

pub(crate) mod clock;
mod gfx9;
mod loads;
pub(crate) mod markers;
mod occupancy;
mod operations;
mod outline;
mod rdna;
pub(super) mod registers;
mod rescan;

pub use gfx9::Gfx9Event;
pub use loads::{Loads, MAX_CODE_OBJECTS};
pub use operations::{Action, Gfx9Operation, Operation};
pub use outline::Outline;
pub use rdna::RdnaEvent;
pub use rescan::Trace;

use super::token::{Token, TokenSink};
use super::{Cause, Event, EventKind, Header, Pc, Pipe, Record, RecordSink, Wave};
use crate::storage::{Full, Storage};
use crate::{Cycles, Generation};
use markers::Marker;
use zerocopy::FromZeros;

/// The most waves that a trace follows at once. Sinks can keep their state for each wave in an array of this length.
pub const SLOTS: usize = 40;

/// Receives records, and what the traced waves do. `slot` is a [`Wave::index`].
pub trait EventSink: RecordSink {
    /// Takes an event of a gfx9 wave.
    fn gfx9(&mut self, slot: usize, time: Cycles, event: Gfx9Event);

    /// Takes an event of an RDNA wave.
    fn rdna(&mut self, slot: usize, time: Cycles, event: RdnaEvent);

    /// Whether a wave is running in this slot. gfx9 also sends end tokens for saved waves, which are not ends.
    fn is_running(&self, _slot: usize) -> bool {
        true
    }

    /// The trace has ended.
    fn finish(&mut self) {}
}

/// Follows the registers, markers, clocks and wave slots of a shader engine.
#[derive(FromZeros)]
pub struct Events {
    header: Header,
    has_dropped: bool,
    registers: registers::Registers,
    markers: markers::Markers,
    residents: occupancy::Residents,
    gfx9: gfx9::State,
    rdna: rdna::State,
}

impl Events {
    /// The token sink that feeds `sink`. Give `whole` if the trace can be read again, to look for late markers.
    pub fn connect<'a, S: Storage>(
        &'a mut self,
        loads: &'a mut Loads<S>,
        whole: Option<&'a dyn Trace>,
        sink: &'a mut impl EventSink,
    ) -> impl TokenSink {
        Connected { events: self, loads, whole, sink }
    }
}

struct Connected<'a, S: Storage, K> {
    events: &'a mut Events,
    loads: &'a mut Loads<S>,
    whole: Option<&'a dyn Trace>,
    sink: &'a mut K,
}

impl<S: Storage, K: EventSink> RecordSink for Connected<'_, S, K> {
    fn record(&mut self, record: Record) {
        if let Record::Header(header) = record {
            let events = &mut *self.events;
            events.header = header;
            events.has_dropped = false;
            events.registers.zero();
            events.markers.zero();
            events.residents.clear();
            match header.generation {
                Generation::Gfx9 => events.gfx9.zero(),
                _ => events.rdna.reset(&header),
            }
            self.loads.clear();
        }
        self.sink.record(record);
    }
}

impl<S: Storage, K: EventSink> TokenSink for Connected<'_, S, K> {
    fn tokens(&mut self, tokens: &[Token]) {
        match self.events.header.generation {
            Generation::Gfx9 => self.gfx9_tokens(tokens),
            Generation::Gfx10 => self.rdna_tokens::<1>(tokens),
            Generation::Gfx11 => self.rdna_tokens::<2>(tokens),
            Generation::Gfx12 => self.rdna_tokens::<3>(tokens),
            Generation::Gfx1250 => self.rdna_tokens::<4>(tokens),
        }
    }

    fn finish(&mut self) {
        match self.events.header.generation {
            Generation::Gfx9 => self.gfx9_finish(),
            _ => self.rdna_finish(),
        }
        if let Some(hertz) = self.events.markers.realtime_frequency() {
            self.sink.record(Record::RealtimeFrequency(hertz));
        }
        self.sink.finish();
    }
}

impl Event {
    /// An event that names no pipe.
    fn at(token: &Token, kind: EventKind) -> Self {
        Self {
            time: token.time,
            offset: token.offset,
            kind,
            pipe: Pipe::default(),
            per_pipe: false,
            bottom_of_pipe: false,
        }
    }
}

impl<S: Storage, K: EventSink> Connected<'_, S, K> {
    fn event(&mut self, token: &Token, kind: EventKind) {
        self.sink.record(Record::Event(Event::at(token, kind)));
    }

    fn dropped(&mut self, token: &Token) {
        self.events.has_dropped = true;
        self.sink.record(token.loss(Cause::Dropped));
    }

    /// Turns an absolute address into one within its code object.
    #[inline(always)]
    fn locate(&mut self, token: &Token, address: u64) -> Pc {
        self.loads.recall(address).unwrap_or_else(|| self.search(token, address))
    }

    #[inline(never)]
    fn search(&mut self, token: &Token, address: u64) -> Pc {
        if let Some(pc) = self.loads.remember(address) {
            return pc;
        }
        if let Some(whole) = self.whole.filter(|_| address != 0 && !self.loads.has_missed())
            && (self.events.markers.expects_value || rescan::may_hold_marker(whole, token.offset))
            && rescan::early_loads(whole, self.loads).is_err()
        {
            self.sink.record(token.loss(Cause::StorageFull));
        }
        self.loads.find_early(address)
    }

    #[inline(always)]
    fn entry(&mut self, token: &Token, pipe: Pipe) -> Pc {
        let address = self.events.registers.entry(pipe);
        self.locate(token, address)
    }

    fn dispatch(&mut self, token: &Token, pipe: Pipe) {
        let dispatch = self.events.registers.dispatch(&self.events.header, token, pipe, self.loads);
        self.sink.record(Record::Dispatch(dispatch));
    }

    /// Takes a write to any register other than the compute ones.
    fn register(&mut self, token: &Token, write: registers::Write) {
        let kind = match self.events.markers.write(write) {
            Some(Marker::Load(load)) => {
                if self.whole.is_none() && self.loads.is_late(&load) {
                    self.sink.record(token.loss(Cause::LateMarker));
                }
                match self.loads.load(load) {
                    Ok(is_new) => is_new.then_some(EventKind::Load(load.id)),
                    Err(Full) => return self.sink.record(token.loss(Cause::StorageFull)),
                }
            }
            Some(Marker::Unload(id)) => self.loads.unload(id).then_some(EventKind::Unload(id)),
            None => None,
        };
        if let Some(kind) = kind {
            let per_pipe = self.events.header.generation == Generation::Gfx9;
            self.sink.record(Record::Event(Event { pipe: write.pipe.first_two(), per_pipe, ..Event::at(token, kind) }));
        }
    }
}
