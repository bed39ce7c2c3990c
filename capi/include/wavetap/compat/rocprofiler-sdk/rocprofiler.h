/* The part of AMD's rocprofiler-sdk that wavetap implements, but for thread trace, which has its own headers.
 * Capture is not yet run on hardware.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_ROCPROFILER_H
#define WAVETAP_SDK_ROCPROFILER_H

#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/context.h>
#include <rocprofiler-sdk/counter_config.h>
#include <rocprofiler-sdk/counters.h>
#include <rocprofiler-sdk/dispatch_counting_service.h>
#include <rocprofiler-sdk/external_correlation.h>
#include <rocprofiler-sdk/internal_threading.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/version.h>

#endif
