//! Drives any `rocprof_trace_decoder_parse_data` as a C program would.

#![allow(unsafe_code)]

use crate::Assembly;
use crate::recording::fold;
use std::ffi::{c_char, c_void};
use wavetap_capi::decoder::Handle;
use wavetap_capi::decoder::abi::{self, DataCallback, IsaCallback, RecordCallback, RecordType, Status};
use wavetap_core::sqtt::Pc;

pub type Parse =
    unsafe extern "C" fn(Option<DataCallback>, Option<RecordCallback>, Option<IsaCallback>, *mut c_void) -> Status;

/// Our own.
pub const PARSE: Parse = wavetap_capi::decoder::parse_data;

/// A wave, with its pointers cleared, and copies of its arrays. The states are folded.
pub type Wave = (abi::Wave, Vec<abi::Instruction>, Vec<(i32, i64)>);

/// A record callback's arguments.
pub struct Records(RecordType, *mut c_void, usize);

impl Records {
    fn all<T: Copy>(&self) -> Vec<T> {
        // SAFETY: callers choose `T` by the record type, and the records outlive `self`.
        unsafe { copy(self.1.cast(), self.2 as u64) }
    }

    pub fn wave(&self) -> Option<Wave> {
        let wave: abi::Wave = *(self.0 == RecordType::Wave).then(|| self.all())?.first()?;
        // SAFETY: a wave's arrays have these lengths.
        let (instructions, states) =
            unsafe { (copy(wave.instructions, wave.instruction_count), copy(wave.states, wave.state_count)) };
        let wave =
            abi::Wave { instructions: std::ptr::null_mut(), states: std::ptr::null_mut(), state_count: 0, ..wave };
        Some((wave, instructions, fold(states.iter().map(|it| (it.state, it.duration.into())))))
    }

    /// Every record but a wave, as text. Byte offsets are left out, because AMD's decoder leaves them zero.
    pub fn text(&self) -> Vec<String> {
        fn each<T: std::fmt::Debug>(records: impl IntoIterator<Item = T>) -> Vec<String> {
            records.into_iter().map(|record| format!("{record:?}")).collect()
        }
        match self.0 {
            RecordType::Gfxip => vec![format!("Gfxip({})", self.1.addr())],
            RecordType::Wave => Vec::new(),
            RecordType::Occupancy => each(self.all::<abi::Occupancy>()),
            RecordType::PerfEvent => each(self.all::<abi::PerfEvent>()),
            RecordType::Info => each(self.all::<abi::Info>()),
            RecordType::ShaderData => each(self.all::<abi::ShaderData>()),
            RecordType::Realtime => each(self.all::<abi::Realtime>()),
            RecordType::RealtimeFrequency => each(self.all::<u64>()),
            RecordType::OtherSimd => each(self.all::<abi::OtherSimd>()),
            RecordType::Event => each(self.all().into_iter().map(|it| abi::Event { offset: 0, ..it })),
            RecordType::Dispatch => each(self.all().into_iter().map(|it| abi::Dispatch { offset: 0, ..it })),
        }
    }
}

unsafe fn copy<T: Copy>(start: *const T, count: u64) -> Vec<T> {
    // SAFETY: the caller vouches for the array.
    (0..count as usize).map(|at| unsafe { *start.add(at) }).collect()
}

type Take<'a> = &'a mut dyn FnMut(Records) -> Status;

struct Client<'a> {
    traces: &'a [&'a [u8]],
    code: &'a Assembly,
    take: Take<'a>,
}

/// Decodes these traces in one call.
pub fn run(parse: Parse, traces: &[&[u8]], code: &Assembly, take: Take) -> Status {
    // SAFETY: the callbacks keep their contracts, and the client outlives the call.
    unsafe {
        parse(Some(on_data), Some(on_records), Some(on_isa), (&mut Client { traces, code, take } as *mut Client).cast())
    }
}

/// All that one call delivers, sorted.
#[derive(Debug, PartialEq)]
pub struct Dump {
    pub status: Status,
    pub records: Vec<String>,
    pub waves: Vec<Wave>,
}

pub fn dump(parse: Parse, traces: &[&[u8]], code: &Assembly) -> Dump {
    gather(|take| run(parse, traces, code, take))
}

/// The same through a handle, with its loaded code.
pub fn dump_handle(handle: Handle, trace: &[u8]) -> Dump {
    // SAFETY: the callback keeps its contract with that client.
    gather(|take| with_client(take, |client| unsafe { handle.parse(trace, on_records, client) }))
}

/// The dispatches of a chunk.
pub fn scan(handle: Handle, index: u64, chunk: &[u8]) -> Result<Vec<abi::Dispatch>, Status> {
    let mut found = Vec::new();
    let mut take = |it: Records| {
        found.extend((it.0 == RecordType::Dispatch).then(|| it.all::<abi::Dispatch>()).into_iter().flatten());
        Status::SUCCESS
    };
    // SAFETY: as above.
    let status = with_client(&mut take, |client| unsafe { handle.chunks()?.scan(index, chunk, on_records, client) });
    Result::from(status).map(|()| found)
}

fn with_client(take: Take, call: impl FnOnce(*mut c_void) -> Result<(), Status>) -> Status {
    let mut client = Client { traces: &[], code: &Assembly::default(), take };
    call((&raw mut client).cast()).err().unwrap_or(Status::SUCCESS)
}

/// `parse_data`, made of a handle and its callbacks.
///
/// # Safety
///
/// As for `parse_data`.
pub unsafe extern "C" fn parse_by_handle(
    data: Option<DataCallback>,
    record: Option<RecordCallback>,
    isa: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    let handle = Handle::create();
    handle.set_data(data, user).and(handle.set_isa(isa, user)).unwrap();
    // SAFETY: the caller vouches for the callbacks.
    unsafe { handle.parse(b"not read", record.unwrap(), user) }.and(handle.destroy()).err().unwrap_or(Status::SUCCESS)
}

fn gather(decode: impl FnOnce(Take) -> Status) -> Dump {
    let (mut records, mut waves) = (Vec::new(), Vec::new());
    let status = decode(&mut |it| {
        records.extend(it.text());
        waves.extend(it.wave());
        Status::SUCCESS
    });
    records.sort();
    waves.sort_by_key(|(wave, ..): &Wave| (wave.begin, wave.simd, wave.slot));
    Dump { status, records, waves }
}

unsafe extern "C" fn on_data(buffer: *mut *mut u8, size: *mut u64, client: *mut c_void) -> u64 {
    // SAFETY: `run` passed a client, and the decoder passes two places to write to.
    unsafe {
        let trace = (*client.cast::<Client>()).traces.split_off_first().copied().unwrap_or_default();
        (*buffer, *size) = (trace.as_ptr().cast_mut(), trace.len() as u64);
        *size
    }
}

unsafe extern "C" fn on_records(kind: RecordType, records: *mut c_void, count: u64, client: *mut c_void) -> Status {
    // SAFETY: `run` passed a client.
    unsafe { ((*client.cast::<Client>()).take)(Records(kind, records, count as usize)) }
}

unsafe extern "C" fn on_isa(
    out: *mut c_char,
    step: *mut u64,
    size: *mut u64,
    pc: abi::Pc,
    client: *mut c_void,
) -> Status {
    // SAFETY: `run` passed a client, and the decoder passes a buffer of `*size` bytes.
    unsafe {
        let found = (*client.cast::<Client>()).code.0.get(&Pc { code_object: pc.code_object, address: pc.address });
        let Some((length, text)) = found else { return Status::INVALID_ARGUMENT };
        if size.replace(text.len() as u64) < text.len() as u64 {
            return Status::OUT_OF_RESOURCES;
        }
        out.cast::<u8>().copy_from(text.as_ptr(), text.len());
        *step = u64::from(*length);
        Status::SUCCESS
    }
}
