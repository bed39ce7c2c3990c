/* Decodes one trace from memory, and prints each wave. Usage: waves TRACE */
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>

#include <stdio.h>
#include <string.h>

typedef rocprofiler_thread_trace_decoder_status_t status_t;

static uint8_t trace[1 << 20];
static uint64_t unread;

static uint64_t next_trace(uint8_t** buffer, uint64_t* size, void* user) {
    (void)user;
    *buffer = trace;
    *size = unread;
    unread = 0;
    return *size;
}

/* A real client asks its disassembler. This one's kernel is all vector moves. */
static status_t instruction_at(char* text, uint64_t* bytes, uint64_t* size, rocprofiler_thread_trace_decoder_pc_t pc,
                               void* user) {
    (void)pc, (void)user;
    memcpy(text, "v_mov_b32", *size = 9);
    *bytes = 4;
    return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
}

static status_t take(rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* user) {
    (void)user;
    for (uint64_t n = 0; n < count; n++) {
        if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO) {
            puts(rocprof_trace_decoder_get_info_string(((rocprofiler_thread_trace_decoder_info_t*)records)[n]));
        } else if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY) {
            const rocprofiler_thread_trace_decoder_occupancy_t* it = (rocprofiler_thread_trace_decoder_occupancy_t*)records + n;
            printf("slot %d: start %d, engine %d\n", it->wave_id, (int)it->start, (int)it->me_id);
        } else if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) {
            const rocprofiler_thread_trace_decoder_wave_t* wave = (rocprofiler_thread_trace_decoder_wave_t*)records + n;
            for (uint64_t i = 0; i < wave->instructions_size; i++) {
                const rocprofiler_thread_trace_decoder_inst_t* it = wave->instructions_array + i;
                printf("%#x: category %d, stall %d of %d\n", (unsigned)it->pc.address, (int)it->category, (int)it->stall,
                       it->duration);
            }
        }
    }
    return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
}

int main(int argc, char** argv) {
    FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 2;
    unread = fread(trace, 1, sizeof trace, file);
    fclose(file);
    status_t status = rocprof_trace_decoder_parse_data(next_trace, take, instruction_at, NULL);
    puts(rocprof_trace_decoder_get_status_string(status));
    return status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
}
