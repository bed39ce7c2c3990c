/* Thread trace, in version 0.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_H
#define WAVETAP_SDK_AMD_DETAIL_THREAD_TRACE_H

#include <rocprofiler-sdk/amd_detail/thread_trace_dispatch.h>

#endif
