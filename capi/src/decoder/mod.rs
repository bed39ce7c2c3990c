//! The interface of AMD's rocprof-trace-decoder, as `include/rocprof_trace_decoder/` declares it.

pub mod abi;
mod chunks;
mod code;
mod convert;
mod handles;
mod output;
mod packed;
mod workspace;

pub use chunks::Chunks;
pub use handles::Handle;

use abi::{DataCallback, IsaCallback, RecordCallback, Status};
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use wavetap_core::sqtt::{Code, Error};
use workspace::Workspace;

/// Decodes every trace that `data` gives, and reports their records to `record`.
///
/// # Safety
///
/// The callbacks must keep the contracts in `rocprof_trace_decoder.h`, for this `user`.
pub unsafe extern "C" fn parse_data(
    data: Option<DataCallback>,
    record: Option<RecordCallback>,
    isa: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    let (Some(data), Some(record), Some(isa)) = (data, record, isa) else { return Status::INVALID_ARGUMENT };
    // SAFETY: the caller vouches for the callbacks, and neither value outlives this call.
    unsafe { decode(&mut traces_from(data, user), &mut code::Text::new(isa, user), record, user) }
}

/// # Safety
///
/// `data` must keep its contract for this `user`, and each trace must be done with before the next is asked for.
unsafe fn traces_from<'a>(data: DataCallback, user: *mut c_void) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the caller vouches for the callback, whose buffer stays valid until its next call.
        unsafe {
            let has_more = data(&raw mut start, &raw mut size, user) != 0 && !start.is_null() && size != 0;
            has_more.then(|| std::slice::from_raw_parts(start, size as usize))
        }
    })
}

/// Decodes traces against some code, and reports their records to `record`.
///
/// # Safety
///
/// `record` must keep its contract in `rocprof_trace_decoder.h`, for this `user`.
unsafe fn decode(
    traces: &mut dyn Iterator<Item = &[u8]>,
    code: &mut impl Code,
    record: RecordCallback,
    user: *mut c_void,
) -> Status {
    let parse = || {
        let Some(mut workspace) = Workspace::take() else { return Status::OUT_OF_RESOURCES };
        let Workspace { decoder, tables, buffers } = &mut workspace;
        // SAFETY: the caller vouches for the callback, and the value does not outlive this call.
        let mut output = unsafe { output::Output::new(record, user, buffers) };
        while output.status() == Status::SUCCESS
            && let Some(trace) = traces.next()
        {
            match decoder.decode(&trace, tables, code, &mut output) {
                Ok(()) => output.finish_trace(),
                Err(error) => output.fail(error.into()),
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

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        if matches!(error, Error::NewerVersion(_)) { Self::NOT_IMPLEMENTED } else { Self::INVALID_SHADER_DATA }
    }
}

impl From<Status> for Result<(), Status> {
    fn from(status: Status) -> Self {
        if status == Status::SUCCESS { Ok(()) } else { Err(status) }
    }
}

/// A sentence that describes an info record. The string is static.
pub fn info_string(info: abi::Info) -> *const c_char {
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
pub fn status_string(status: Status) -> *const c_char {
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
