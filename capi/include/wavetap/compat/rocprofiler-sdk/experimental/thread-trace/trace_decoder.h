/* Decodes traces against code objects. The decoder is built in, and needs no disassembler.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_TRACE_DECODER_H
#define WAVETAP_SDK_EXPERIMENTAL_THREAD_TRACE_TRACE_DECODER_H

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder_types.h>
#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef struct rocprofiler_thread_trace_decoder_id_t { uint64_t handle; } rocprofiler_thread_trace_decoder_id_t;

/* `folder`, where AMD's SDK looks for its decoder, is ignored. */
rocprofiler_status_t rocprofiler_thread_trace_decoder_create(
    rocprofiler_thread_trace_decoder_id_t* decoder, const char* folder);
void rocprofiler_thread_trace_decoder_destroy(rocprofiler_thread_trace_decoder_id_t decoder);

/* Copies a code object's ELF file. `id` and `address` are its code_object_id and load_delta. */
rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_load(
    rocprofiler_thread_trace_decoder_id_t decoder, uint64_t id, uint64_t address, uint64_t load_size, const void* elf,
    uint64_t elf_size);
rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_unload(
    rocprofiler_thread_trace_decoder_id_t decoder, uint64_t id);

/* Takes `count` records of one type. They, and a wave's arrays, are valid only during the call. */
typedef void (*rocprofiler_thread_trace_decoder_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* data);

/* Decodes what a shader callback was given. Damage after the header is an INFO record, and no failure.
 * INVALID_ARGUMENT means an unknown decoder or no trace, and AGENT_ARCH_NOT_SUPPORTED one from a newer GPU. */
rocprofiler_status_t rocprofiler_trace_decode(
    rocprofiler_thread_trace_decoder_id_t decoder, rocprofiler_thread_trace_decoder_callback_t callback, void* trace,
    uint64_t size, void* data);

const char* rocprofiler_thread_trace_decoder_info_string(
    rocprofiler_thread_trace_decoder_id_t decoder, rocprofiler_thread_trace_decoder_info_t info);

ROCPROFILER_EXTERN_C_FINI

#endif
