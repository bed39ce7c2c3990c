/* The decoder's records. A pc's fields also have version 1's names, addr and marker_id.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_TRACE_DECODER_TYPES_H
#define WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_TRACE_DECODER_TYPES_H

#define WAVETAP_SDK_PC_NAMES
#include "../../../../../rocprof_trace_decoder/trace_decoder_types.h"

#endif
