/* Version 0's name for counter_config.h.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_PROFILE_CONFIG_H
#define WAVETAP_SDK_PROFILE_CONFIG_H

#ifndef ROCPROFILER_VERSION_MAJOR
#define ROCPROFILER_VERSION_MAJOR 0
#endif

#include <rocprofiler-sdk/counter_config.h>

#endif
