/* Traces chosen dispatches, in version 0. Not yet run on hardware.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_DISPATCH_H
#define WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_DISPATCH_H

#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/amd_detail/thread_trace_core.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_att_control_flags_t {
    ROCPROFILER_ATT_CONTROL_NONE = 0,
    ROCPROFILER_ATT_CONTROL_START_AND_STOP = 3
} rocprofiler_att_control_flags_t;

/* As rocprofiler_thread_trace_dispatch_callback_t, in experimental/thread-trace/dispatch.h. */
typedef rocprofiler_att_control_flags_t (*rocprofiler_att_dispatch_callback_t)(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_correlation_id_t correlation,
    rocprofiler_kernel_id_t kernel, rocprofiler_dispatch_id_t dispatch, void* data, rocprofiler_user_data_t* user_data);

/* Sets the service up for every GPU that can be traced. It gives the statuses of version 1's function, and
 * SERVICE_ALREADY_CONFIGURED for a second call on one context. */
rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_att_parameter_t* parameters, size_t count,
    rocprofiler_att_dispatch_callback_t dispatch_callback, rocprofiler_att_shader_data_callback_t shader_callback,
    void* data);

ROCPROFILER_EXTERN_C_FINI

#endif
