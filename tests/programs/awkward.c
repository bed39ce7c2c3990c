/* A tool that asks the SDK for what cannot work, and then does what AWKWARD says while it traces and counts all:
 *
 *   reenter   calls every function from within every callback, and at exit
 *   toggle    nothing of its own: the program calls start_toggling, which stops and starts its context 10,000 times
 *   destroy   destroys the first queue from within its shader callback
 *   finalize  finalises itself from there
 *   exit      ends the process from there */

#include <hsa/hsa.h>
#include <pthread.h>
#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PARAMETERS(...) (parameter_t[]){__VA_ARGS__}, sizeof((parameter_t[]){__VA_ARGS__}) / sizeof(parameter_t)
#if ROCPROFILER_VERSION_MAJOR == 0
#include <rocprofiler-sdk/amd_detail/thread_trace.h>
typedef rocprofiler_att_parameter_t parameter_t;
typedef rocprofiler_att_control_flags_t choice_t;
#define TRACE(context, ...) rocprofiler_configure_dispatch_thread_trace_service(context, __VA_ARGS__, NULL)
#define create_config rocprofiler_create_profile_config
#define destroy_config rocprofiler_destroy_profile_config
#define configure_buffered rocprofiler_configure_buffered_dispatch_counting_service
#else
#include <rocprofiler-sdk/experimental/thread_trace.h>
typedef rocprofiler_thread_trace_parameter_t parameter_t;
typedef rocprofiler_thread_trace_control_flags_t choice_t;
#define TRACE(context, ...) rocprofiler_configure_dispatch_thread_trace_service(context, gpu.id, __VA_ARGS__, NULL)
#define create_config rocprofiler_create_counter_config
#define destroy_config rocprofiler_destroy_counter_config
#define configure_buffered rocprofiler_configure_buffer_dispatch_counting_service
#endif

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(98)))
#define OK(call) CHECK((call) == ROCPROFILER_STATUS_SUCCESS)
#define FAILS(status, call) CHECK((call) == ROCPROFILER_STATUS_ERROR_##status)
#define DOES(what) (strcmp(getenv("AWKWARD"), what) == 0)

hsa_queue_t* first_queue(void);

static rocprofiler_agent_t gpu;
static rocprofiler_context_id_t context, spare, nowhere = {999};
static rocprofiler_buffer_id_t buffer;
static rocprofiler_counter_config_id_t config;
static rocprofiler_counter_id_t sq[16], waves;
static size_t sq_count;
static rocprofiler_client_id_t* self;
static rocprofiler_client_finalize_t finalize_self;
static pthread_t toggler;
static atomic_int chosen, traced, counted, threads, is_finalised;

static rocprofiler_status_t on_agents(rocprofiler_agent_version_t version, const void** agents, size_t count,
                                      void* data) {
    const rocprofiler_agent_t *cpu = agents[0], *found = agents[1];
    CHECK(count == 2 && cpu->type == ROCPROFILER_AGENT_TYPE_CPU && found->size == sizeof *found);
    CHECK(!strcmp(found->name, "gfx942") && found->cu_count == 304 && found->num_shader_banks == 32 &&
          found->num_xcc == 8);
    CHECK(found->device_id == 0x74a1 && found->max_waves_per_cu == 32 && found->gpu_id == 1000 && found->node_id == 1);
    CHECK(found->mem_banks[0].size_in_bytes == 32ul << 30 && found->caches[0].level == 1 &&
          found->io_links[0].weight == 20);
    CHECK(found->runtime_visibility.hip && found->uuid.value == 0x5100 && found->grid_max_dim.y == 65535);
    if (data) gpu = *found;
    return ROCPROFILER_STATUS_SUCCESS;
}

static rocprofiler_status_t on_counters(rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* ids, size_t count,
                                        void* data) {
    for (size_t at = 0; data && at < count; at++) {
        rocprofiler_counter_info_v1_t info;
        OK(rocprofiler_query_counter_info(ids[at], ROCPROFILER_COUNTER_INFO_VERSION_1, &info));
        if (!strcmp(info.block, "SQ") && sq_count < 16) sq[sq_count++] = ids[at];
        if (strcmp(info.name, "SQ_WAVES")) continue;
        size_t position;
        waves = ids[at];
        CHECK(!info.is_derived && info.dimensions_count == 3 && info.dimensions_instances_count == 32);
        OK(rocprofiler_query_record_dimension_position(info.dimensions_instances[22]->instance_id,
                                                       info.dimensions[0]->id, &position));
        CHECK(!strcmp(info.dimensions[0]->name, "DIMENSION_XCC") && position == 5 &&
              info.dimensions_instances[22]->dimensions[2]->index == 2);
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

static choice_t on_dispatch(rocprofiler_agent_id_t, rocprofiler_queue_id_t, rocprofiler_async_correlation_id_t,
                            rocprofiler_kernel_id_t, rocprofiler_dispatch_id_t, void*, rocprofiler_user_data_t*);
static int awaits_destruction;

void await_destruction(void) {
    __atomic_store_n(&awaits_destruction, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(&awaits_destruction, __ATOMIC_ACQUIRE)) usleep(1000);
}

static void on_trace(rocprofiler_agent_id_t, int64_t, void*, size_t, rocprofiler_user_data_t);

static void call_everything(void) {
    rocprofiler_context_id_t late = {0};
    rocprofiler_counter_config_id_t made = {0};
    rocprofiler_thread_trace_decoder_id_t decoder;
    int answer;
    if (!DOES("reenter")) return;
    FAILS(CONFIGURATION_LOCKED, rocprofiler_create_context(&late));
    FAILS(CONFIGURATION_LOCKED, TRACE(spare, NULL, 0, on_dispatch, on_trace));
    FAILS(CONFIGURATION_LOCKED, rocprofiler_force_configure(rocprofiler_configure));
    rocprofiler_start_context(spare);
    OK(rocprofiler_stop_context(spare));
    rocprofiler_start_context(context);
    OK(rocprofiler_context_is_active(context, &answer));
    OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents, sizeof gpu, NULL));
    OK(rocprofiler_iterate_agent_supported_counters(gpu.id, on_counters, NULL));
    OK(create_config(gpu.id, &waves, 1, &made));
    OK(destroy_config(made));
    OK(rocprofiler_push_external_correlation_id(context, 1, (rocprofiler_user_data_t){1}));
    OK(rocprofiler_pop_external_correlation_id(context, 1, NULL));
    OK(rocprofiler_thread_trace_decoder_create(&decoder, ""));
    FAILS(INVALID_ARGUMENT, rocprofiler_thread_trace_decoder_codeobj_unload(decoder, 1));
    rocprofiler_thread_trace_decoder_destroy(decoder);
    rocprofiler_flush_buffer(buffer);
}

static void on_code(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user, void* data) {
    CHECK(record.context_id.handle == context.handle && record.operation == ROCPROFILER_CODE_OBJECT_LOAD);
    CHECK(user->value == (record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD ? 0 : 7));
    user->value = 7;
    call_everything();
}

static choice_t on_dispatch(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_async_correlation_id_t correlation,
    rocprofiler_kernel_id_t kernel, rocprofiler_dispatch_id_t dispatch, void* data, rocprofiler_user_data_t* user) {
    CHECK(!is_finalised && agent.handle == gpu.id.handle && kernel != 0 && correlation.internal == dispatch);
    call_everything();
    chosen++;
    return 1;
}

static void on_trace(rocprofiler_agent_id_t agent, int64_t engine, void* trace, size_t size,
                     rocprofiler_user_data_t user) {
    CHECK(!is_finalised && engine == 2 && size > 100 && (*(uint64_t*)trace >> 20 & 31) == 3);
    call_everything();
    if (traced++ > 0) return;
    if (DOES("destroy")) {
        while (!__atomic_load_n(&awaits_destruction, __ATOMIC_ACQUIRE)) usleep(1000);
        CHECK(hsa_queue_destroy(first_queue()) == HSA_STATUS_SUCCESS);
        __atomic_store_n(&awaits_destruction, 0, __ATOMIC_RELEASE);
    }
    if (DOES("finalize")) finalize_self(*self);
    if (DOES("exit")) exit(5);
}

static void on_count(rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_config_id_t* out,
                     rocprofiler_user_data_t* user, void* data) {
    call_everything();
    *out = config;
}

static void on_batch(rocprofiler_context_id_t from, rocprofiler_buffer_id_t id, rocprofiler_record_header_t** records,
                     size_t count, void* data, uint64_t dropped) {
    CHECK(dropped == 0 && count % 33 == 0 && records[0]->category == ROCPROFILER_BUFFER_CATEGORY_COUNTERS);
    call_everything();
    counted += count / 33;
}

static void on_thread(rocprofiler_runtime_library_t library, void* data) { threads++; }

static void* toggle(void* unused) {
    for (int round = 0; round < 10000; round++) {
        OK(rocprofiler_stop_context(context));
        usleep(round % 4 ? 0 : 1);
        OK(rocprofiler_start_context(context));
    }
    return NULL;
}

void start_toggling(void) { pthread_create(&toggler, NULL, toggle, NULL); }
void stop_toggling(void) { pthread_join(toggler, NULL); }

static void ask_for_the_impossible(void) {
    rocprofiler_counter_config_id_t made = {0};
    FAILS(CONTEXT_ID_NOT_ZERO, rocprofiler_create_context(&nowhere));
    FAILS(CONTEXT_NOT_FOUND, rocprofiler_start_context(nowhere));
    FAILS(CONTEXT_NOT_FOUND, TRACE(nowhere, NULL, 0, on_dispatch, on_trace));
    FAILS(INVALID_ARGUMENT, TRACE(context, NULL, 0, NULL, on_trace));
    FAILS(INVALID_ARGUMENT, TRACE(context, NULL, 0, on_dispatch, NULL));
    FAILS(INVALID_ARGUMENT, TRACE(context, NULL, 1, on_dispatch, on_trace));
    parameter_t bad[] = {{0, {16}},           {0, {257}},       {1, {0}},  {1, {1ul << 32}}, {2, {1000}},
                         {2, {256 << 10}},    {2, {1ul << 40}}, {3, {16}}, {3, {0}},         {4, {33}},
                         {5, {waves.handle}}, {7, {0}}};
    for (size_t at = 0; at < sizeof bad / sizeof *bad; at++)
        FAILS(INVALID_ARGUMENT, TRACE(context, &bad[at], 1, on_dispatch, on_trace));
    FAILS(NOT_IMPLEMENTED, rocprofiler_configure_callback_tracing_service(context, 1, NULL, 0, on_code, NULL));

    FAILS(AGENT_NOT_FOUND, create_config((rocprofiler_agent_id_t){999}, &waves, 1, &made));
    FAILS(COUNTER_NOT_FOUND, create_config(gpu.id, &(rocprofiler_counter_id_t){9999}, 1, &made));
    FAILS(EXCEEDS_HW_LIMIT, create_config(gpu.id, sq, 9, &made));
    OK(create_config(gpu.id, sq, 8, &made));
    OK(create_config(gpu.id, sq, 8, &made));
    FAILS(EXCEEDS_HW_LIMIT, create_config(gpu.id, sq + 8, 1, &made));
    FAILS(CONTEXT_INVALID, configure_buffered(nowhere, buffer, on_count, NULL));
    FAILS(BUFFER_NOT_FOUND, configure_buffered(context, (rocprofiler_buffer_id_t){999}, on_count, NULL));
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    rocprofiler_context_id_t rival = {0}, streaming = {0};
    rocprofiler_callback_thread_t thread;
    finalize_self = finalize;
    OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents, sizeof gpu, &gpu));
    OK(rocprofiler_iterate_agent_supported_counters(gpu.id, on_counters, sq));
    OK(rocprofiler_create_context(&context) | rocprofiler_create_context(&spare));
    OK(rocprofiler_create_context(&rival) | rocprofiler_create_context(&streaming));
    OK(rocprofiler_create_buffer(context, 4096, 2048, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_batch, NULL, &buffer));
    OK(rocprofiler_create_callback_thread(&thread) | rocprofiler_assign_callback_thread(buffer, thread));
    ask_for_the_impossible();

    parameter_t stream[] = {{4, {32}}, {.type = 5, .counter_id = waves, .simd_mask = 15}};
    OK(TRACE(streaming, stream, 2, on_dispatch, on_trace));
    FAILS(CONTEXT_INVALID, configure_buffered(streaming, buffer, on_count, NULL));
    OK(create_config(gpu.id, &waves, 1, &config) | configure_buffered(context, buffer, on_count, NULL));
    FAILS(CONTEXT_INVALID, TRACE(context, stream, 2, on_dispatch, on_trace));
    OK(TRACE(context, PARAMETERS({0, {3}}, {1, {4}}, {2, {4 << 20}}, {3, {3}}, {6, {1}}), on_dispatch, on_trace));
#if ROCPROFILER_VERSION_MAJOR == 0
    FAILS(SERVICE_ALREADY_CONFIGURED, TRACE(context, NULL, 0, on_dispatch, on_trace));
#else
    OK(TRACE(streaming, NULL, 0, on_dispatch, on_trace) | configure_buffered(streaming, buffer, on_count, NULL));
#endif
    rocprofiler_tracing_operation_t loads = ROCPROFILER_CODE_OBJECT_LOAD;
    OK(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, &loads, 1,
                                                      on_code, NULL));
    OK(rocprofiler_start_context(context) | configure_buffered(rival, buffer, on_count, NULL));
    FAILS(CONTEXT_CONFLICT, rocprofiler_start_context(rival));
    return atexit(call_everything);
}

static void finalize(void* data) {
    call_everything();
    finalize_self(*self);
    CHECK(threads >= 3 && !is_finalised++);
    printf("chosen %d, traced %d, counted %d\n", chosen, traced, counted);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* version_text, uint32_t priority, rocprofiler_client_id_t* client) {
    static rocprofiler_tool_configure_result_t tool = {sizeof tool, initialize, finalize, NULL};
    self = client;
    OK(rocprofiler_at_internal_thread_create(on_thread, NULL, ROCPROFILER_LIBRARY, NULL));
    return &tool;
}
