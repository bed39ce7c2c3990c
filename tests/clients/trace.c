/* A tool that traces each dispatch of the kernel `gemm`, and prints its waves' instructions.
 * It compiles as C and as C++, for either version of the SDK. Link it into a program, or build it with -shared and
 * name it in ROCP_TOOL_LIBRARIES. */

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdio.h>
#include <string.h>

#if ROCPROFILER_VERSION_MAJOR == 0
#include <rocprofiler-sdk/amd_detail/thread_trace.h>
typedef rocprofiler_att_control_flags_t choice_t;
#else
#include <rocprofiler-sdk/experimental/thread_trace.h>
typedef rocprofiler_thread_trace_control_flags_t choice_t;
#endif

static rocprofiler_context_id_t context;
static rocprofiler_thread_trace_decoder_id_t decoder;
static rocprofiler_kernel_id_t gemm;

static void on_code(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user, void* data) {
    (void)user, (void)data;
    if (record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
        typedef rocprofiler_callback_tracing_code_object_load_data_t code_t;
        code_t* code = (code_t*)record.payload;
        if (record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD)
            rocprofiler_thread_trace_decoder_codeobj_load(decoder, code->code_object_id, code->load_delta,
                                                          code->load_size, (void*)code->memory_base, code->memory_size);
        else
            printf("unloaded %lu\n", code->code_object_id);
    } else if (record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD) {
        typedef rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t kernel_t;
        kernel_t* kernel = (kernel_t*)record.payload;
        if (strcmp(kernel->kernel_name, "gemm.kd") == 0) gemm = kernel->kernel_id;
    }
}

static choice_t on_dispatch(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_async_correlation_id_t correlation,
    rocprofiler_kernel_id_t kernel, rocprofiler_dispatch_id_t dispatch, void* data, rocprofiler_user_data_t* user) {
    (void)agent, (void)queue, (void)correlation, (void)data;
    user->value = dispatch;
    return (choice_t)(kernel == gemm ? 3 : 0);
}

static void on_records(rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* data) {
    rocprofiler_thread_trace_decoder_wave_t* waves = (rocprofiler_thread_trace_decoder_wave_t*)records;
    if (type != ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) return;
    for (uint64_t wave = 0; wave < count; wave++)
        for (size_t at = 0; at < waves[wave].instructions_size; at++)
            ((size_t*)data)[waves[wave].instructions_array[at].pc.marker_id != 0]++;
}

static void on_trace(rocprofiler_agent_id_t agent, int64_t engine, void* trace, size_t size,
                     rocprofiler_user_data_t user) {
    size_t counts[2] = {0, 0};
    (void)agent;
    rocprofiler_trace_decode(decoder, on_records, trace, size, counts);
    printf("dispatch %lu, engine %ld: %zu attributed, %zu not\n", user.value, engine, counts[1], counts[0]);
}

#if ROCPROFILER_VERSION_MAJOR != 0
static rocprofiler_status_t on_agents(rocprofiler_agent_version_t version, const void** agents, size_t count,
                                      void* data) {
    (void)version;
    for (size_t at = 0; at < count; at++) {
        const rocprofiler_agent_t* agent = (const rocprofiler_agent_t*)agents[at];
        if (agent->type == ROCPROFILER_AGENT_TYPE_GPU)
            rocprofiler_configure_dispatch_thread_trace_service(context, agent->id, NULL, 0, on_dispatch, on_trace,
                                                                data);
    }
    return ROCPROFILER_STATUS_SUCCESS;
}
#endif

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    (void)finalize;
    rocprofiler_thread_trace_decoder_create(&decoder, "");
    rocprofiler_create_context(&context);
    rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, NULL, 0, on_code,
                                                   data);
#if ROCPROFILER_VERSION_MAJOR == 0
    rocprofiler_configure_dispatch_thread_trace_service(context, NULL, 0, on_dispatch, on_trace, data);
#else
    rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents, sizeof(rocprofiler_agent_t), data);
#endif
    return rocprofiler_start_context(context);
}

static void finalize(void* data) {
    rocprofiler_thread_trace_decoder_destroy(decoder);
    puts((const char*)data);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* version_text, uint32_t priority, rocprofiler_client_id_t* client) {
    static rocprofiler_tool_configure_result_t tool = {sizeof tool, initialize, finalize, (void*)"finalised"};
    (void)version_text, (void)priority;
    client->name = "trace.c";
    return version == ROCPROFILER_VERSION ? &tool : NULL;
}
