//! The functions that are particular to rocprofiler-sdk 1.0.

#![allow(unsafe_code)]

use std::ffi::c_void;
use wavetap_sdk::counters::{configs, service};
use wavetap_sdk::thread_trace::{self, DispatchCallback, Parameter, ShaderCallback};
use wavetap_sdk::{Abi, export};

wavetap_sdk::export_sdk!(Abi::V1);

export! {
    unsafe fn rocprofiler_configure_dispatch_thread_trace_service(
        context: u64,
        agent: u64,
        parameters: *const Parameter,
        count: usize,
        choose: Option<DispatchCallback>,
        take: Option<ShaderCallback>,
        data: *mut c_void,
    ) {
        thread_trace::configure(context, Some(agent), wavetap_sdk::list(parameters, count), choose, take, data)
    }

    unsafe fn rocprofiler_create_counter_config(agent: u64, counters: *const u64, count: usize, out: Option<&mut u64>) {
        configs::create(agent, wavetap_sdk::list(counters, count)?, out)
    }

    fn rocprofiler_destroy_counter_config(config: u64) {
        configs::destroy(config)
    }

    unsafe fn rocprofiler_configure_buffer_dispatch_counting_service(
        context: u64,
        buffer: u64,
        choose: Option<service::DispatchCallback>,
        data: *mut c_void,
    ) {
        service::configure_buffered(context, buffer, choose, data)
    }
}
