/* Calls each function that takes a handle, and prints how many instructions were attributed.
 * Usage: handles TRACE CODE_OBJECT */

#include <assert.h>
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <stdio.h>

#define STATUS(name) ROCPROFILER_THREAD_TRACE_DECODER_STATUS_##name
#define CALL(name, ...) rocprof_trace_decoder_##name(__VA_ARGS__)

static uint8_t trace[1 << 20], object[1 << 16], cut[1 << 20];
static uint64_t dispatch_offset;

static rocprofiler_thread_trace_decoder_status_t take(rocprofiler_thread_trace_decoder_record_type_t type,
                                                      void* records, uint64_t count, void* attributed) {
    rocprofiler_thread_trace_decoder_wave_t* wave = records;
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH && count > 0)
        dispatch_offset = ((rocprofiler_thread_trace_decoder_dispatch_t*)records)->byte_offset;
    for (uint64_t at = 0; type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE && at < wave->instructions_size; at++)
        *(int*)attributed += wave->instructions_array[at].pc.code_object_id == 1;
    return STATUS(SUCCESS);
}

static uint64_t read_into(void* bytes, size_t room, const char* path) {
    FILE* file = fopen(path, "rb");
    size_t size = fread(bytes, 1, room, file);
    return fclose(file), size;
}

int main(int argc, char** argv) {
    assert(argc == 3);
    uint64_t size = read_into(trace, sizeof trace, argv[1]), object_size = read_into(object, sizeof object, argv[2]);
    rocprof_trace_decoder_handle_t handle;
    int whole = 0, of_cut = 0, unloaded = 0;
    assert(CALL(create_handle, NULL) == STATUS(ERROR_INVALID_ARGUMENT) && !CALL(create_handle, &handle));
    assert(!CALL(set_isa_callback, handle, NULL, NULL) && !CALL(set_se_data_callback, handle, NULL, NULL));
    assert(!CALL(codeobj_load, handle, 1, 0, 0, object, object_size));
    assert(!CALL(quick_scan, handle, 0, trace, size, take, NULL) && dispatch_offset > 8);

    uint64_t room = 1, from = dispatch_offset;
    assert(CALL(build_standalone, handle, 0, trace, size, from, size, cut, &room) == STATUS(ERROR_OUT_OF_RESOURCES));
    assert(!CALL(build_standalone, handle, 0, trace, size, from, size, cut, &room));
    assert(!CALL(parse, handle, trace, size, take, &whole) && !CALL(parse, handle, cut, room, take, &of_cut));
    assert(!CALL(codeobj_unload, handle, 1) && !CALL(parse, handle, trace, size, take, &unloaded));
    assert(CALL(parse, handle, NULL, size, take, NULL) == STATUS(ERROR_INVALID_ARGUMENT));
    assert(!CALL(destroy_handle, handle) && CALL(destroy_handle, handle) == STATUS(ERROR_INVALID_ARGUMENT));
    printf("%d %d %d\n", whole, of_cut, unloaded);
    return 0;
}
