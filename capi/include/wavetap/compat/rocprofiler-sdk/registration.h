/* How a tool starts and ends.
 *
 * Tools start with the HSA runtime: first those in ROCP_TOOL_LIBRARIES, which has colons between them, and then any
 * loaded object that exports rocprofiler_configure. All are configured, and then all are initialised.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_REGISTRATION_H
#define WAVETAP_SDK_REGISTRATION_H

#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

typedef struct rocprofiler_client_id_t {
#if ROCPROFILER_VERSION_MAJOR != 0
    size_t size; /* of this structure */
#endif
    const char* name; /* the tool may set it */
    const uint32_t handle;
} rocprofiler_client_id_t;

/* Finalises a tool before the process exits. */
typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t client);

/* Makes the tool's contexts and services. Its result is ignored. */
typedef int (*rocprofiler_tool_initialize_t)(rocprofiler_client_finalize_t finalize, void* tool_data);

/* Comes once, after the tool's contexts have stopped and their results have been given. No callback follows it. */
typedef void (*rocprofiler_tool_finalize_t)(void* tool_data);

typedef struct rocprofiler_tool_configure_result_t {
    size_t size; /* of this structure */
    rocprofiler_tool_initialize_t initialize;
    rocprofiler_tool_finalize_t finalize;
    void* tool_data;
} rocprofiler_tool_configure_result_t;

typedef rocprofiler_tool_configure_result_t* (*rocprofiler_configure_func_t)(
    uint32_t version, const char* version_text, uint32_t priority, rocprofiler_client_id_t* client);

/* The tool defines this. It returns null to stay out. `priority` is its place among the tools, from 0. */
rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* version_text, uint32_t priority,
    rocprofiler_client_id_t* client) ROCPROFILER_PUBLIC_API;

/* Starts the tools now, with this one first. Once they have started, it gives CONFIGURATION_LOCKED. */
rocprofiler_status_t rocprofiler_force_configure(rocprofiler_configure_func_t configure);

/* These two set *stage to 0 before, -1 during and 1 after. */
rocprofiler_status_t rocprofiler_is_initialized(int* stage);
rocprofiler_status_t rocprofiler_is_finalized(int* stage);

ROCPROFILER_EXTERN_C_FINI

#endif
