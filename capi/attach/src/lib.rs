//! Links `wavetap_hsa::switchboard` as a tool of the HSA runtime, behind `rocprofiler_attach_*`.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use wavetap_hsa::switchboard::{self, Interceptor, Unset};
use wavetap_hsa::{contain, tell};

const SUCCESS: c_int = 0;
const ERROR: c_int = 1;
const INVALID_ARGUMENT: c_int = 19;

wavetap_hsa::export_tool!(|table| table.install_switchboard().unwrap_or_else(tell));

type Visitor = unsafe extern "C" fn(*mut c_void, u64, *mut c_void);

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofiler_attach_iterate_all_queues(visit: Option<Visitor>, data: *mut c_void) -> c_int {
    let Some(visit) = visit else { return INVALID_ARGUMENT };
    // SAFETY: the caller gives the function together with its data.
    contain(|| switchboard::each_queue(|queue, agent| unsafe { visit(queue, agent, data) })).map_or(ERROR, |()| SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofiler_attach_set_write_interceptor(
    queue: *mut c_void,
    function: Option<Interceptor>,
    data: *mut c_void,
) -> c_int {
    // SAFETY: as above.
    match contain(|| unsafe { switchboard::set_interceptor(queue, function.zip(Some(data))) }) {
        Some(Ok(())) => SUCCESS,
        Some(Err(Unset::UnknownQueue)) => INVALID_ARGUMENT,
        Some(Err(Unset::StillRunning)) | None => ERROR,
    }
}
