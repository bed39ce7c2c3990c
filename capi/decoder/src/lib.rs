//! Exports `wavetap_capi::decoder` under AMD's names. `make install` gives the file AMD's name too.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wavetap_capi::decoder::abi::{DataCallback, Info, IsaCallback, RecordCallback, Status};
use wavetap_capi::decoder::{Handle, info_string, parse_data, status_string};

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    data: Option<DataCallback>,
    record: Option<RecordCallback>,
    isa: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    // SAFETY: the caller keeps the header's contracts.
    unsafe { parse_data(data, record, isa, user) }
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_info_string(info: Info) -> *const c_char {
    info_string(info)
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    status_string(status)
}

fn contain(work: impl FnOnce() -> Result<(), Status>) -> Status {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Status::ERROR)).err().unwrap_or(Status::SUCCESS)
}

unsafe fn bytes<'a>(start: *const u8, size: u64) -> Result<&'a [u8], Status> {
    match size {
        0 => Ok(&[]),
        _ if start.is_null() || isize::try_from(size).is_err() => Err(Status::INVALID_ARGUMENT),
        // SAFETY: the caller vouches for the bytes.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, size as usize) }),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_create_handle(out: Option<&mut MaybeUninit<Handle>>) -> Status {
    contain(|| out.map(|out| _ = out.write(Handle::create())).ok_or(Status::INVALID_ARGUMENT))
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_destroy_handle(handle: Handle) -> Status {
    contain(|| handle.destroy())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: Handle,
    id: u64,
    address: u64,
    _extent: u64,
    image: *const u8,
    size: u64,
) -> Status {
    // SAFETY: the caller keeps the header's contracts.
    contain(|| handle.load(id, address, unsafe { bytes(image, size) }?, drop))
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: Handle, id: u64) -> Status {
    contain(|| handle.unload(id))
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: Handle,
    callback: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    contain(|| handle.set_isa(callback, user))
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: Handle,
    callback: Option<DataCallback>,
    user: *mut c_void,
) -> Status {
    contain(|| handle.set_data(callback, user))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: Handle,
    trace: *const u8,
    size: u64,
    record: Option<RecordCallback>,
    user: *mut c_void,
) -> Status {
    // SAFETY: the caller keeps the header's contracts.
    contain(|| unsafe { handle.parse(bytes(trace, size)?, record.ok_or(Status::INVALID_ARGUMENT)?, user) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_quick_scan(
    handle: Handle,
    index: u64,
    chunk: *const u8,
    size: u64,
    record: Option<RecordCallback>,
    user: *mut c_void,
) -> Status {
    // Callers find out whether scanning is there at all by scanning nothing.
    if size == 0 {
        return Status::SUCCESS;
    }
    // SAFETY: the caller keeps the header's contracts.
    contain(|| unsafe {
        handle.chunks()?.scan(index, bytes(chunk, size)?, record.ok_or(Status::INVALID_ARGUMENT)?, user)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_build_standalone(
    handle: Handle,
    index: u64,
    chunk: *const u8,
    size: u64,
    begin: u64,
    end: u64,
    out: *mut u8,
    room: Option<&mut u64>,
) -> Status {
    contain(|| {
        let room = room.filter(|_| !out.is_null() && begin.saturating_add(8) < end).ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: the caller keeps the header's contracts.
        let (before, part) =
            handle.chunks()?.cut(index, unsafe { bytes(chunk, size) }?, begin as usize..end as usize)?;
        let needed = (before.len() + part.len()) as u64;
        if std::mem::replace(room, needed) < needed {
            return Err(Status::OUT_OF_RESOURCES);
        }
        // SAFETY: there is room for both.
        unsafe {
            out.add(before.len()).copy_from(part.as_ptr(), part.len());
            out.copy_from_nonoverlapping(before.as_ptr(), before.len());
        }
        Ok(())
    })
}
