/* Sets and changes the interceptors of a running program's queues. Not yet run on hardware.
 * Start the program with librocprofiler-sdk-attach.so in HSA_TOOLS_LIB. Any thread may call these, also from within
 * their callbacks. Each gives 0, or 19 for a bad argument.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_ATTACH_QUEUE_REGISTRATION_H
#define WAVETAP_SDK_ATTACH_QUEUE_REGISTRATION_H

#include <hsa/hsa.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*hsa_amd_queue_intercept_packet_writer_t)(const void* packets, uint64_t count);

/* It runs under the runtime's lock on the queue. It must call `write` once, and must not wait for the GPU. */
typedef void (*write_interceptor_t)(const void* packets, uint64_t count, uint64_t first_index, void* data,
                                    hsa_amd_queue_intercept_packet_writer_t write);

typedef void (*rocprof_attach_queue_iterator_t)(hsa_queue_t* queue, hsa_agent_t agent, void* data);

/* Visits each queue. Another thread that destroys the one being visited waits for the visit. */
int rocprofiler_attach_iterate_all_queues(rocprof_attach_queue_iterator_t visit, void* data);

/* Replaces the function and its data as a pair. With a null function, packets pass unchanged.
 * When it gives 0, no other thread is in the former function, so the former data may be freed. It gives 1 if the pair
 * was replaced, but the former function did not return within WAVETAP_WATCHDOG seconds. */
int rocprofiler_attach_set_write_interceptor(hsa_queue_t* queue, write_interceptor_t function, void* data);

#ifdef __cplusplus
}
#endif

#endif
