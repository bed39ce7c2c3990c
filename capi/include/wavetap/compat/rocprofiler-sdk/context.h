/* A context is a set of services that are started and stopped together. A process has up to 64.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_CONTEXT_H
#define WAVETAP_SDK_CONTEXT_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

/* Only within a tool's initialize function; elsewhere it gives CONFIGURATION_LOCKED. *context must be 0 before. */
rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context);

/* It is told of the code that is already loaded. CONTEXT_CONFLICT means that another started context counts. */
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context);

/* The dispatches that it has chosen still give their results. */
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context);

/* These two set *answer to 1 or 0. */
rocprofiler_status_t rocprofiler_context_is_active(rocprofiler_context_id_t context, int* answer);
rocprofiler_status_t rocprofiler_context_is_valid(rocprofiler_context_id_t context, int* answer);

ROCPROFILER_EXTERN_C_FINI

#endif
