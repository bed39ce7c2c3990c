/* The library's own threads: one for each queue, and those that deliver buffers. They block all signals.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_INTERNAL_THREADING_H
#define WAVETAP_SDK_INTERNAL_THREADING_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_runtime_library_t {
    ROCPROFILER_LIBRARY = 1,
    ROCPROFILER_HSA_LIBRARY = 2,
    ROCPROFILER_HIP_LIBRARY = 4,
    ROCPROFILER_MARKER_LIBRARY = 8
} rocprofiler_runtime_library_t;

typedef void (*rocprofiler_internal_thread_library_cb_t)(rocprofiler_runtime_library_t library, void* data);

/* Has the two functions called around the start of each thread. Either may be null. Of the bits in `libraries`, only
 * ROCPROFILER_LIBRARY has an effect. */
rocprofiler_status_t rocprofiler_at_internal_thread_create(
    rocprofiler_internal_thread_library_cb_t before, rocprofiler_internal_thread_library_cb_t after, int libraries,
    void* data);

typedef struct rocprofiler_callback_thread_t { uint64_t handle; } rocprofiler_callback_thread_t;

/* These two give a buffer a thread of its own, within a tool's initialize function. Other buffers share one. */
rocprofiler_status_t rocprofiler_create_callback_thread(rocprofiler_callback_thread_t* thread);
rocprofiler_status_t rocprofiler_assign_callback_thread(
    rocprofiler_buffer_id_t buffer, rocprofiler_callback_thread_t thread);

ROCPROFILER_EXTERN_C_FINI

#endif
