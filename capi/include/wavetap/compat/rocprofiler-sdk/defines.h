/* The macros that the other headers share.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_DEFINES_H
#define WAVETAP_SDK_DEFINES_H

#ifdef __cplusplus
#define ROCPROFILER_EXTERN_C_INIT extern "C" {
#define ROCPROFILER_EXTERN_C_FINI }
#else
#define ROCPROFILER_EXTERN_C_INIT
#define ROCPROFILER_EXTERN_C_FINI
#endif

#define ROCPROFILER_API
#define ROCPROFILER_PUBLIC_API __attribute__((visibility("default")))

#include <stddef.h>
#include <stdint.h>

#endif
