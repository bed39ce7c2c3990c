/* Thread trace, in version 1.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXPERIMENTAL_TRACE_H
#define WAVETAP_SDK_EXPERIMENTAL_TRACE_H

#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>

#endif
