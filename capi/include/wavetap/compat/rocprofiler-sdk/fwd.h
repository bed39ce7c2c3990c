/* The types that are the same in both versions. Names, values and layouts are those of AMD's rocprofiler-sdk.
 *
 * Every function may be called from any thread, from within any callback, and at exit. A null pointer where one is
 * needed gives INVALID_ARGUMENT. Where a status cannot say enough, a line on the standard error stream does.
 * No callback may throw, or leave by longjmp.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_FWD_H
#define WAVETAP_SDK_FWD_H

#include <rocprofiler-sdk/defines.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_status_t {
    ROCPROFILER_STATUS_SUCCESS = 0,
    ROCPROFILER_STATUS_ERROR,
    ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_THREAD_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_CONTEXT_ERROR,
    ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID,
    ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED,
    ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT,
    ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO,
    ROCPROFILER_STATUS_ERROR_BUFFER_BUSY,
    ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED,
    ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED,
    ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED,
    ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI,
    ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT,
    ROCPROFILER_STATUS_ERROR_FINALIZED,
    ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED,
    ROCPROFILER_STATUS_ERROR_DIM_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_PROFILE_COUNTER_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_AST_GENERATION_FAILED,
    ROCPROFILER_STATUS_ERROR_AST_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_AQL_NO_EVENT_COORD,
    ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL,
    ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES,
    ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND,
    ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT,
    ROCPROFILER_STATUS_INTERNAL_NO_AGENT_CONTEXT,
    ROCPROFILER_STATUS_ERROR_SAMPLE_RATE_EXCEEDED,
    ROCPROFILER_STATUS_ERROR_NO_PROFILE_QUEUE,
    ROCPROFILER_STATUS_ERROR_NO_HARDWARE_COUNTERS,
    ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH,
    ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE,
    ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT,
    ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED,
    ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED,
    ROCPROFILER_STATUS_LAST
} rocprofiler_status_t;

/* Handles. None is 0. */
typedef struct rocprofiler_agent_id_t { uint64_t handle; } rocprofiler_agent_id_t;
typedef struct rocprofiler_buffer_id_t { uint64_t handle; } rocprofiler_buffer_id_t;
typedef struct rocprofiler_context_id_t { uint64_t handle; } rocprofiler_context_id_t;
typedef struct rocprofiler_counter_config_id_t { uint64_t handle; } rocprofiler_counter_config_id_t;
typedef struct rocprofiler_counter_id_t { uint64_t handle; } rocprofiler_counter_id_t;
typedef struct rocprofiler_queue_id_t { uint64_t handle; } rocprofiler_queue_id_t;

typedef uint64_t rocprofiler_timestamp_t;   /* nanoseconds of CLOCK_BOOTTIME */
typedef uint64_t rocprofiler_thread_id_t;   /* as gettid() gives it */
typedef uint64_t rocprofiler_kernel_id_t;   /* from 1; 0 for a kernel that the runtime's loader does not know */
typedef uint64_t rocprofiler_dispatch_id_t; /* from 1, over all dispatches of the process */

/* A tool's own value, which is only ever given back. */
typedef union rocprofiler_user_data_t {
    uint64_t value;
    void* ptr;
} rocprofiler_user_data_t;

typedef struct rocprofiler_async_correlation_id_t {
    uint64_t internal;                /* the dispatch's id */
    rocprofiler_user_data_t external; /* see external_correlation.h */
} rocprofiler_async_correlation_id_t;

typedef struct rocprofiler_dim3_t {
    uint32_t x, y, z;
} rocprofiler_dim3_t;

/* These two return a string that stays valid, for any value. */
const char* rocprofiler_get_status_name(rocprofiler_status_t status);
const char* rocprofiler_get_status_string(rocprofiler_status_t status);

rocprofiler_status_t rocprofiler_get_timestamp(rocprofiler_timestamp_t* now);
rocprofiler_status_t rocprofiler_get_thread_id(rocprofiler_thread_id_t* thread);

ROCPROFILER_EXTERN_C_FINI

#endif
