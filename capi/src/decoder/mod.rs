//! The interface of AMD's rocprof-trace-decoder, as `include/rocprof_trace_decoder/` declares it.

pub mod abi;
mod code;
mod convert;
mod output;
mod packed;
mod workspace;

use abi::{DataCallback, IsaCallback, RecordCallback, Status};
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use wavetap_core::sqtt::Error;
use workspace::Workspace;

/// Decodes every trace that `data` gives, and reports their records to `record`.
///
/// # Safety
///
/// The callbacks must keep the contracts in `rocprof_trace_decoder.h`, for this `user`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    data: Option<DataCallback>,
    record: Option<RecordCallback>,
    isa: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    let (Some(data), Some(record), Some(isa)) = (data, record, isa) else { return Status::INVALID_ARGUMENT };
    let parse = || {
        let Some(mut workspace) = Workspace::take() else { return Status::OUT_OF_RESOURCES };
        let Workspace { decoder, tables, buffers } = &mut workspace;
        // SAFETY: the caller vouches for the callbacks, and neither value outlives this call.
        let (mut code, mut output) =
            unsafe { (code::Text::new(isa, user), output::Output::new(record, user, buffers)) };
        while output.status() == Status::SUCCESS {
            let (mut start, mut size) = (std::ptr::null_mut(), 0);
            // SAFETY: as above.
            if unsafe { data(&raw mut start, &raw mut size, user) } == 0 || start.is_null() || size == 0 {
                break;
            }
            // SAFETY: the callback gave this buffer, which stays valid until its next call.
            let trace = unsafe { std::slice::from_raw_parts(start, size as usize) };
            match decoder.decode(&trace, tables, &mut code, &mut output) {
                Ok(()) => output.finish_trace(),
                Err(Error::NewerVersion(_)) => output.fail(Status::NOT_IMPLEMENTED),
                Err(_) => output.fail(Status::INVALID_SHADER_DATA),
            }
        }
        let status = output.status();
        if status == Status::SUCCESS {
            workspace.keep();
        }
        status
    };
    catch_unwind(AssertUnwindSafe(parse)).unwrap_or(Status::ERROR)
}

/// A sentence that describes an info record. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_info_string(info: abi::Info) -> *const c_char {
    let text: &CStr = match info {
        abi::Info::NONE => c"NONE",
        abi::Info::DATA_LOST => {
            c"Data lost: tokens were dropped or damaged. Trace fewer SIMDs or counters, and capture again."
        }
        abi::Info::STITCH_INCOMPLETE => {
            c"Stitch incomplete: some instructions have no address. Check that the code is the code that was traced."
        }
        abi::Info::WAVE_INCOMPLETE => {
            c"Wave incomplete: the trace stops while waves are running. Capture again with a larger buffer."
        }
        _ => c"Not an info value.",
    };
    text.as_ptr()
}

/// The name of a status. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    const NAMES: [&CStr; 7] = [
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
        c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST",
    ];
    NAMES.get(status.0 as usize).unwrap_or(&c"STATUS_UNKNOWN").as_ptr()
}
