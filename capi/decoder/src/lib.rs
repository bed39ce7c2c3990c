//! Exports `wavetap_capi::decoder` under AMD's names. `make install` gives the file AMD's name too.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use wavetap_capi::decoder::abi::{DataCallback, Info, IsaCallback, RecordCallback, Status};
use wavetap_capi::decoder::{info_string, parse_data, status_string};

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
