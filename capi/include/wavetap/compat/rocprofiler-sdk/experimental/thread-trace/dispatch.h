/* Traces chosen dispatches, in version 1. Not yet run on hardware.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_DISPATCH_H
#define WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_DISPATCH_H

#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/experimental/thread-trace/core.h>
#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

#if ROCPROFILER_VERSION_MAJOR == 0
#error "version 0 has this service in <rocprofiler-sdk/amd_detail/thread_trace.h>"
#endif

typedef enum rocprofiler_thread_trace_control_flags_t {
    ROCPROFILER_THREAD_TRACE_CONTROL_NONE = 0,
    ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP = 3
} rocprofiler_thread_trace_control_flags_t;

/* Says whether to trace a dispatch: any value but NONE does. *user_data goes to the shader callback.
 * It runs under the runtime's lock on the queue, so it must not wait for the GPU. */
typedef rocprofiler_thread_trace_control_flags_t (*rocprofiler_thread_trace_dispatch_callback_t)(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_async_correlation_id_t correlation,
    rocprofiler_kernel_id_t kernel, rocprofiler_dispatch_id_t dispatch, void* data, rocprofiler_user_data_t* user_data);

/* Sets the service up for one GPU, or replaces that GPU's settings. Traced dispatches of a GPU run one at a time.
 * An agent that cannot be traced is no error, and gives no traces.
 *
 * Returns SUCCESS, or:
 *   CONFIGURATION_LOCKED  it is called outside a tool's initialize function
 *   CONTEXT_NOT_FOUND     there is no such context
 *   INVALID_ARGUMENT      a callback is null, or a parameter is unknown or beyond its limit
 *   CONTEXT_INVALID       counters are to be streamed, and the context also counts */
rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent, rocprofiler_thread_trace_parameter_t* parameters,
    size_t count, rocprofiler_thread_trace_dispatch_callback_t dispatch_callback,
    rocprofiler_thread_trace_shader_data_callback_t shader_callback, void* data);

ROCPROFILER_EXTERN_C_FINI

#endif
