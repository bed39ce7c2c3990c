//! What the decoder gives.

use wavetap_core::sqtt::{self, Cause, Record, Site};

/// The address of an instruction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_pc {
    /// The id that the trace's markers gave the code object, or 0 if none covers the address.
    pub code_object: u64,
    /// The address in that ELF file, or else the absolute one. Both are 0 if it is not known.
    pub address: u64,
}

/// Where a wave runs. On RDNA the CU is a WGP, with the shader array in bit 7.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_place {
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
}

/// A traced wave. Times are shader clock cycles.
#[repr(C)]
pub struct wavetap_wave {
    /// A number below 40 that no other wave has until this one ends.
    pub index: u32,
    pub place: wavetap_place,
    /// At its end: whether the trace stopped, or dropped the wave, while it was still running.
    pub is_cut: bool,
    pub entry: wavetap_pc,
    pub begin: i64,
    /// Only final at its end.
    pub end: i64,
}

/// The unit that an instruction used.
#[repr(C)]
pub enum wavetap_category {
    Smem = 1,
    Salu,
    Vmem,
    Flat,
    Lds,
    Valu,
    /// A branch that was taken, and then one that was not.
    Jump,
    Next,
    /// A wait, or the like.
    Immediate,
    /// No instruction, but a stay in the trap handler or a context switch.
    Context,
    Message,
    Bvh,
    /// It issued, but its second token is missing.
    Unfinished = 14,
}

/// One execution of an instruction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_instruction {
    pub pc: wavetap_pc,
    /// When the wave first tried to issue it.
    pub time: i64,
    /// Its stall, plus its issue time on gfx9 or its execution time on RDNA.
    pub duration: i64,
    pub stall: i64,
    /// A wavetap_category.
    pub category: u32,
}

/// What a wave is doing.
#[repr(C)]
pub enum wavetap_state {
    Empty,
    Idle,
    Executing,
    Waiting,
    Stalled,
}

const _: () = assert!(
    wavetap_category::Bvh as u8 == sqtt::Category::Bvh as u8
        && wavetap_state::Stalled as u8 == sqtt::State::Stalled as u8
);

/// Time in one state. A wave's spans follow one another from its beginning.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_span {
    /// A wavetap_state.
    pub state: u32,
    pub duration: i64,
}

/// Why something is missing. Decoding goes on after it.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum wavetap_cause {
    /// The GPU made tokens faster than it could write them.
    Dropped,
    /// The trace ends inside a token.
    CutToken,
    /// A token that no GPU makes.
    BadToken,
    /// Something that the decoder waited for was more than 64 tokens or instructions away.
    WindowOverflow,
    /// A code object was announced after waves had run in it. They had absolute addresses.
    LateMarker,
    /// The decoder's memory is full. Give it room for more instructions or code objects.
    StorageFull,
    /// The trace does not say where a wave is.
    UnknownAddress,
    /// There is no code at the pc. The wave is followed again from its next jump.
    MissingCode,
    /// The instruction at the pc left no token.
    Skipped,
    /// The tokens do not fit the code at the pc.
    Mismatch,
}

/// It comes first. The generation is from 9 to 12.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_header_record {
    pub generation: u8,
    pub traced_cu: u8,
    pub traced_simd: u8,
}

/// A wave started or ended, on any CU of the engine.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_occupancy_record {
    pub time: i64,
    pub entry: wavetap_pc,
    pub place: wavetap_place,
    pub is_start: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_dispatch_record {
    pub time: i64,
    pub offset: u64,
    pub entry: wavetap_pc,
    pub packet: u64,
    pub workgroup: [u32; 3],
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds: u32,
}

/// The kind and the payload are those of AMD's decoder's events.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_event_record {
    pub time: i64,
    pub offset: u64,
    pub kind: u32,
    pub payload: u64,
}

/// Four of gfx9's streamed counters, since their last reading.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_counters_record {
    pub time: i64,
    pub cu: u8,
    pub bank: u8,
    pub values: [u16; 4],
}

/// A wave ran s_ttracedata.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_shader_data_record {
    pub time: i64,
    pub place: wavetap_place,
    pub value: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_realtime_record {
    pub time: i64,
    pub ticks: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_realtime_frequency_record {
    pub hertz: u64,
}

/// The other SIMD of the traced pair used a memory unit.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_other_simd_record {
    pub time: i64,
    pub category: u32,
    pub cycles: u32,
}

/// The offset is 0 if no single token is at fault.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavetap_loss_record {
    pub time: i64,
    pub offset: u64,
    pub cause: wavetap_cause,
    pub pc: wavetap_pc,
}

#[repr(C)]
pub enum wavetap_record_kind {
    Header,
    Occupancy,
    Dispatch,
    Event,
    Counters,
    ShaderData,
    Realtime,
    RealtimeFrequency,
    OtherSimd,
    Loss,
}

/// The member that is named as the kind is.
#[repr(C)]
pub union wavetap_record_data {
    pub header: wavetap_header_record,
    pub occupancy: wavetap_occupancy_record,
    pub dispatch: wavetap_dispatch_record,
    pub event: wavetap_event_record,
    pub counters: wavetap_counters_record,
    pub shader_data: wavetap_shader_data_record,
    pub realtime: wavetap_realtime_record,
    pub realtime_frequency: wavetap_realtime_frequency_record,
    pub other_simd: wavetap_other_simd_record,
    pub loss: wavetap_loss_record,
}

/// All that a trace holds besides its waves' instructions and states. Offsets are bytes into the trace.
#[repr(C)]
pub struct wavetap_record {
    pub kind: wavetap_record_kind,
    pub data: wavetap_record_data,
}

impl From<sqtt::Pc> for wavetap_pc {
    fn from(sqtt::Pc { code_object, address }: sqtt::Pc) -> Self {
        Self { code_object, address }
    }
}

impl From<sqtt::Place> for wavetap_place {
    fn from(sqtt::Place { cu, simd, slot }: sqtt::Place) -> Self {
        Self { cu, simd, slot }
    }
}

impl From<&sqtt::Wave> for wavetap_wave {
    fn from(it: &sqtt::Wave) -> Self {
        let (place, entry) = (it.place.into(), it.entry.into());
        Self { index: it.index as u32, place, is_cut: it.is_cut(), entry, begin: it.begin.0, end: it.end.0 }
    }
}

impl wavetap_instruction {
    #[inline]
    pub(crate) fn new(it: &sqtt::Instruction, sites: &[Site]) -> Self {
        let pc = sites.get(it.site.index()).map_or(sqtt::Pc::NONE, |site| site.pc).into();
        Self { pc, time: it.time.0, duration: it.duration.0, stall: it.stall.0, category: it.category as u32 }
    }
}

impl From<Cause> for wavetap_cause {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Dropped => Self::Dropped,
            Cause::CutToken => Self::CutToken,
            Cause::BadToken => Self::BadToken,
            Cause::WindowOverflow => Self::WindowOverflow,
            Cause::LateMarker => Self::LateMarker,
            Cause::StorageFull => Self::StorageFull,
            Cause::UnknownAddress => Self::UnknownAddress,
            Cause::MissingCode(_) => Self::MissingCode,
            Cause::Skipped(_) => Self::Skipped,
            Cause::Mismatch(_) => Self::Mismatch,
        }
    }
}

impl From<Record> for wavetap_record {
    fn from(record: Record) -> Self {
        use {wavetap_record_data as Data, wavetap_record_kind as Kind};
        let (kind, data) = match record {
            Record::Header(it) => (
                Kind::Header,
                Data {
                    header: wavetap_header_record {
                        generation: it.generation as u8 + 9,
                        traced_cu: it.cu,
                        traced_simd: it.simd,
                    },
                },
            ),
            Record::Occupancy(sqtt::Occupancy { time, entry, place, is_start, .. }) => (
                Kind::Occupancy,
                Data {
                    occupancy: wavetap_occupancy_record {
                        time: time.0,
                        entry: entry.into(),
                        place: place.into(),
                        is_start,
                    },
                },
            ),
            Record::Dispatch(sqtt::Dispatch { time, offset, entry, packet, workgroup, vgprs, sgprs, lds, .. }) => (
                Kind::Dispatch,
                Data {
                    dispatch: wavetap_dispatch_record {
                        time: time.0,
                        offset,
                        entry: entry.into(),
                        packet,
                        workgroup,
                        vgprs,
                        sgprs,
                        lds,
                    },
                },
            ),
            Record::Event(it) => {
                let (kind, payload) = it.kind.numbers();
                (
                    Kind::Event,
                    Data { event: wavetap_event_record { time: it.time.0, offset: it.offset, kind, payload } },
                )
            }
            Record::Counters(sqtt::Counters { time, cu, bank, values }) => {
                (Kind::Counters, Data { counters: wavetap_counters_record { time: time.0, cu, bank, values } })
            }
            Record::ShaderData(it) => (
                Kind::ShaderData,
                Data {
                    shader_data: wavetap_shader_data_record {
                        time: it.time.0,
                        place: it.place.into(),
                        value: it.value,
                    },
                },
            ),
            Record::Realtime(it) => {
                (Kind::Realtime, Data { realtime: wavetap_realtime_record { time: it.time.0, ticks: it.ticks } })
            }
            Record::RealtimeFrequency(hertz) => {
                (Kind::RealtimeFrequency, Data { realtime_frequency: wavetap_realtime_frequency_record { hertz } })
            }
            Record::OtherSimd(it) => (
                Kind::OtherSimd,
                Data {
                    other_simd: wavetap_other_simd_record {
                        time: it.time.0,
                        category: it.category as u32,
                        cycles: it.cycles.into(),
                    },
                },
            ),
            Record::Loss(sqtt::Loss { cause, time, offset }) => {
                let pc = cause.pc().unwrap_or_default().into();
                (
                    Kind::Loss,
                    Data {
                        loss: wavetap_loss_record {
                            time: time.0,
                            offset: offset.unwrap_or(0),
                            cause: cause.into(),
                            pc,
                        },
                    },
                )
            }
        };
        Self { kind, data }
    }
}
