/* Buffers gather records, and hand them to a tool in batches on another thread. A process has up to 1,024.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_BUFFER_H
#define WAVETAP_SDK_BUFFER_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_buffer_category_t {
    ROCPROFILER_BUFFER_CATEGORY_NONE = 0,
    ROCPROFILER_BUFFER_CATEGORY_TRACING,
    ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
    ROCPROFILER_BUFFER_CATEGORY_COUNTERS, /* the only one that is sent */
    ROCPROFILER_BUFFER_CATEGORY_LAST
} rocprofiler_buffer_category_t;

/* What happens when a buffer is full while the tool still has its last batch. */
typedef enum rocprofiler_buffer_policy_t {
    ROCPROFILER_BUFFER_POLICY_NONE = 0, /* as DISCARD */
    ROCPROFILER_BUFFER_POLICY_DISCARD,  /* whole dispatches are dropped, and their records counted */
    ROCPROFILER_BUFFER_POLICY_LOSSLESS, /* the GPU waits */
    ROCPROFILER_BUFFER_POLICY_LAST
} rocprofiler_buffer_policy_t;

typedef struct rocprofiler_record_header_t {
    __extension__ union {
        __extension__ struct {
            uint32_t category, kind;
        };
        uint64_t hash;
    };
    void* payload;
} rocprofiler_record_header_t;

/* Takes a batch, which is valid during the call. */
typedef void (*rocprofiler_buffer_tracing_cb_t)(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer, rocprofiler_record_header_t** records,
    size_t count,
    void* data, uint64_t dropped);

/* Only within a tool's initialize function. A batch goes out once it has `watermark` bytes of payloads, and when the
 * tool is finalised. It can exceed `size` by one dispatch's records. */
rocprofiler_status_t rocprofiler_create_buffer(
    rocprofiler_context_id_t context, size_t size, size_t watermark, rocprofiler_buffer_policy_t policy,
    rocprofiler_buffer_tracing_cb_t callback, void* data, rocprofiler_buffer_id_t* buffer);

/* These two return when all records so far have been delivered. On the buffer's own thread, or if its callback does not
 * return, they give BUFFER_BUSY. */
rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t buffer);
rocprofiler_status_t rocprofiler_destroy_buffer(rocprofiler_buffer_id_t buffer);

ROCPROFILER_EXTERN_C_FINI

#endif
