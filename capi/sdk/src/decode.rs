//! `rocprofiler_trace_decode`, with the decoder built in.

use crate::{Status, export, list};
use std::ffi::{c_char, c_void};
use wavetap_capi::decoder::{self, Handle, abi};

type Callback = unsafe extern "C" fn(abi::RecordType, *mut c_void, u64, *mut c_void);

impl From<abi::Status> for Status {
    fn from(status: abi::Status) -> Self {
        match status {
            abi::Status::NOT_IMPLEMENTED => Self::AGENT_ARCH_NOT_SUPPORTED,
            abi::Status::OUT_OF_RESOURCES => Self::OUT_OF_RESOURCES,
            _ => Self::INVALID_ARGUMENT,
        }
    }
}

unsafe extern "C" fn forward(
    kind: abi::RecordType,
    records: *mut c_void,
    count: u64,
    target: *mut c_void,
) -> abi::Status {
    // SAFETY: `rocprofiler_trace_decode` gives the tool's callback together with its data.
    unsafe {
        let (callback, data) = *target.cast::<(Callback, *mut c_void)>();
        callback(kind, records, count, data);
    }
    abi::Status::SUCCESS
}

export! {
    fn rocprofiler_thread_trace_decoder_create(out: Option<&mut Handle>, _folder: *const c_char) {
        out.map(|out| *out = Handle::create()).ok_or(Status::INVALID_ARGUMENT)
    }

    fn rocprofiler_thread_trace_decoder_destroy(handle: Handle) {
        Ok(handle.destroy()?)
    }

    unsafe fn rocprofiler_thread_trace_decoder_codeobj_load(
        handle: Handle,
        id: u64,
        address: u64,
        _extent: u64,
        image: *const u8,
        size: usize,
    ) {
        Ok(handle.load(id, address, list(image, size)?, wavetap_hsa::tell)?)
    }

    fn rocprofiler_thread_trace_decoder_codeobj_unload(handle: Handle, id: u64) {
        Ok(handle.unload(id)?)
    }

    unsafe fn rocprofiler_trace_decode(
        handle: Handle,
        callback: Option<Callback>,
        trace: *const u8,
        size: usize,
        data: *mut c_void,
    ) {
        let mut target = (callback.ok_or(Status::INVALID_ARGUMENT)?, data);
        Ok(handle.parse(list(trace, size)?, forward, (&raw mut target).cast())?)
    }
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_thread_trace_decoder_info_string(_id: u64, info: abi::Info) -> *const c_char {
    decoder::info_string(info)
}
