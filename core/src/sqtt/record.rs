//! Everything that a trace holds besides the traced waves' instructions and states.

use super::{Category, Header, Loss};
use crate::Cycles;
use zerocopy::FromZeros;

/// Receives records. Every layer's sink is one.
pub trait RecordSink {
    /// Takes the next record.
    fn record(&mut self, record: Record);
}

/// One fact from a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// The first record of every trace.
    Header(Header),
    /// A wave started or ended, on any CU of the shader engine.
    Occupancy(Occupancy),
    /// A kernel was launched.
    Dispatch(Dispatch),
    /// Something happened in the command processor or the trace unit.
    Event(Event),
    /// gfx9's streamed counters were read.
    Counters(Counters),
    /// A wave ran `s_ttracedata`.
    ShaderData(ShaderData),
    /// The real-time clock was read.
    Realtime(Realtime),
    /// The real-time clock's frequency in hertz. It comes at the end, if the trace has it.
    RealtimeFrequency(u64),
    /// The other SIMD of the traced pair used a memory unit.
    OtherSimd(OtherSimd),
    /// Something is missing.
    Loss(Loss),
}

/// The address of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, FromZeros)]
pub struct Pc {
    /// The id that the trace's markers gave the code object, or 0 if none covers the address.
    pub code_object: u64,
    /// The address in the code object's ELF file, or the absolute address if the id is 0.
    pub address: u64,
}

impl Pc {
    /// No known address.
    pub const NONE: Self = Self::absolute(0);

    /// An address that no marker covers.
    pub const fn absolute(address: u64) -> Self {
        Self { code_object: 0, address }
    }
}

/// Where a wave runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, FromZeros)]
pub struct Place {
    /// The CU. On RDNA it is a WGP, with the shader array in bit 7.
    pub cu: u8,
    /// The SIMD in that CU.
    pub simd: u8,
    /// The wave slot in that SIMD.
    pub slot: u8,
}

impl Place {
    /// The places in a shader engine: two arrays of 16 CUs, each with four SIMDs of 32 slots.
    pub const COUNT: usize = 4096;

    /// A number below [`Self::COUNT`] that no other place has.
    #[inline]
    pub fn index(self) -> usize {
        let cu = usize::from(self.cu >> 7 << 4 | self.cu & 15);
        (usize::from(self.slot) << 7 | cu << 2 | usize::from(self.simd)) % Self::COUNT
    }
}

/// The part of the command processor that did something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromZeros)]
pub struct Pipe {
    /// The micro-engine.
    pub engine: u8,
    /// The pipe in that engine.
    pub pipe: u8,
}

/// A wave's start or end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Occupancy {
    /// When. A wave that began before the trace is given a start at zero, just before its end is reported.
    pub time: Cycles,
    /// Where.
    pub place: Place,
    /// Whether it is the start.
    pub is_start: bool,
    /// The kernel's entry point.
    pub entry: Pc,
    /// Who launched it.
    pub pipe: Pipe,
    /// Its workgroup's slot in the CU, if the token has that field.
    pub workgroup: Option<u8>,
    /// At a start on gfx1250, its cluster of workgroups, or 0 for none.
    pub cluster: u8,
}

bitflags::bitflags! {
    /// Settings of a [`Dispatch`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct DispatchFlags: u8 {
        /// The scalar cache is invalidated.
        const INVALIDATES_SCALAR_CACHE = 1;
        /// The vector cache is invalidated.
        const INVALIDATES_VECTOR_CACHE = 2;
        /// It restores saved waves.
        const RESTORES_CONTEXT = 4;
        /// It uses scratch memory.
        const USES_SCRATCH = 8;
        /// gfx10 gave only a write to the initiator register, of which AMD's interfaces and files have no record.
        const IS_INFERRED = 128;
    }
}

/// A kernel launch, from the registers that were written before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// When.
    pub time: Cycles,
    /// The position of its token, in bytes.
    pub offset: u64,
    /// Who launched it.
    pub pipe: Pipe,
    /// The kernel's entry point.
    pub entry: Pc,
    /// The address of its AQL packet.
    pub packet: u64,
    /// The workgroup's size in each dimension.
    pub workgroup: [u32; 3],
    /// Vector registers for each thread, accumulators included.
    pub vgprs: u32,
    /// Scalar registers for each wave.
    pub sgprs: u32,
    /// Scalar registers that are filled before the wave starts.
    pub user_sgprs: u8,
    /// Bytes of LDS for each workgroup.
    pub lds: u32,
    /// Its other settings.
    pub flags: DispatchFlags,
}

/// Something that happened in the command processor or the trace unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub time: Cycles,
    /// The position of its token, in bytes.
    pub offset: u64,
    /// What.
    pub kind: EventKind,
    /// Who caused it.
    pub pipe: Pipe,
    /// Whether it concerns that pipe alone.
    pub per_pipe: bool,
    /// Whether it was seen at the bottom of the pipe.
    pub bottom_of_pipe: bool,
}

/// The kind of an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The command processor waited for compute waves.
    PartialFlush,
    /// A timestamp was written at the bottom of the pipe.
    Timestamp,
    /// Waves were asked to save their context.
    SaveContext,
    /// Caches were flushed.
    CacheFlush,
    /// Tokens were dropped.
    PacketLoss,
    /// The code object with this id was loaded.
    Load(u64),
    /// The code object with this id was unloaded.
    Unload(u64),
    /// Waves were stopped until the trace unit caught up.
    TraceStallBegin,
    /// They run again.
    TraceStallEnd,
    /// The trace unit was flushed.
    TraceFlush,
    /// Waves were stopped to limit the change in current.
    PowerStallBegin,
    /// They run again.
    PowerStallEnd,
    /// The graphics cache was rinsed.
    CacheRinse,
    /// The streaming performance monitor took a sample.
    MonitorSample,
}

impl EventKind {
    /// Its number and its payload in AMD's interfaces and files.
    pub fn numbers(self) -> (u32, u64) {
        match self {
            Self::PartialFlush => (1, 0),
            Self::Timestamp => (2, 0),
            Self::SaveContext => (3, 0),
            Self::CacheFlush => (5, 0),
            Self::PacketLoss => (6, 0),
            Self::Load(id) => (7, id),
            Self::Unload(id) => (8, id),
            Self::TraceStallBegin => (9, 0),
            Self::TraceStallEnd => (10, 0),
            Self::TraceFlush => (11, 0),
            Self::PowerStallBegin => (12, 0),
            Self::PowerStallEnd => (13, 0),
            Self::CacheRinse => (16, 0),
            Self::MonitorSample => (17, 0),
        }
    }
}

/// Four of gfx9's streamed counters, counted since their previous reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    /// When they were read.
    pub time: Cycles,
    /// The CU that counted.
    pub cu: u8,
    /// 0 for counters 0 to 3, and 1 for counters 4 to 7.
    pub bank: u8,
    /// The counts.
    pub values: [u16; 4],
}

/// A value from `s_ttracedata`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderData {
    /// When.
    pub time: Cycles,
    /// The wave that wrote it.
    pub place: Place,
    /// The value.
    pub value: u32,
    /// Whether it came from `s_ttracedata_imm`.
    pub is_immediate: bool,
    /// Whether the trap handler wrote it.
    pub is_privileged: bool,
}

/// The two clocks at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Realtime {
    /// The shader clock.
    pub time: Cycles,
    /// The real-time clock, in its own ticks.
    pub ticks: u64,
}

/// A memory instruction of the SIMD that shares its memory units with the traced one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherSimd {
    /// When it issued.
    pub time: Cycles,
    /// The traced WGP.
    pub cu: u8,
    /// The unit that it used.
    pub category: Category,
    /// For how long.
    pub cycles: u16,
}
