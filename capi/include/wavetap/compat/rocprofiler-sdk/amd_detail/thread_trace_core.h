/* Version 0's names for what experimental/thread-trace/core.h describes.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_CORE_H
#define WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_CORE_H

#ifndef ROCPROFILER_VERSION_MAJOR
#define ROCPROFILER_VERSION_MAJOR 0
#elif ROCPROFILER_VERSION_MAJOR != 0
#error "this header is version 0's; include it first, or compile with -DROCPROFILER_VERSION_MAJOR=0"
#endif

#include <rocprofiler-sdk/experimental/thread-trace/core.h>
#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_att_parameter_type_t {
    ROCPROFILER_ATT_PARAMETER_TARGET_CU = 0,
    ROCPROFILER_ATT_PARAMETER_SHADER_ENGINE_MASK,
    ROCPROFILER_ATT_PARAMETER_BUFFER_SIZE,
    ROCPROFILER_ATT_PARAMETER_SIMD_SELECT,
    ROCPROFILER_ATT_PARAMETER_PERFCOUNTERS_CTRL,
    ROCPROFILER_ATT_PARAMETER_PERFCOUNTER,
    ROCPROFILER_ATT_PARAMETER_SERIALIZE_ALL,
    ROCPROFILER_ATT_PARAMETER_LAST
} rocprofiler_att_parameter_type_t;

typedef struct rocprofiler_att_parameter_t {
    rocprofiler_att_parameter_type_t type;
    WAVETAP_SDK_PARAMETER_VALUE;
} rocprofiler_att_parameter_t;

typedef rocprofiler_thread_trace_shader_data_callback_t rocprofiler_att_shader_data_callback_t;

ROCPROFILER_EXTERN_C_FINI

#endif
