/* The parameters of a thread trace, and the callback that takes it. Version 0 has the same under other names.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_CORE_H
#define WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_CORE_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

/* The defaults are in brackets, with version 0's second where it differs. */
typedef enum rocprofiler_thread_trace_parameter_type_t {
    /* The CU of each engine whose instructions are traced, or on RDNA the WGP: 0 to 15 [1]. Where the GPU lacks it,
     * one that it has is traced. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU = 0,
    /* A bit for each shader engine [0x1, 0x21]. Those that the GPU lacks are ignored, but one must be left. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK,
    /* The bytes that the engines share [128 MiB]: at least 1 MiB, or in version 0 from 256 KiB to below 2 GiB. After
     * 4 KiB for each of 64 engines that is not traced, each traced one needs 128 KiB, and may have less than 16 GiB,
     * or on gfx11 less than 512 MiB. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE,
    /* On gfx9 a bit for each SIMD; on RDNA its low two bits are the one SIMD [0xf, 0x7]. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT,
    /* How seldom streamed counters are read: 1 to 32. It is needed if there are any. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL,
    /* A counter to stream, up to eight times. Any but gfx9's SQ counters is left out. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER,
    /* Whether dispatches that are not traced also run one at a time [0]. */
    ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL,
    ROCPROFILER_THREAD_TRACE_PARAMETER_LAST
} rocprofiler_thread_trace_parameter_type_t;

/* The value of a parameter, in both versions. */
#define WAVETAP_SDK_PARAMETER_VALUE                  \
    __extension__ union {                            \
        uint64_t value;                              \
        __extension__ struct {                       \
            rocprofiler_counter_id_t counter_id;     \
            uint64_t simd_mask : 4; /* that count */ \
        };                                           \
    }

typedef struct rocprofiler_thread_trace_parameter_t {
    rocprofiler_thread_trace_parameter_type_t type;
    WAVETAP_SDK_PARAMETER_VALUE;
} rocprofiler_thread_trace_parameter_t;

/* Takes one engine's trace, as an .att file has it. It comes for each traced engine in rising order, even if the trace
 * is empty, on a thread of the library's. The bytes are valid during the call, and the GPU's next traced dispatch
 * waits for it. The program may already have seen the dispatch complete. */
typedef void (*rocprofiler_thread_trace_shader_data_callback_t)(
    rocprofiler_agent_id_t agent, int64_t shader_engine, void* data, size_t size, rocprofiler_user_data_t user_data);

ROCPROFILER_EXTERN_C_FINI

#endif
