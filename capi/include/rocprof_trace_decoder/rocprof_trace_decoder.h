/* wavetap's thread-trace decoder, behind the interface of AMD's rocprof-trace-decoder 0.2.
 * Link with -lrocprof-trace-decoder. Every function may be called from any thread, and from within a callback.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_ROCPROF_TRACE_DECODER_H
#define WAVETAP_ROCPROF_TRACE_DECODER_H

#include "trace_decoder_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST
} rocprofiler_thread_trace_decoder_status_t;

/* No callback may throw, or leave by longjmp. */

/* Gives the next trace: one shader engine's whole buffer, with its header. Set *buffer and *buffer_size, and return
 * the size. The bytes are only read, and must stay valid until the next call. Return 0 when there are no more. */
typedef uint64_t (*rocprof_trace_decoder_se_data_callback_t)(uint8_t** buffer, uint64_t* buffer_size, void* userdata);

/* Takes `count` records of one type. They, and a wave's arrays, are valid only during the call.
 * Any status but SUCCESS ends the decoding, and becomes its result. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_trace_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* userdata);

/* Gives the instruction at `address`. On entry, *size is the room in `text`.
 *
 * Copy its text there in LLVM's syntax, with no terminator needed. Set *size to the text's length and *memory_size to
 * the instruction's length in bytes, and return SUCCESS. Only a branch needs its operand.
 * If the room is too small, set *size to what is needed (at most 1 MiB) and return ERROR_OUT_OF_RESOURCES to be
 * asked again. Any other status means that there is no code at that address, and decoding goes on. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_isa_callback_t)(
    char* text, uint64_t* memory_size, uint64_t* size, rocprofiler_thread_trace_decoder_pc_t address, void* userdata);

/* Decodes every trace that se_data_callback gives. `userdata` is passed to all three callbacks.
 *
 * GFXIP is the first record. Rely on no other order between types, or between waves. Damage after the header is not
 * a failure: all that can be decoded is delivered, with an INFO record.
 *
 * Returns SUCCESS, a record callback's own failure, or:
 *   ERROR_INVALID_ARGUMENT     a callback is null
 *   ERROR_INVALID_SHADER_DATA  a buffer does not begin with a trace header
 *   ERROR_NOT_IMPLEMENTED      a trace is from a GPU newer than gfx1250
 *   ERROR_OUT_OF_RESOURCES     memory ran out */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse_data(
    rocprof_trace_decoder_se_data_callback_t se_data_callback, rocprof_trace_decoder_trace_callback_t trace_callback,
    rocprof_trace_decoder_isa_callback_t isa_callback, void* userdata);

/* A decoder that keeps code objects and callbacks. Handles are independent, and threads may share one.
 * Each function below returns ERROR_INVALID_ARGUMENT for an unknown handle, or a null pointer that it needs. */
typedef struct {
    uint64_t handle;
} rocprof_trace_decoder_handle_t;

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_create_handle(rocprof_trace_decoder_handle_t* handle);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_destroy_handle(rocprof_trace_decoder_handle_t handle);

/* Copies an ELF code object, in place of any with the same id. Markers in a trace name it by `load_id`. In a trace with
 * none, its ELF address 0 is at `load_addr`. `load_size` is not used. Returns ERROR if it is not for a known GPU. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_load(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id, uint64_t load_addr, uint64_t load_size, const void* data,
    uint64_t data_size);

/* Returns ERROR if there is none with that id. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_unload(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id);

/* While a callback is set, `parse` asks it in place of the loaded code objects, or of its own `data`. Null unsets it. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_isa_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_isa_callback_t callback, void* userdata);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_se_data_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_se_data_callback_t callback, void* userdata);

/* Decodes one shader engine's trace, with the records and results of `parse_data`. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse(
    rocprof_trace_decoder_handle_t handle, const void* data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void* userdata);

/* Gives only the DISPATCH records and the command processor's EVENT records of one chunk of a gfx9 or gfx12 trace.
 * Their times are 0, and their byte offsets are into the chunk.
 *
 * Chunk 0 has the header, and begins a new trace. Each chunk begins with a token. A later one waits up to a second for
 * another thread to scan the one before it, and else returns ERROR_OUT_OF_RESOURCES. Scanning no bytes succeeds.
 * Returns ERROR_INVALID_SHADER_DATA if there is no header, and ERROR_NOT_IMPLEMENTED for other GPUs. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_quick_scan(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void* data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void* userdata);

/* Makes a trace of more than 8 bytes of a chunk, from a token's offset. It puts the header, the compute registers and
 * the loaded code objects before them. The chunk is the first, or follows one of the last 4,096 that were scanned.
 *
 * *size_out is the room on entry, and the trace's size afterwards. Too little room gives ERROR_OUT_OF_RESOURCES. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_build_standalone(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void* data, uint64_t data_size,
    uint64_t offset_begin, uint64_t offset_end, void* data_out, uint64_t* size_out);

/* These two return a static string for any value. */
const char* rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info);
const char* rocprof_trace_decoder_get_status_string(rocprofiler_thread_trace_decoder_status_t status);

#ifdef __cplusplus
}
#endif

#endif
