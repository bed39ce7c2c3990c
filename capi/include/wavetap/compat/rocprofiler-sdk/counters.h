/* The counters of this machine's GPUs. They come from the counter_defs.yaml in ROCPROFILER_METRICS_PATH, else from
 * ROCm's, else from a built-in table. A name has one id on all GPUs, and is described as on the first that has it.
 * All strings and arrays that describe a counter stay valid for good.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_COUNTERS_H
#define WAVETAP_SDK_COUNTERS_H

#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

/* A value's counter, and its position in each dimension. */
typedef uint64_t rocprofiler_counter_instance_id_t;
typedef uint64_t rocprofiler_counter_dimension_id_t;

typedef struct rocprofiler_counter_record_t {
    rocprofiler_counter_instance_id_t id;
    double counter_value;
    rocprofiler_dispatch_id_t dispatch_id;
    rocprofiler_user_data_t user_data;
    rocprofiler_agent_id_t agent_id;
} rocprofiler_counter_record_t, rocprofiler_record_counter_t;

typedef struct rocprofiler_counter_record_dimension_info_t {
    const char* name; /* such as "DIMENSION_XCC" */
    size_t instance_size;
    rocprofiler_counter_dimension_id_t id;
} rocprofiler_counter_record_dimension_info_t, rocprofiler_record_dimension_info_t;

typedef struct rocprofiler_counter_dimension_info_t {
    uint64_t size; /* of this structure */
    const char* dimension_name;
    size_t index;
} rocprofiler_counter_dimension_info_t;

/* One of a counter's values. */
typedef struct rocprofiler_counter_record_dimension_instance_info_t {
    uint64_t size; /* of this structure */
    rocprofiler_counter_instance_id_t instance_id;
    uint64_t counter_id;
    uint64_t dimensions_count;
    const rocprofiler_counter_dimension_info_t** dimensions;
} rocprofiler_counter_record_dimension_instance_info_t;

typedef struct rocprofiler_counter_info_v0_t {
    rocprofiler_counter_id_t id;
    const char *name, *description;
    const char *block, *expression; /* one of the two is empty */
    uint8_t is_constant : 1, is_derived : 1;
} rocprofiler_counter_info_v0_t;

typedef struct rocprofiler_counter_info_v1_t {
    uint64_t size; /* of this structure */
    rocprofiler_counter_id_t id;
    const char *name, *description, *block, *expression;
    uint8_t is_constant : 1, is_derived : 1;
    uint64_t dimensions_count;
    const rocprofiler_counter_record_dimension_info_t** dimensions;
    uint64_t dimensions_instances_count;
    const rocprofiler_counter_record_dimension_instance_info_t** dimensions_instances;
} rocprofiler_counter_info_v1_t;

typedef enum rocprofiler_counter_info_version_id_t {
    ROCPROFILER_COUNTER_INFO_VERSION_NONE = 0,
    ROCPROFILER_COUNTER_INFO_VERSION_0,
    ROCPROFILER_COUNTER_INFO_VERSION_1,
    ROCPROFILER_COUNTER_INFO_VERSION_LAST
} rocprofiler_counter_info_version_id_t;

typedef rocprofiler_status_t (*rocprofiler_available_counters_cb_t)(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count, void* data);

/* Calls `callback` once with all of a GPU's counters, and returns its status. */
rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_available_counters_cb_t callback, void* data);

/* Fills in the structure of this version. */
rocprofiler_status_t rocprofiler_query_counter_info(
    rocprofiler_counter_id_t counter, rocprofiler_counter_info_version_id_t version, void* info);

/* The number of values that a counter gives for each dispatch on this GPU. */
rocprofiler_status_t rocprofiler_query_counter_instance_count(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t counter, size_t* count);

/* These two take a record's id apart. */
rocprofiler_status_t rocprofiler_query_record_counter_id(
    rocprofiler_counter_instance_id_t id, rocprofiler_counter_id_t* counter);
rocprofiler_status_t rocprofiler_query_record_dimension_position(
    rocprofiler_counter_instance_id_t id, rocprofiler_counter_dimension_id_t dimension, size_t* position);

#if ROCPROFILER_VERSION_MAJOR == 0
typedef rocprofiler_status_t (*rocprofiler_available_dimensions_cb_t)(
    rocprofiler_counter_id_t counter, const rocprofiler_record_dimension_info_t* dimensions, size_t count, void* data);

/* Calls `callback` once with all of a counter's dimensions, and returns its status. */
rocprofiler_status_t rocprofiler_iterate_counter_dimensions(
    rocprofiler_counter_id_t counter, rocprofiler_available_dimensions_cb_t callback, void* data);
#endif

ROCPROFILER_EXTERN_C_FINI

#endif
