//! `wavetap.h`. The comments on public items become that header's.

#![no_std]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arena;
pub mod commands;
pub mod counters;
pub mod decoder;
pub mod queue;
pub mod records;
pub mod trace;

use core::ffi::{CStr, c_char};
use wavetap_core::{Processor, Target, pm4, sqtt};

#[cfg(not(feature = "hosted"))]
#[link(name = "c")]
unsafe extern "C" {
    #[cfg_attr(feature = "proof", link_name = "wavetap_can_panic")]
    safe fn abort() -> !;
}

#[cfg(not(feature = "hosted"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

/// What a call came to. wavetap_status_string gives the cause and the remedy.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum wavetap_status {
    Ok,
    NullPointer,
    NoRoom,
    UnknownGpu,
    EmptyTrace,
    NotATrace,
    NewerTrace,
    BadCu,
    BadSimds,
    BadEngines,
    BadBufferSize,
    BadAddress,
    BadCounters,
    NotADispatch,
    QueueFull,
}

use wavetap_status as Status;

/// A static sentence, for any number.
#[unsafe(no_mangle)]
pub extern "C" fn wavetap_status_string(status: i32) -> *const c_char {
    const TEXTS: [&CStr; Status::QueueFull as usize + 1] = [
        c"success",
        c"a pointer that is needed is null",
        c"the memory is too small; give as much as the function for its size, or the length, says",
        c"the GPU's name or geometry is not one that wavetap knows; give a name such as gfx942",
        c"the trace is empty or begins with zeros, so the GPU never wrote it; capture again",
        c"the bytes do not begin with a trace's header; on gfx9, put wavetap_written's header first",
        c"the trace is from a GPU newer than gfx1250",
        c"the CU is above 15",
        c"the SIMDs are above 15, or on gfx9 none",
        c"the GPU has none of these engines, or that one is not traced",
        c"the buffer needs 252 KiB and 128 KiB for each engine, and each gets below 16 GiB, or 512 MiB on gfx11",
        c"an address is misaligned, or has more than 48 bits",
        c"the GPU has no such counters, cannot count them all at once, or cannot stream them so; ask for fewer",
        c"the packet is no kernel dispatch",
        c"the queue is closed, or has twice its ring's jobs under way",
    ];
    TEXTS.get(status as usize).unwrap_or(&c"no such status").as_ptr()
}

impl From<sqtt::Error> for Status {
    fn from(error: sqtt::Error) -> Self {
        match error {
            sqtt::Error::Empty | sqtt::Error::Zeros => Self::EmptyTrace,
            sqtt::Error::CutHeader | sqtt::Error::NotATrace => Self::NotATrace,
            sqtt::Error::NewerVersion(_) => Self::NewerTrace,
        }
    }
}

impl From<pm4::Error> for Status {
    fn from(error: pm4::Error) -> Self {
        match error {
            pm4::Error::UnsupportedGpu => Self::UnknownGpu,
            pm4::Error::Cu => Self::BadCu,
            pm4::Error::Simds => Self::BadSimds,
            pm4::Error::BufferTooSmall(_) | pm4::Error::BufferTooLarge(_) => Self::BadBufferSize,
            pm4::Error::TooManyCounters | pm4::Error::Period => Self::BadCounters,
            pm4::Error::Address => Self::BadAddress,
            pm4::Error::NoRoom(_) => Self::NoRoom,
        }
    }
}

fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    work().err().unwrap_or(Status::Ok)
}

fn given<T>(pointer: Option<T>) -> Result<T, Status> {
    pointer.ok_or(Status::NullPointer)
}

unsafe fn list<'a, T>(start: *const T, count: usize) -> Result<&'a [T], Status> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Status::NullPointer),
        // SAFETY: the caller vouches for the items.
        _ => Ok(unsafe { core::slice::from_raw_parts(start, count) }),
    }
}

unsafe fn list_mut<'a, T>(start: *mut T, count: usize) -> Result<&'a mut [T], Status> {
    match count {
        0 => Ok(&mut []),
        _ if start.is_null() => Err(Status::NullPointer),
        // SAFETY: the caller vouches for the items.
        _ => Ok(unsafe { core::slice::from_raw_parts_mut(start, count) }),
    }
}

unsafe fn text<'a>(start: *const c_char) -> Result<&'a str, Status> {
    // SAFETY: the caller vouches for the string.
    Ok(given((!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }))?.to_str().unwrap_or_default())
}

unsafe fn target(name: *const c_char) -> Result<Target, Status> {
    // SAFETY: the caller vouches for the string.
    let name = unsafe { text(name) }?;
    Processor::from_name(name).map(|processor| processor.target).ok_or(Status::UnknownGpu)
}
