//! The C types. The headers document their fields, and pin the same sizes and offsets as the assertions here.

#![allow(missing_docs)]

use std::ffi::{c_char, c_void};

pub type DataCallback = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
pub type RecordCallback = unsafe extern "C" fn(RecordType, *mut c_void, u64, *mut c_void) -> Status;
pub type IsaCallback = unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, Pc, *mut c_void) -> Status;

/// An integer rather than an enum, because C may pass any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub u32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const OUT_OF_RESOURCES: Self = Self(2);
    pub const INVALID_ARGUMENT: Self = Self(3);
    pub const INVALID_SHADER_DATA: Self = Self(4);
    pub const NOT_IMPLEMENTED: Self = Self(5);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Info(pub u32);

impl Info {
    pub const NONE: Self = Self(0);
    pub const DATA_LOST: Self = Self(1);
    pub const STITCH_INCOMPLETE: Self = Self(2);
    pub const WAVE_INCOMPLETE: Self = Self(3);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RecordType {
    Gfxip,
    Occupancy,
    PerfEvent,
    Wave,
    Info,
    Event,
    ShaderData,
    Realtime,
    RealtimeFrequency,
    OtherSimd,
    Dispatch,
}

/// Declares a C struct of this size, with each field at its offset.
macro_rules! record {
    ($name:ident, $size:literal { $($offset:literal $field:ident: $type:ty,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type,)+ }

        const _: () = {
            assert!(size_of::<$name>() == $size);
            $(assert!(std::mem::offset_of!($name, $field) == $offset);)+
        };
    };
}

record!(Pc, 16 {
    0 address: u64,
    8 code_object: u64,
});

record!(PerfEvent, 24 {
    0 time: i64,
    8 values: [u16; 4],
    16 cu: u8,
    17 bank: u8,
});

record!(Occupancy, 32 {
    0 pc: Pc,
    16 time: u64,
    24 reserved: u8,
    25 cu: u8,
    26 simd: u8,
    27 slot: u8,
    28 flags: u32,
});

record!(WaveState, 8 {
    0 state: i32,
    4 duration: i32,
});

record!(Instruction, 32 {
    0 category_and_stall: u32,
    4 duration: i32,
    8 time: i64,
    16 pc: Pc,
});

record!(Wave, 64 {
    0 cu: u8,
    1 simd: u8,
    2 slot: u8,
    3 contexts: u8,
    4 dispatcher: u8,
    5 workgroup: u8,
    6 cluster: u8,
    7 reserved: u8,
    8 size: u64,
    16 begin: i64,
    24 end: i64,
    32 state_count: u64,
    40 instruction_count: u64,
    48 states: *mut WaveState,
    56 instructions: *mut Instruction,
});

record!(Realtime, 24 {
    0 shader_clock: i64,
    8 realtime_clock: u64,
    16 reserved: u64,
});

record!(ShaderData, 24 {
    0 time: i64,
    8 value: u64,
    16 cu: u8,
    17 simd: u8,
    18 slot: u8,
    19 flags: u8,
    20 reserved: u32,
});

record!(OtherSimd, 24 {
    0 size: u64,
    8 time: i64,
    16 cycles: u16,
    18 wgp: u8,
    19 category: u8,
});

record!(Event, 40 {
    0 size: u64,
    8 time: i64,
    16 kind: u32,
    20 engine: u8,
    21 pipe: u8,
    22 flags: u16,
    24 payload: u64,
    32 offset: u64,
});

record!(Dispatch, 80 {
    0 size: u64,
    8 time: i64,
    16 engine: u8,
    17 pipe: u8,
    18 user_sgprs: u16,
    20 flags: i32,
    24 vgprs: u32,
    28 sgprs: u32,
    32 lds: u32,
    36 workgroup: [u32; 3],
    48 packet: u64,
    56 offset: u64,
    64 entry: Pc,
});
