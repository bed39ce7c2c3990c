//! The functions that are particular to rocprofiler-sdk 0.6.

#![allow(unsafe_code)]

use std::ffi::c_void;
use wavetap_sdk::counters::{configs, queries, service};
use wavetap_sdk::thread_trace::{self, DispatchCallback, Parameter, ShaderCallback};
use wavetap_sdk::{Abi, export};

wavetap_sdk::export_sdk!(Abi::V0);

export! {
    unsafe fn rocprofiler_configure_dispatch_thread_trace_service(
        context: u64,
        parameters: *const Parameter,
        count: usize,
        choose: Option<DispatchCallback>,
        take: Option<ShaderCallback>,
        data: *mut c_void,
    ) {
        thread_trace::configure(context, None, wavetap_sdk::list(parameters, count), choose, take, data)
    }

    unsafe fn rocprofiler_create_profile_config(agent: u64, counters: *const u64, count: usize, out: Option<&mut u64>) {
        configs::create(agent, wavetap_sdk::list(counters, count)?, out)
    }

    fn rocprofiler_destroy_profile_config(config: u64) {
        configs::destroy(config)
    }

    unsafe fn rocprofiler_configure_buffered_dispatch_counting_service(
        context: u64,
        buffer: u64,
        choose: Option<service::DispatchCallback>,
        data: *mut c_void,
    ) {
        service::configure_buffered(context, buffer, choose, data)
    }

    unsafe fn rocprofiler_iterate_counter_dimensions(
        id: u64,
        take: Option<queries::DimensionsCallback>,
        data: *mut c_void,
    ) {
        queries::iterate_dimensions(id, take, data)
    }
}
