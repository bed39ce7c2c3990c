/* wavetap has two versions of the SDK's interface, and a program must be compiled for the one that it is linked to.
 * Version 1 (librocprofiler-sdk.so.1) is the default. For version 0 (librocprofiler-sdk.so.0), compile with
 * -DROCPROFILER_VERSION_MAJOR=0, or include a header from amd_detail/ first.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_VERSION_H
#define WAVETAP_SDK_VERSION_H

#ifndef ROCPROFILER_VERSION_MAJOR
#define ROCPROFILER_VERSION_MAJOR 1
#endif

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

#if ROCPROFILER_VERSION_MAJOR == 0
#define ROCPROFILER_VERSION_MINOR 6
typedef rocprofiler_async_correlation_id_t rocprofiler_correlation_id_t;
#else
#define ROCPROFILER_VERSION_MINOR 0
typedef struct rocprofiler_correlation_id_t {
    uint64_t internal;
    rocprofiler_user_data_t external;
    uint64_t ancestor; /* always 0 */
} rocprofiler_correlation_id_t;
#endif

#define ROCPROFILER_VERSION_PATCH 0
#define ROCPROFILER_VERSION (10000 * ROCPROFILER_VERSION_MAJOR + 100 * ROCPROFILER_VERSION_MINOR)

/* The library's own version. Any of the pointers may be null. */
rocprofiler_status_t rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch);

ROCPROFILER_EXTERN_C_FINI

#endif
