//! The sink that calls the caller back.

use super::abi::{self, Info, RecordCallback, RecordType, Status};
use super::packed::PackedWave;
use super::workspace::Budget;
use std::collections::TryReserveError;
use std::ffi::c_void;
use wavetap_core::Cycles;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Amendment, Cause, DispatchFlags, Instruction, Record, RecordSink, Sink, Site, Span, Wave};

/// The most shader data, clock or other-SIMD records in one call. Occupancy and counters come in one call for each
/// trace, because rocprofv3 writes a file anew for each.
const BATCH: usize = 65_536;

/// The arrays that records are gathered in.
pub(super) struct Buffers {
    waves: [PackedWave; SLOTS],
    instructions: Vec<abi::Instruction>,
    /// The starts of waves that began before the trace. They are learnt late, and delivered first.
    first_starts: Vec<abi::Occupancy>,
    occupancy: Vec<abi::Occupancy>,
    counters: Vec<abi::PerfEvent>,
    shader_data: Vec<abi::ShaderData>,
    realtime: Vec<abi::Realtime>,
    other_simd: Vec<abi::OtherSimd>,
}

impl Buffers {
    pub fn new() -> Self {
        Self {
            waves: std::array::from_fn(|_| PackedWave::default()),
            instructions: Vec::new(),
            first_starts: Vec::new(),
            occupancy: Vec::new(),
            counters: Vec::new(),
            shader_data: Vec::new(),
            realtime: Vec::new(),
            other_simd: Vec::new(),
        }
    }

    /// Frees arrays until the rest hold at most `budget` bytes.
    pub fn trim(&mut self, mut budget: Budget) {
        budget.keep(&mut self.instructions);
        budget.keep(&mut self.first_starts);
        budget.keep(&mut self.occupancy);
        budget.keep(&mut self.counters);
        budget.keep(&mut self.shader_data);
        budget.keep(&mut self.realtime);
        budget.keep(&mut self.other_simd);
        self.waves.iter_mut().for_each(|wave| wave.trim(&mut budget));
    }
}

/// The callback, which is not called again after the first failure.
struct Caller {
    callback: RecordCallback,
    user: *mut c_void,
    status: Status,
}

impl Caller {
    fn call(&mut self, kind: RecordType, records: *mut c_void, count: usize) {
        if self.status == Status::SUCCESS {
            // SAFETY: `Output::new`'s caller vouches for the callback, and `records` holds `count` of this kind.
            self.status = unsafe { (self.callback)(kind, records, count as u64, self.user) };
        }
    }

    fn send<T>(&mut self, kind: RecordType, mut record: T) {
        self.call(kind, (&raw mut record).cast(), 1);
    }

    fn flush<T>(&mut self, kind: RecordType, records: &mut Vec<T>) {
        if !records.is_empty() {
            self.call(kind, records.as_mut_ptr().cast(), records.len());
            records.clear();
        }
    }

    #[inline(always)]
    fn gather<T>(&mut self, records: &mut Vec<T>, record: impl Into<T>) {
        match records.try_reserve(1) {
            Ok(()) => records.push(record.into()),
            failure => self.check(failure),
        }
    }

    #[inline(always)]
    fn batch<T>(&mut self, kind: RecordType, records: &mut Vec<T>, record: impl Into<T>) {
        self.gather(records, record);
        if records.len() == BATCH {
            self.flush(kind, records);
        }
    }

    fn check(&mut self, result: Result<(), TryReserveError>) {
        if result.is_err() {
            self.fail(Status::OUT_OF_RESOURCES);
        }
    }

    fn fail(&mut self, status: Status) {
        if self.status == Status::SUCCESS {
            self.status = status;
        }
    }
}

pub(super) struct Output<'a> {
    caller: Caller,
    buffers: &'a mut Buffers,
    /// These are sent once for each call, however many traces it decodes.
    has_sent_gfxip: bool,
    has_sent_frequency: bool,
    sent_infos: u32,
    /// This is sent once for each trace.
    has_lost_data: bool,
}

impl<'a> Output<'a> {
    /// # Safety
    ///
    /// `callback` must keep its contract with `user` for as long as the value lives.
    pub unsafe fn new(callback: RecordCallback, user: *mut c_void, buffers: &'a mut Buffers) -> Self {
        let caller = Caller { callback, user, status: Status::SUCCESS };
        Self { caller, buffers, has_sent_gfxip: false, has_sent_frequency: false, sent_infos: 0, has_lost_data: false }
    }

    pub fn status(&self) -> Status {
        self.caller.status
    }

    pub fn fail(&mut self, status: Status) {
        self.caller.fail(status);
    }

    /// Delivers all that has been gathered.
    pub fn finish_trace(&mut self) {
        let (caller, buffers) = (&mut self.caller, &mut *self.buffers);
        match buffers.occupancy.try_reserve(buffers.first_starts.len()) {
            Ok(()) => drop(buffers.occupancy.splice(..0, buffers.first_starts.drain(..))),
            failure => caller.check(failure),
        }
        caller.flush(RecordType::Occupancy, &mut buffers.occupancy);
        caller.flush(RecordType::Realtime, &mut buffers.realtime);
        caller.flush(RecordType::ShaderData, &mut buffers.shader_data);
        caller.flush(RecordType::OtherSimd, &mut buffers.other_simd);
        caller.flush(RecordType::PerfEvent, &mut buffers.counters);
        if std::mem::take(&mut self.has_lost_data) {
            caller.send(RecordType::Info, Info::DATA_LOST);
        }
    }

    fn inform(&mut self, info: Info) {
        if self.sent_infos & 1 << info.0 == 0 {
            self.sent_infos |= 1 << info.0;
            self.caller.send(RecordType::Info, info);
        }
    }
}

impl RecordSink for Output<'_> {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        let (caller, buffers) = (&mut self.caller, &mut *self.buffers);
        match record {
            Record::Occupancy(it) if it.is_start && it.time == Cycles::ZERO => {
                caller.gather(&mut buffers.first_starts, it)
            }
            Record::Occupancy(it) => caller.gather(&mut buffers.occupancy, it),
            Record::Counters(it) => caller.gather(&mut buffers.counters, it),
            Record::ShaderData(it) => caller.batch(RecordType::ShaderData, &mut buffers.shader_data, it),
            Record::Realtime(it) => caller.batch(RecordType::Realtime, &mut buffers.realtime, it),
            Record::OtherSimd(it) => caller.batch(RecordType::OtherSimd, &mut buffers.other_simd, it),
            Record::Event(it) => caller.send(RecordType::Event, abi::Event::from(it)),
            Record::Dispatch(it) if it.flags.contains(DispatchFlags::IS_INFERRED) => {}
            Record::Dispatch(it) => caller.send(RecordType::Dispatch, abi::Dispatch::from(it)),
            Record::Header(header) => {
                if !std::mem::replace(&mut self.has_sent_gfxip, true) {
                    caller.call(
                        RecordType::Gfxip,
                        std::ptr::without_provenance_mut(header.generation.major().into()),
                        0,
                    );
                }
            }
            Record::RealtimeFrequency(hertz) => {
                if !std::mem::replace(&mut self.has_sent_frequency, true) {
                    caller.send(RecordType::RealtimeFrequency, hertz);
                }
            }
            Record::Loss(loss) => match loss.cause {
                Cause::Dropped | Cause::BadToken => self.has_lost_data = true,
                Cause::WindowOverflow | Cause::StorageFull => self.inform(Info::STITCH_INCOMPLETE),
                // What these cost shows in the waves, at their ends.
                Cause::CutToken | Cause::LateMarker | Cause::UnknownAddress => {}
                Cause::MissingCode(_) | Cause::Skipped(_) | Cause::Mismatch(_) => {}
            },
        }
    }
}

impl Sink for Output<'_> {
    fn begin(&mut self, wave: &Wave) {
        self.buffers.waves[wave.index].begin();
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], _: &[Site]) {
        self.caller.check(self.buffers.waves[wave.index].push(instructions));
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) {
        self.caller.check(self.buffers.waves[wave.index].push_states(states));
    }

    fn amend(&mut self, wave: &Wave, amendment: Amendment) {
        self.caller.check(self.buffers.waves[wave.index].amend(amendment));
    }

    fn end(&mut self, wave: &Wave, sites: &[Site]) {
        // AMD's decoder excuses every wave that has ever trapped.
        if wave.is_cut() && !wave.has_trapped {
            self.inform(Info::WAVE_INCOMPLETE);
        } else if wave.is_adrift && wave.entry.code_object != 0 {
            self.inform(Info::STITCH_INCOMPLETE);
        }
        if !self.is_done() {
            let Buffers { waves, instructions, .. } = self.buffers;
            let packed = &mut waves[wave.index];
            self.caller.check(packed.unpack(sites, instructions));
            self.caller.send(RecordType::Wave, abi::Wave::new(wave, &mut packed.states, instructions));
        }
    }

    fn is_done(&self) -> bool {
        self.status() != Status::SUCCESS
    }
}
