/* A tool that prints SQ_WAVES for each dispatch, by way of a callback, or of a buffer if BUFFERED is set.
 * It compiles as C and as C++, for either version of the SDK, and serves the first GPU. */

#include <rocprofiler-sdk/rocprofiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if ROCPROFILER_VERSION_MAJOR == 0
#define create_config rocprofiler_create_profile_config
#define configure_buffered rocprofiler_configure_buffered_dispatch_counting_service
#else
#define create_config rocprofiler_create_counter_config
#define configure_buffered rocprofiler_configure_buffer_dispatch_counting_service
#endif

static rocprofiler_context_id_t context;
static rocprofiler_counter_config_id_t config;

static rocprofiler_status_t on_counters(rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* ids, size_t count,
                                        void* data) {
    rocprofiler_counter_info_v0_t info;
    (void)data;
    for (size_t at = 0; at < count; at++) {
        rocprofiler_query_counter_info(ids[at], ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
        if (strcmp(info.name, "SQ_WAVES") == 0) return create_config(agent, &ids[at], 1, &config);
    }
    return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
}

static void on_dispatch(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_config_id_t* chosen,
    rocprofiler_user_data_t* user, void* data) {
    if (!config.handle)
        rocprofiler_iterate_agent_supported_counters(dispatch.dispatch_info.agent_id, on_counters, data);
    *chosen = config;
    user->value = dispatch.dispatch_info.grid_size.x;
}

static void print(const rocprofiler_counter_record_t* last, size_t count, double waves, uint64_t time, uint64_t id) {
    printf("dispatch %lu, id %lu: %lu threads, %.0f waves in %zu values, %s\n", last->dispatch_id, id,
           last->user_data.value, waves, count, time > 0 ? "timed" : "not timed");
}

static void on_records(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_record_t* records, size_t count,
    rocprofiler_user_data_t user, void* data) {
    double waves = 0;
    (void)user, (void)data;
    for (size_t at = 0; at < count; at++) waves += records[at].counter_value;
    print(records, count, waves, dispatch.end_timestamp - dispatch.start_timestamp,
          dispatch.correlation_id.external.value);
}

static void on_batch(
    rocprofiler_context_id_t from, rocprofiler_buffer_id_t buffer, rocprofiler_record_header_t** records, size_t count,
    void* data, uint64_t dropped) {
    (void)from, (void)buffer, (void)data, (void)dropped;
    for (size_t at = 0; at < count;) {
        typedef rocprofiler_dispatch_counting_service_record_t heading_t;
        heading_t* heading = (heading_t*)records[at++]->payload;
        rocprofiler_counter_record_t* value = NULL;
        double waves = 0;
        for (size_t end = at + heading->num_records; at < end; at++) {
            value = (rocprofiler_counter_record_t*)records[at]->payload;
            waves += value->counter_value;
        }
        uint64_t time = heading->end_timestamp - heading->start_timestamp;
        print(value, heading->num_records, waves, time, heading->correlation_id.external.value);
    }
}

/* The program may call this to give its next dispatches the next id. */
ROCPROFILER_EXTERN_C_INIT
void next_id(void) {
    static rocprofiler_user_data_t id;
    rocprofiler_thread_id_t thread;
    rocprofiler_get_thread_id(&thread);
    id.value++;
    rocprofiler_push_external_correlation_id(context, thread, id);
}
ROCPROFILER_EXTERN_C_FINI

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
    rocprofiler_buffer_id_t buffer;
    (void)finalize;
    rocprofiler_create_context(&context);
    if (getenv("BUFFERED")) {
        rocprofiler_create_buffer(context, 8192, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_batch, data, &buffer);
        configure_buffered(context, buffer, on_dispatch, data);
    } else {
        rocprofiler_configure_callback_dispatch_counting_service(context, on_dispatch, data, on_records, data);
    }
    return rocprofiler_start_context(context);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* version_text, uint32_t priority, rocprofiler_client_id_t* client) {
    static rocprofiler_tool_configure_result_t tool = {sizeof tool, initialize, NULL, NULL};
    (void)version, (void)version_text, (void)priority;
    client->name = "count.c";
    return &tool;
}
