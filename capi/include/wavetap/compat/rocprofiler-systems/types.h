/* The callbacks that the region functions go through, and their results.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SYSTEMS_TYPES_H
#define WAVETAP_SYSTEMS_TYPES_H

#include <rocprofiler-systems/categories.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives 0 if it succeeds. */
typedef int (*rocprofsys_trace_func_t)(void);
typedef int (*rocprofsys_region_func_t)(const char* name);
typedef int (*rocprofsys_annotated_region_func_t)(const char* name, rocprofsys_annotation_t* list, size_t count);

typedef struct rocprofsys_user_callbacks {
    rocprofsys_trace_func_t start_trace, stop_trace, start_thread_trace, stop_thread_trace;
    rocprofsys_region_func_t push_region, pop_region, progress;
    rocprofsys_annotated_region_func_t push_annotated_region, pop_annotated_region, annotated_progress;
} rocprofsys_user_callbacks_t;

#ifndef ROCPROFSYS_USER_CALLBACKS_INIT
#define ROCPROFSYS_USER_CALLBACKS_INIT {NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}
#endif

typedef enum ROCPROFSYS_USER_CONFIGURE_MODE {
    ROCPROFSYS_USER_UNION_CONFIG,     /* takes the given callbacks that are not null */
    ROCPROFSYS_USER_REPLACE_CONFIG,   /* takes all of them */
    ROCPROFSYS_USER_INTERSECT_CONFIG, /* keeps only the callbacks that equal the given ones */
    ROCPROFSYS_USER_CONFIGURE_MODE_LAST
} rocprofsys_user_configure_mode_t;

typedef enum ROCPROFSYS_USER_ERROR {
    ROCPROFSYS_USER_SUCCESS,
    ROCPROFSYS_USER_ERROR_NO_BINDING,       /* the callback is null, as it is when no profiler started the program */
    ROCPROFSYS_USER_ERROR_BAD_VALUE,        /* a name is null */
    ROCPROFSYS_USER_ERROR_INVALID_CATEGORY, /* no such mode */
    ROCPROFSYS_USER_ERROR_INTERNAL,         /* the callback failed, as wavetap's does for a pop that matches nothing */
    ROCPROFSYS_USER_ERROR_LAST
} rocprofsys_user_error_t;

#ifdef __cplusplus
}
#endif

#endif
