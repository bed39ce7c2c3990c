/* The one type of HSA's that the other headers need. HSA's own header is used if it can be found.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_HSA_H
#define WAVETAP_SDK_HSA_H

#if defined(__has_include) && __has_include(<hsa/hsa.h>)
#include <hsa/hsa.h>
#else
#include <stdint.h>
typedef struct hsa_agent_s { uint64_t handle; } hsa_agent_t;
#endif

#include <rocprofiler-sdk/defines.h>

#endif
