/* Reads counters for each dispatch. Not yet run on hardware.
 * While a context with this service is started, all dispatches of a GPU run one at a time.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_DISPATCH_COUNTING_SERVICE_H
#define WAVETAP_SDK_DISPATCH_COUNTING_SERVICE_H

#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/counter_config.h>
#include <rocprofiler-sdk/counters.h>

ROCPROFILER_EXTERN_C_INIT

typedef struct rocprofiler_kernel_dispatch_info_t {
    uint64_t size; /* of this structure */
    rocprofiler_agent_id_t agent_id;
    rocprofiler_queue_id_t queue_id;
    rocprofiler_kernel_id_t kernel_id;
    rocprofiler_dispatch_id_t dispatch_id;
    uint32_t private_segment_size, group_segment_size;
    rocprofiler_dim3_t workgroup_size, grid_size; /* in threads */
    uint8_t reserved_padding[56];
} rocprofiler_kernel_dispatch_info_t;

typedef struct rocprofiler_dispatch_counting_service_data_t {
    uint64_t size; /* of this structure */
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp, end_timestamp; /* of the kernel; 0 before it ran, or if not known */
    rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_data_t;

/* In a buffer, this comes right before the dispatch's values, and in the same batch. */
typedef struct rocprofiler_dispatch_counting_service_record_t {
    uint64_t size; /* of this structure */
    uint64_t num_records;
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp, end_timestamp;
    rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_record_t;

/* The kinds of the category ROCPROFILER_BUFFER_CATEGORY_COUNTERS. */
typedef enum rocprofiler_counter_record_kind_t {
    ROCPROFILER_COUNTER_RECORD_NONE = 0,
    ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER, /* the record above */
    ROCPROFILER_COUNTER_RECORD_VALUE,                            /* rocprofiler_counter_record_t */
    ROCPROFILER_COUNTER_RECORD_LAST
} rocprofiler_counter_record_kind_t;

/* Sets *config to one of the dispatch's GPU, or leaves it 0 to count nothing. *user_data comes back with the values.
 * It runs under the runtime's lock on the queue, so it must not wait for the GPU. */
typedef void (*rocprofiler_dispatch_counting_service_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_config_id_t* config,
    rocprofiler_user_data_t* user_data, void* data);

/* Takes all values of a dispatch, on a thread of the library's. They are valid during the call, and the GPU's next
 * dispatch waits for it. The program may already have seen the dispatch complete. */
typedef void (*rocprofiler_dispatch_counting_record_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_record_t* records, size_t count,
    rocprofiler_user_data_t user_data, void* data);

/* A context has the service once, in either form. CONTEXT_INVALID means that the context is unknown, or that it
 * streams counters into a trace. */
rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context, rocprofiler_dispatch_counting_service_cb_t dispatch_callback, void* dispatch_data,
    rocprofiler_dispatch_counting_record_cb_t record_callback, void* record_data);

/* With a buffer, a dispatch's records are in it by the time that the program sees the dispatch complete. */
#if ROCPROFILER_VERSION_MAJOR == 0
typedef rocprofiler_dispatch_counting_service_cb_t rocprofiler_dispatch_counting_service_callback_t;
typedef rocprofiler_dispatch_counting_record_cb_t rocprofiler_profile_counting_record_callback_t;
rocprofiler_status_t rocprofiler_configure_buffered_dispatch_counting_service(
#else
rocprofiler_status_t rocprofiler_configure_buffer_dispatch_counting_service(
#endif
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
    rocprofiler_dispatch_counting_service_cb_t callback,
    void* data);

ROCPROFILER_EXTERN_C_FINI

#endif
