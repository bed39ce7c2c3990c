/* A program's own ids for what it is doing. Each context has a stack of them for each thread. A counted dispatch
 * carries the id that was on top when its thread claimed the packet's slot, or else 0.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXTERNAL_CORRELATION_H
#define WAVETAP_SDK_EXTERNAL_CORRELATION_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

rocprofiler_status_t rocprofiler_push_external_correlation_id(
    rocprofiler_context_id_t context, rocprofiler_thread_id_t thread, rocprofiler_user_data_t id);

/* `id` may be null. An empty stack gives INVALID_ARGUMENT. */
rocprofiler_status_t rocprofiler_pop_external_correlation_id(
    rocprofiler_context_id_t context, rocprofiler_thread_id_t thread, rocprofiler_user_data_t* id);

ROCPROFILER_EXTERN_C_FINI

#endif
